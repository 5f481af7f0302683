std_msgs/MultiArrayLayout layout
uint64[] data
