std_msgs/MultiArrayLayout layout
int16[] data
