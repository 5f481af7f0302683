category: attachment
description: Twists along the arm.
mesh: assets/elbow.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.025, 0.03, 0.03]}
inertial:
  mass: 0.02
  center_of_mass: [0, 0, 0]
  inertia: {ixx: 0.000003, iyy: 0.00000254, izz: 0.00000254}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: servo, rpy: [0, 1.5708, 0]}
  end: {kind: servo}
profiles: [Attachment]
joint: {lower: -2.1, upper: 2.1, max_speed: 7, max_torque: 1}
