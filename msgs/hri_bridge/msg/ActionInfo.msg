string robot
string id
string name
string description
string category
string parameter_schema  # a JSON Schema
bool available
string reason            # why it is not available
