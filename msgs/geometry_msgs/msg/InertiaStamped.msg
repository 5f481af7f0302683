std_msgs/Header header
geometry_msgs/Inertia inertia
