InteractiveClient[] idle_clients
InteractiveClient[] running_clients
