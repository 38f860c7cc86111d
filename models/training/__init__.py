"""Training of the models. Needs the `train` extra; the daemon never imports it."""
