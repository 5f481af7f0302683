category: attachment
description: Bends at the elbow.
mesh: assets/forearm.obj
color: [0.92, 0.92, 0.9]
collision: {size: [0.06, 0.022, 0.022], xyz: [0.03, 0, 0]}
inertial:
  mass: 0.03
  center_of_mass: [0.03, 0, 0]
  inertia: {ixx: 0.00000242, iyy: 0.0000102, izz: 0.0000102}
  source: an invented mass, spread evenly through a box
connectors:
  mount: {kind: servo}
  end: {kind: servo, xyz: [0.06, 0, 0], rpy: [0, 1.5708, 0]}
profiles: [Attachment]
joint: {lower: -1.55, upper: 1.55, max_speed: 7, max_torque: 1}
