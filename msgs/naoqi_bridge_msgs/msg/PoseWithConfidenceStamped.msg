std_msgs/Header header
geometry_msgs/Pose pose
float32 confidence_index
