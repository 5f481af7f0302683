uint32 x_offset
uint32 y_offset
uint32 height
uint32 width
bool do_rectify
