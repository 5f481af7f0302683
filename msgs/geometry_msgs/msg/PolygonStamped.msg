std_msgs/Header header
geometry_msgs/Polygon polygon
