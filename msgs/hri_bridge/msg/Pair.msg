# The pairing in force.
string rapp     # empty once it has ended
string remocon  # who started it
string name     # of a named pairing
uint32 serial   # counts the pairings since the bridge started
