string[] words
float32[] confidence_values
