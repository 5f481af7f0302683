std_msgs/Header header
builtin_interfaces/Time time_ref
string source
