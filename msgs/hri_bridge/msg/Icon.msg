string resource_name  # package/file
string format         # png or jpeg
uint8[] data          # empty when there is no picture
