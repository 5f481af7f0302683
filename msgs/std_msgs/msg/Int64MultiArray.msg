std_msgs/MultiArrayLayout layout
int64[] data
