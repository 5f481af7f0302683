string memory_key
int32 data
