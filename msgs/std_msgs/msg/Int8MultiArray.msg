std_msgs/MultiArrayLayout layout
int8[] data
