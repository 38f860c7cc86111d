"""Labelled recordings, and the tables that describe them."""
