"""The gesture detector behind front end 1. It is frozen: stored model folders rely on it."""
