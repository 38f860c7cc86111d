"""Runs the gait models that were trained behind front end 1. Frozen with it."""
