category: motor
description: A geared motor with its shaft along z.
mesh: assets/gearmotor.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.03, 0.03, 0.06]}
inertial:
  mass: 0.08
  center_of_mass: [0, 0, 0]
  inertia: {ixx: 0.0000285, iyy: 0.0000285, izz: 0.000009}
  source: an invented mass, spread evenly through a cylinder
connectors:
  mount: {kind: motor_mount}
  shaft: {kind: shaft, xyz: [0, 0, 0.03]}
profiles: [Motor]
motor: {max_speed: 12.5, max_torque: 0.12, power: 4}
price: {amount: 18, currency: EUR}
