std_msgs/MultiArrayLayout layout
uint32[] data
