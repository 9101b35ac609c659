"""Estimate tokens without a tokenizer. No two models count alike, so this is a guide, never a measurement."""

_ASCII_PER_TOKEN = 4.0
_ALPHABETIC_PER_TOKEN = 2.5  # Cyrillic, Greek and accented letters: two bytes in UTF-8
_WIDE_PER_TOKEN = 1.0  # Chinese, Japanese, Korean and symbols: three bytes or more


def estimate_tokens(text: str) -> int:
    """Scripts are told apart by their length in UTF-8, which needs no pass over the text in Python."""
    plain = len(text.encode("ascii", "ignore"))
    others = len(text) - plain
    wide = min(others, len(text.encode("utf-8", "replace")) - len(text) - others)
    return round(plain / _ASCII_PER_TOKEN + (others - wide) / _ALPHABETIC_PER_TOKEN + wide / _WIDE_PER_TOKEN)
