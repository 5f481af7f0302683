category: chassis
description: A 24 cm base whose origin is on the axle.
mesh: assets/base_240.obj
color: [0.92, 0.92, 0.9]
collision: {size: [0.24, 0.2, 0.08], xyz: [0, 0, 0.02]}
inertial:
  mass: 0.7
  center_of_mass: [0, 0, 0.02]
  inertia: {ixx: 0.00271, iyy: 0.00373, izz: 0.00569}
  source: an invented mass, spread evenly through a box
connectors:
  left_motor: {kind: motor_mount, xyz: [0, 0.08, 0], rpy: [-1.5708, 0, 0]}
  right_motor: {kind: motor_mount, xyz: [0, -0.08, 0], rpy: [1.5708, 0, 0]}
  front_foot: {kind: foot, xyz: [0.09, 0, -0.02]}
  rear_foot: {kind: foot, xyz: [-0.09, 0, -0.02]}
  battery_bay: {kind: bay, xyz: [-0.06, 0, -0.015]}
  driver_bay: {kind: bay, xyz: [0.07, 0, -0.015]}
  imu_bay: {kind: bay, xyz: [0, 0, 0.03]}
  nose: {kind: bumper_mount, xyz: [0.12, 0, 0.01]}
  top: {kind: deck, xyz: [0, 0, 0.06]}
  rear_top: {kind: deck, xyz: [-0.08, 0, 0.06]}
profiles: [Diff_two_caster, Skid_steer, Legged]
power: 4
