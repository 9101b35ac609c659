"""Judges the text of an entry: changelog or knowledge, one-run figures, near copies, search terms."""
