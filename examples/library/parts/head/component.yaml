category: attachment
description: Nods.
mesh: assets/head.obj
color: [0.92, 0.92, 0.9]
collision: {size: [0.07, 0.09, 0.07], xyz: [0, 0, 0.025]}
inertial:
  mass: 0.12
  center_of_mass: [0, 0, 0.025]
  inertia: {ixx: 0.00013, iyy: 0.000098, izz: 0.00013}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: servo, rpy: [-1.5708, 0, 0]}
  face: {kind: camera_mount, xyz: [0.035, 0, 0.03]}
profiles: [Attachment]
joint: {lower: -0.7, upper: 0.55, max_speed: 7, max_torque: 1}
