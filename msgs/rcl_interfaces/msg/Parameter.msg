string name
rcl_interfaces/ParameterValue value
