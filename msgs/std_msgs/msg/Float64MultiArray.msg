std_msgs/MultiArrayLayout layout
float64[] data
