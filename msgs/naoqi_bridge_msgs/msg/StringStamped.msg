std_msgs/Header header
string data
