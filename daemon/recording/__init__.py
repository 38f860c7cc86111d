"""Saving raw CSI: continuously, or as labelled examples."""
