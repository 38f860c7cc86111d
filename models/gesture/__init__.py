"""Gestures: features, and the logic that makes one event of each gesture."""
