"""The content family: changelog, metrics, clutter and copies."""
