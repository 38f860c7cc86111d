"""Recordings: making them, continuously or as labelled examples, and the facts about them."""
