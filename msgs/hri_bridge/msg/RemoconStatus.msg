# What a client in the graph latches on /remocons/NAME_UUID.
PlatformInfo platform_info
string uuid                   # 32 hexadecimal digits
int32[] running_interactions  # a hash for each instance
string version
