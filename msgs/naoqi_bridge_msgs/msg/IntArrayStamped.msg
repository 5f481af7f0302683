std_msgs/Header header
int32[] data
