int32 sec
uint32 nanosec
