float32 angle
float32 cx
float32 cy
float32 height
float32 width
float32 confidence
