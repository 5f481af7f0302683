std_msgs/Header header
nav_msgs/MapMetaData info
int8[] data
