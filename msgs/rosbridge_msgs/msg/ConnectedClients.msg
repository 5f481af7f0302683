rosbridge_msgs/ConnectedClient[] clients
