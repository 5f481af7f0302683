string name  # package/app
string display_name
Icon icon
ClientApp[] client_apps
