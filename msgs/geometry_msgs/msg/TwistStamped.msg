std_msgs/Header header
geometry_msgs/Twist twist
