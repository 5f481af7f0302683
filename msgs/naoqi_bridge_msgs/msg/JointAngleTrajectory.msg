std_msgs/Header header
string[] joint_names
float32[] joint_angles
float32[] times
uint8 relative
