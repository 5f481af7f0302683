int32 data
