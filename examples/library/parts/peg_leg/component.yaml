category: leg
description: A leg that swivels at its top.
mesh: assets/peg_leg.obj
color: [0.15, 0.15, 0.17]
collision: {size: [0.03, 0.03, 0.12], xyz: [0, 0, -0.06]}
inertial:
  mass: 0.06
  center_of_mass: [0, 0, -0.06]
  inertia: {ixx: 0.0000754, iyy: 0.0000754, izz: 0.00000675}
  source: an invented mass, spread evenly through a cylinder
connectors:
  mount: {kind: foot}
profiles: [Leg]
joint: {lower: -1, upper: 1, max_speed: 7, max_torque: 1}
