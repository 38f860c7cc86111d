"""`csid export`: recordings as arrays, with their labels and events."""
