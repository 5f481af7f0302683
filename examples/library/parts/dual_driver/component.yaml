category: motor_driver
description: A board that drives two motors.
mesh: assets/dual_driver.obj
color: [0.1, 0.5, 0.2]
collision: {size: [0.05, 0.05, 0.01], xyz: [0, 0, 0.005]}
inertial:
  mass: 0.02
  center_of_mass: [0, 0, 0.005]
  inertia: {ixx: 0.00000433, iyy: 0.00000433, izz: 0.00000833}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: bay}
profiles: [Motor_driver]
power: 0.5
