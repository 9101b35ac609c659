"""Results as strings. Memory text is made harmless here, before it reaches a terminal or another program."""
