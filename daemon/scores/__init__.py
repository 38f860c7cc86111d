"""Scores for people and for programs: as text, JSON, CSV and a picture."""
