category: wheel
description: An 80 mm wheel.
mesh: assets/wheel_80.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.08, 0.08, 0.02]}
inertial:
  mass: 0.04
  center_of_mass: [0, 0, 0]
  inertia: {ixx: 0.0000173, iyy: 0.0000173, izz: 0.000032}
  source: an invented mass, spread evenly through a cylinder
connectors:
  mount: {kind: shaft, xyz: [0, 0, -0.01]}
profiles: [Wheel]
wheel: {radius: 0.04}
