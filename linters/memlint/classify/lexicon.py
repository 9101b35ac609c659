"""Reads the cue words in `languages/`, each file only once a word in its script turns up."""

import os
from functools import cache, cached_property
from itertools import chain

from memlint.classify.memo import Memo

_FOLDER = os.path.join(os.path.dirname(__file__), "languages")


class Lexicon:
    """The word lists of one script. Languages that share a script share a lexicon."""

    def __init__(self, sources: tuple[str, ...]) -> None:
        self._sections: dict[str, str] = {}
        for source in sources:
            for section in source.split("\n[")[1:]:
                name, _, body = section.partition("]")
                self._sections[name] = f"{self._sections.get(name, '')}\n{body}"
        self.unspaced = "unspaced" in self._sections

    def words(self, section: str) -> list[str]:
        body = self._sections.get(section, "")
        if "#" in body:
            body = " ".join([line.partition("#")[0] for line in body.split("\n")])
        return body.split()

    @cached_property
    def _folding(self) -> dict[int, int]:
        return str.maketrans("".join(self.words("fold from")), "".join(self.words("fold to")))

    def fold(self, word: str) -> str:
        """The word with each variant letter in its usual form. Its length stays the same."""
        return word if word.isascii() else word.translate(self._folding)

    @cached_property
    def _unfolding(self) -> dict[str, str]:
        variants: dict[str, str] = {}
        for variant, usual in self._folding.items():
            variants[chr(usual)] = variants.get(chr(usual), "") + chr(variant)
        return variants

    def variants(self, letter: str) -> str:
        """The letter, and those that are read as it."""
        return letter + self._unfolding.get(letter, "")

    @cached_property
    def _lengths(self) -> tuple[frozenset[str], dict[str, int]]:
        known = frozenset(chain.from_iterable(self.words(name) for name in self._sections if "fold" not in name))
        return known, {word[:2]: len(word) for word in sorted(known, key=len)}

    def segment(self, run: str) -> list[str]:
        """Split unspaced text into the longest listed words, and single characters between them."""
        known, longest = self._lengths
        words = []
        at, end = 0, len(run)
        while at < end:
            size = longest.get(run[at : at + 2], 1)
            while size > 1 and run[at : at + size] not in known:
                size -= 1
            words.append(run[at : at + size])
            at += size
        return words


@cache
def _languages() -> list[tuple[str, list[str]]]:
    """Each file's text, with the letter ranges that it is written in."""
    languages = []
    for name in sorted(os.listdir(_FOLDER)):
        if name.endswith(".txt"):
            with open(os.path.join(_FOLDER, name), encoding="utf-8") as file:
                source = "\n" + file.read()
            start = source.find("\n[letters]")
            ranges = Lexicon((source[start : source.find("\n[", start + 1)],)).words("letters")
            languages.append((source, ranges))
    return languages


_merged: Memo[tuple[str, ...], Lexicon] = Memo(Lexicon)


def _lexicon_of(letter: str) -> Lexicon:
    return _merged[tuple([text for text, ranges in _languages() for span in ranges if span[0] <= letter <= span[-1]])]


lexicon_of: Memo[str, Lexicon] = Memo(_lexicon_of)
"""The lexicon for a lower-case letter; an empty one if no language claims it."""
