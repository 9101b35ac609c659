"""Find listed words and phrases in a text."""

import re
from functools import cache

from memlint.text.words import FIRST_IDEOGRAPH

_SHORTEST_STEM = 5


def says(text: str, phrases: tuple[str, ...]) -> bool:
    """Whether the text has one of the phrases, in any letter case."""
    return bool(_pattern(phrases).search(_folded(text)))


def opens_with(text: str, phrases: tuple[str, ...]) -> bool:
    """Whether the text's first words are one of the phrases."""
    return bool(_pattern(phrases).match(_folded(text)))


def without(text: str, phrases: tuple[str, ...]) -> str:
    """The text with a space for each of the phrases."""
    return re.sub(_pattern(phrases).pattern, " ", text, flags=re.IGNORECASE)


def _folded(text: str) -> str:
    return text.lower().replace("ё", "е").replace("’", "'")


@cache
def _pattern(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(_phrase_pattern, phrases)))


def _phrase_pattern(phrase: str) -> str:
    """Chinese matches anywhere, and other words only whole. A long Russian word may take an ending."""
    if phrase[0] >= FIRST_IDEOGRAPH:
        return re.escape(phrase)
    words = [
        re.escape(word) + ("[а-я]{0,4}" if len(word) >= _SHORTEST_STEM and not word.isascii() else "")
        for word in phrase.split()
    ]
    return r"(?<![a-zа-я])" + r"[\s*_]+".join(words) + r"(?![a-zа-я])"
