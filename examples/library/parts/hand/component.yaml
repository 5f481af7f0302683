category: attachment
description: Twists at the wrist.
mesh: assets/hand.obj
color: [0.2, 0.45, 0.75]
collision: {size: [0.03, 0.035, 0.012], xyz: [0.015, 0, 0]}
inertial:
  mass: 0.01
  center_of_mass: [0.015, 0, 0]
  inertia: {ixx: 0.00000114, iyy: 0.00000087, izz: 0.00000177}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: servo, rpy: [0, 1.5708, 0]}
profiles: [Attachment]
joint: {lower: -1.85, upper: 1.85, max_speed: 7, max_torque: 1}
