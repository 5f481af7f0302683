# A program or page that a person starts from a client.
string name           # what to start
string compatibility  # a rocon URI
string ns             # the file's namespace, which is a reserved word in C++
string display_name
string description
Icon icon
Remapping[] remappings
string parameters     # YAML
int32 max             # instances at once; -1 for any number
string role
Pairing pairing
string[] required_pairings
bool bringup_pairing
bool teardown_pairing

# The bridge fills these in.
int32 hash
string kind           # executable, run, launch, web_url, web_app, android or pairing
string url            # what to open, for web_url, web_app and android
bool available
string reason         # why it is not available
