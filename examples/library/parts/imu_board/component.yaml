category: sensor
description: A gyroscope and accelerometer.
mesh: assets/imu_board.obj
color: [0.1, 0.5, 0.2]
collision: {size: [0.02, 0.02, 0.005]}
inertial:
  mass: 0.003
  center_of_mass: [0, 0, 0]
  inertia: {ixx: 0.000000106, iyy: 0.000000106, izz: 0.0000002}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: bay}
profiles: [Imu]
imu: {rate: 25, noise: 0.002}
