uint8 INFO=0
uint8 WARN=1
uint8 ERROR=2
uint8 type
string status
