string remap_from
string remap_to
