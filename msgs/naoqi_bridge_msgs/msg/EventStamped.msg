std_msgs/Header header
std_msgs/String name
std_msgs/String data
