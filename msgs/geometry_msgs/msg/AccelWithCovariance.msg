geometry_msgs/Accel accel
float64[36] covariance
