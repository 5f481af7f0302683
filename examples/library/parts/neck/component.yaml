category: attachment
description: Turns left and right.
mesh: assets/neck.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.03, 0.03, 0.02], xyz: [0, 0, 0.01]}
inertial:
  mass: 0.03
  center_of_mass: [0, 0, 0.01]
  inertia: {ixx: 0.00000269, iyy: 0.00000269, izz: 0.00000337}
  source: an invented mass, spread evenly through a cylinder
connectors:
  mount: {kind: servo}
  end: {kind: servo, xyz: [0, 0, 0.03], rpy: [-1.5708, 0, 0]}
profiles: [Attachment]
joint: {lower: -2.1, upper: 2.1, max_speed: 7, max_torque: 1}
