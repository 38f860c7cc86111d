"""Gait: the picture that the networks read, and the logic that makes activities and freezes."""
