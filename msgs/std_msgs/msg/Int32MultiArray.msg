std_msgs/MultiArrayLayout layout
int32[] data
