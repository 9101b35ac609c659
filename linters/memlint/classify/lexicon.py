"""Moved to `cues`."""

from memlint.classify.cues import Lexicon, lexicon_of

__all__ = ["Lexicon", "lexicon_of"]
