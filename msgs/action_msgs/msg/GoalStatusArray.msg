action_msgs/GoalStatus[] status_list
