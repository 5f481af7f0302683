string memory_key
string data
