std_msgs/Header header
bool data
