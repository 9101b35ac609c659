"""A checked write of one entry."""
