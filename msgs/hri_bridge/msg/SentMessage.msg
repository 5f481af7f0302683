string name
string type
string msg  # JSON
