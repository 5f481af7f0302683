# hri_bridge sim examples/scenes/lab.yaml --library examples/library
name: lab
robot:
  name: guide
  components:
    - {type: Diff_two_caster, name: base, ref: base_240}
    - {type: Motor, name: left_motor, ref: gearmotor, mates: base.left_motor}
    - {type: Motor, name: right_motor, ref: gearmotor, mates: base.right_motor}
    - {type: Wheel, name: left_wheel, ref: wheel_80, mates: left_motor.shaft}
    - {type: Wheel, name: right_wheel, ref: wheel_80, mates: right_motor.shaft}
    - {type: Caster, name: front_caster, ref: caster_20, mates: base.front_foot}
    - {type: Caster, name: rear_caster, ref: caster_20, mates: base.rear_foot}
    - {type: Battery, name: battery, ref: battery_3s, mates: base.battery_bay}
    - {type: Motor_driver, name: driver, ref: dual_driver, mates: base.driver_bay}
    - {type: Bumper, name: bumper, ref: bumper_bar, mates: base.nose}
    - {type: Imu, name: imu, ref: imu_board, mates: base.imu_bay}
    - {type: Lidar, name: lidar, ref: lidar_360, mates: base.top}
    - {type: Camera, name: camera, ref: camera_qvga, mates: HeadPitch.face}

    # A joint takes its component's name. These are a NAO's, so that its gestures play.
    - {type: Attachment, name: torso, ref: torso, mates: base.rear_top}
    - {type: Attachment, name: HeadYaw, ref: neck, mates: torso.neck}
    - {type: Attachment, name: HeadPitch, ref: head, mates: HeadYaw.end}
    - {type: Attachment, name: LShoulderPitch, ref: shoulder, mates: torso.left_shoulder}
    - {type: Attachment, name: LShoulderRoll, ref: upper_arm, mates: LShoulderPitch.end}
    - {type: Attachment, name: LElbowYaw, ref: elbow, mates: LShoulderRoll.end}
    - {type: Attachment, name: LElbowRoll, ref: forearm, mates: LElbowYaw.end}
    - {type: Attachment, name: LWristYaw, ref: hand, mates: LElbowRoll.end}
    - {type: Attachment, name: RShoulderPitch, ref: shoulder, mates: torso.right_shoulder}
    - {type: Attachment, name: RShoulderRoll, ref: upper_arm, mates: RShoulderPitch.end}
    - {type: Attachment, name: RElbowYaw, ref: elbow, mates: RShoulderRoll.end}
    - {type: Attachment, name: RElbowRoll, ref: forearm, mates: RElbowYaw.end}
    - {type: Attachment, name: RWristYaw, ref: hand, mates: RElbowRoll.end}
world:
  environment: room_6x4
  obstacles:
    - {name: crate, ref: crate, xyz: [1.5, 1.5, 0]}
    - {name: participant, shape: cylinder, radius: 0.2, length: 1.6, xyz: [0, 2.8, 0.8], color: [0.25, 0.4, 0.8]}
    - {name: ball, shape: sphere, radius: 0.15, xyz: [4.2, 1.6, 0.15], color: [0.9, 0.2, 0.15]}
  start: {x: 0, y: 0, yaw: 0}
