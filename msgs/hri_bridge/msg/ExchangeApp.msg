string name
string display_name
string version  # empty when it is not installed
string latest_version
string description
Icon icon
bool hidden
