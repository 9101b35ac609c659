"""Moved to `words`."""

from memlint.classify.words import sentences

__all__ = ["sentences"]
