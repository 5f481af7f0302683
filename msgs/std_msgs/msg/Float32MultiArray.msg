std_msgs/MultiArrayLayout layout
float32[] data
