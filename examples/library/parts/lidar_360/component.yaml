category: sensor
description: A spinning lidar with one beam a degree.
mesh: assets/lidar_360.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.06, 0.06, 0.04], xyz: [0, 0, 0.02]}
inertial:
  mass: 0.1
  center_of_mass: [0, 0, 0.02]
  inertia: {ixx: 0.0000358, iyy: 0.0000358, izz: 0.000045}
  source: an invented mass, spread evenly through a cylinder
connectors:
  mount: {kind: deck}
profiles: [Lidar]
power: 1
lidar: {xyz: [0, 0, 0.03], rate: 10, samples: 360, min_range: 0.05, max_range: 8, noise: 0.005}
