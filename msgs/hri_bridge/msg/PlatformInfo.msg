string uri  # a rocon URI
string version
Icon icon
