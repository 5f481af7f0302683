category: sensor
description: A contact switch.
mesh: assets/bumper_bar.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.01, 0.2, 0.03], xyz: [0.005, 0, 0]}
inertial:
  mass: 0.03
  center_of_mass: [0.005, 0, 0]
  inertia: {ixx: 0.000102, iyy: 0.0000025, izz: 0.0001}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: bumper_mount}
profiles: [Bumper]
