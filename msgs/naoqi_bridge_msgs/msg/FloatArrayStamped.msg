std_msgs/Header header
float32[] data
