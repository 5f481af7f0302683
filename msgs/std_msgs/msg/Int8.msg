int8 data
