"""Training and scoring of gait models."""
