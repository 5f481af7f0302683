rosbag2_bagfile_information:
  version: 5
  storage_identifier: sqlite3
  duration:
    nanoseconds: 1393052578
  starting_time:
    nanoseconds_since_epoch: 1798232637004187534
  message_count: 43
  topics_with_message_count:
    - topic_metadata:
        name: /hri_bridge/trial/events
        type: std_msgs/msg/String
        serialization_format: cdr
        offered_qos_profiles: ""
      message_count: 7
    - topic_metadata:
        name: /odom
        type: nav_msgs/msg/Odometry
        serialization_format: cdr
        offered_qos_profiles: |
          - history: 3
            depth: 0
            reliability: 1
            durability: 2
            deadline: {sec: 9223372036, nsec: 854775807}
            lifespan: {sec: 9223372036, nsec: 854775807}
            liveliness: 1
            liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}
            avoid_ros_namespace_conventions: false
      message_count: 33
    - topic_metadata:
        name: /cmd_vel
        type: geometry_msgs/msg/Twist
        serialization_format: cdr
        offered_qos_profiles: ""
      message_count: 2
    - topic_metadata:
        name: /speech
        type: std_msgs/msg/String
        serialization_format: cdr
        offered_qos_profiles: ""
      message_count: 1
  compression_format: ""
  compression_mode: ""
  relative_file_paths:
    - p01_0.db3
  files:
    - path: p01_0.db3
      duration:
        nanoseconds: 1393052578
      starting_time:
        nanoseconds_since_epoch: 1798232637004187534
      message_count: 43
