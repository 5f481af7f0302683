std_msgs/MultiArrayLayout layout
uint16[] data
