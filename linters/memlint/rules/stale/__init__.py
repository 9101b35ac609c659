"""The stale family: memory that is no longer true."""
