category: battery
description: A three-cell pack.
mesh: assets/battery_3s.obj
color: [0.2, 0.45, 0.75]
collision: {size: [0.1, 0.05, 0.03], xyz: [0, 0, 0.015]}
inertial:
  mass: 0.35
  center_of_mass: [0, 0, 0.015]
  inertia: {ixx: 0.0000992, iyy: 0.000318, izz: 0.000365}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: bay}
profiles: [Battery]
battery: {voltage: 11.1, capacity: 5}
