rosbag2_bagfile_information:
  version: 5
  storage_identifier: sqlite3
  duration:
    nanoseconds: 552225956
  starting_time:
    nanoseconds_since_epoch: 1798232638488864699
  message_count: 15
  topics_with_message_count:
    - topic_metadata:
        name: /hri_bridge/trial/events
        type: std_msgs/msg/String
        serialization_format: cdr
        offered_qos_profiles: ""
      message_count: 1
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
      message_count: 14
  compression_format: ""
  compression_mode: ""
  relative_file_paths:
    - p02_0.db3
  files:
    - path: p02_0.db3
      duration:
        nanoseconds: 552225956
      starting_time:
        nanoseconds_since_epoch: 1798232638488864699
      message_count: 15
