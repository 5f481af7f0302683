category: attachment
description: Raises an arm, which points forward at 0.
mesh: assets/shoulder.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.035, 0.035, 0.035]}
inertial:
  mass: 0.03
  center_of_mass: [0, 0, 0]
  inertia: {ixx: 0.00000613, iyy: 0.00000613, izz: 0.00000613}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: servo, rpy: [-1.5708, 0, 0]}
  end: {kind: servo}
profiles: [Attachment]
joint: {lower: -2.1, upper: 2.1, max_speed: 7, max_torque: 1}
