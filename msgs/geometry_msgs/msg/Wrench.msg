geometry_msgs/Vector3 force
geometry_msgs/Vector3 torque
