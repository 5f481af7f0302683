string server_id
uint64 seq_num
visualization_msgs/InteractiveMarker[] markers
