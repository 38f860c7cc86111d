"""Training of the W-LSTM+A gesture model."""
