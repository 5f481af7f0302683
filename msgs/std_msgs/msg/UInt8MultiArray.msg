std_msgs/MultiArrayLayout layout
uint8[] data
