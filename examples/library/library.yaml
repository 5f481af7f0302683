name: examples
description: Invented parts for a small guide robot, and a room to rehearse in.
parts:
  - base_240
  - gearmotor
  - wheel_80
  - caster_20
  - track_220
  - peg_leg
  - battery_3s
  - dual_driver
  - lidar_360
  - camera_qvga
  - imu_board
  - bumper_bar
  - torso
  - neck
  - head
  - shoulder
  - upper_arm
  - elbow
  - forearm
  - hand
  # Objects and environments are listed like parts.
  - crate
  - work_table
  - room_6x4
