"""The daemon's settings, and the YAML file that holds them."""
