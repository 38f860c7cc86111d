"""The service around the models: configuration, the loop, the bus and the command line."""
