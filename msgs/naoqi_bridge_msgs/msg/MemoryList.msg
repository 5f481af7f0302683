std_msgs/Header header
naoqi_bridge_msgs/MemoryPairString[] strings
naoqi_bridge_msgs/MemoryPairInt[] ints
naoqi_bridge_msgs/MemoryPairFloat[] floats
