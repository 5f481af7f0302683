string name
string id
PlatformInfo platform_info
string[] running_interactions  # display names, or "unknown"
