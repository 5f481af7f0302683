std_msgs/MultiArrayLayout layout
byte[] data
