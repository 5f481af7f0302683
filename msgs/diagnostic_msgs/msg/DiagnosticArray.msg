std_msgs/Header header
diagnostic_msgs/DiagnosticStatus[] status
