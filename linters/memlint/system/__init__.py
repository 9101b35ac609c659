"""Paths, git and other programs. Nothing here knows about memory."""
