geometry_msgs/Point32[] points
