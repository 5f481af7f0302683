category: attachment
description: Carries a head and two arms.
mesh: assets/torso.obj
color: [0.2, 0.45, 0.75]
collision: {size: [0.07, 0.12, 0.22], xyz: [0, 0, 0.11]}
inertial:
  mass: 0.3
  center_of_mass: [0, 0, 0.11]
  inertia: {ixx: 0.00157, iyy: 0.00133, izz: 0.000483}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: deck}
  neck: {kind: servo, xyz: [0, 0, 0.22]}
  left_shoulder: {kind: servo, xyz: [0, 0.08, 0.19], rpy: [-1.5708, 0, 0]}
  right_shoulder: {kind: servo, xyz: [0, -0.08, 0.19], rpy: [-1.5708, 0, 0]}
profiles: [Attachment]
