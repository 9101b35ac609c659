"""Find the words and phrases of a language files' section in a text."""

import re
from functools import cache

from memlint.text.language import folded, language_of, listed, with_words

# What may follow a `start*`. With more letters it is another word, as "imagination" is to "image".
_ENDING = "[{letters}]{0,4}"


def says(text: str, section: str) -> bool:
    """Whether the text has one of the section's phrases, in any letter case."""
    return bool(re.search(_any_phrase(section), _plain(text)))


def opens_with(text: str, section: str) -> bool:
    """Whether the text's first words are one of the section's phrases."""
    return bool(re.match(_any_phrase(section), _plain(text)))


def without(text: str, section: str) -> str:
    """The text with a space for each of the section's phrases."""
    return re.sub(_any_phrase(section), " ", text, flags=re.IGNORECASE)


def _plain(text: str) -> str:
    return folded(text.lower()).replace("’", "'")


@cache
def _any_phrase(section: str) -> str:
    """A pattern that finds whole words, with any emphasis between them, and unspaced text anywhere."""
    spaced, unspaced = [], []
    for phrase in listed(section):
        words = [re.escape(word).replace(r"\*", _ENDING) for word in phrase.split()]
        if language_of(phrase).is_unspaced:
            unspaced += words
        else:
            spaced.append(r"[\s*_]+".join(words))
    whole = "(?<![{letters}])(?:" + "|".join(spaced) + ")(?![{letters}])"
    return with_words("|".join([whole, *unspaced]))
