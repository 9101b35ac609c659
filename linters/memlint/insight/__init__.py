"""Read memory for a person or an agent: search it, measure it, and choose what to load."""
