category: attachment
description: Swings sideways.
mesh: assets/upper_arm.obj
color: [0.92, 0.92, 0.9]
collision: {size: [0.07, 0.025, 0.025], xyz: [0.035, 0, 0]}
inertial:
  mass: 0.04
  center_of_mass: [0.035, 0, 0]
  inertia: {ixx: 0.00000417, iyy: 0.0000184, izz: 0.0000184}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: servo}
  end: {kind: servo, xyz: [0.08, 0, 0], rpy: [0, 1.5708, 0]}
profiles: [Attachment]
joint: {lower: -1.35, upper: 1.35, max_speed: 7, max_torque: 1}
