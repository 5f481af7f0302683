std_msgs/Header header
geometry_msgs/Point point
