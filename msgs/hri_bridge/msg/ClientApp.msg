string client_type       # android, web or linux
KeyValue[] manager_data  # for the chooser
KeyValue[] app_data      # for the client itself
