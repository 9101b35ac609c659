"""What the commands other than `check` and `compact` do, each with its own output."""
