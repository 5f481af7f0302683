# Something that the bridge did or refused.
builtin_interfaces/Time stamp
string kind    # "command" for the outcome of an action
string study
string client
string robot
string action
string status
string data    # a JSON object; for a command, its parameters and result
