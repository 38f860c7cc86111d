"""The ZeroMQ bus: building events, publishing and subscribing."""
