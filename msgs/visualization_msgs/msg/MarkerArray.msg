visualization_msgs/Marker[] markers
