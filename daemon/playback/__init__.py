"""Playing recordings through the models."""
