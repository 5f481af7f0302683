std_msgs/Header header
int16 recharge_type
std_msgs/String old_status
std_msgs/String new_status
