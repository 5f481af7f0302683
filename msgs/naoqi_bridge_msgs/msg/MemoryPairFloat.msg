string memory_key
float32 data
