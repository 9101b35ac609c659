"""Moved to `words`."""

from memlint.classify.words import FIRST_IDEOGRAPH, pieces, prose, tokens, tokens_of

__all__ = ["FIRST_IDEOGRAPH", "pieces", "prose", "tokens", "tokens_of"]
