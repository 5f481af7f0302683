sensor_msgs/JoyFeedback[] array
