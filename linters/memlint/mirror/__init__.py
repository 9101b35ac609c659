"""A config folder and its copy: which side changed, and how to bring them together."""
