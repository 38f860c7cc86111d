"""Scoring a model of any task on labelled recordings."""
