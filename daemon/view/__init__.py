"""The live page: a small web server that relays the bus, and the files that draw it."""
