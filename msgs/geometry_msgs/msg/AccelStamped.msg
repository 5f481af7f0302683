std_msgs/Header header
geometry_msgs/Accel accel
