"""Search terms: the stems that two texts must share to be about the same thing."""

import re
from functools import cache
from itertools import chain
from operator import add

from memlint.text.language import Language, language_of, with_words
from memlint.text.memo import Memo
from memlint.text.words import Words, spelling_of, word_of, words

_RUN = r"[a-z0-9]+|[^\Wa-z0-9_]+"


def terms(text: str) -> list[str]:
    """The text's terms in order: case-folded stems without stop words, and bigrams of unspaced text."""
    return terms_of(words(text))


def terms_of(found: Words) -> list[str]:
    return list(chain.from_iterable(map(_by_spelling.__getitem__, map(spelling_of, found))))


def _spelling_terms(spelling: str) -> list[str]:
    """A name, path or number is cut into its runs of letters and digits."""
    lower = spelling.lower()
    if lower.isalpha():
        return _word_terms(lower) if lower == spelling else _by_spelling[lower]
    if "'" in lower:
        lower = re.sub(with_words("{terms: clitics}"), "", lower)
    runs = re.findall(_RUN, lower)
    if runs == [spelling]:
        return _word_terms(spelling)
    return list(chain.from_iterable(map(_by_spelling.__getitem__, runs)))


def _word_terms(text: str) -> list[str]:
    language = language_of(text)
    text = language.fold(text)
    if language.is_unspaced:
        for letter in _stop_words(language).intersection(text):
            text = text.replace(letter, " ")
        return [term for part in text.split() for term in (map(add, part, part[1:]) if len(part) > 1 else part)]
    if text in _stop_words(language):
        return []
    stem = word_of(text).stem
    # Snowball's Russian stemmer takes more off a word's bare form than off its inflections.
    return [stem if text.isascii() else language.stem(stem)]


@cache
def _stop_words(language: Language) -> frozenset[str]:
    return frozenset(language.words("stop words"))


_by_spelling = Memo(_spelling_terms)
