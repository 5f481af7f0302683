# An app on the robot that runs with an interaction.
string rapp  # package/app; empty for no pairing
Remapping[] remappings
KeyValue[] parameters

# Only a named pairing has these.
string name
string group
string description
Icon icon
string requires_interaction
