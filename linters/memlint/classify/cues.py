"""The files in `languages/`, as named classes of words. A file is parsed only once a word in its script turns up.

Each `[section]` is a class, and a word has every class that lists it: as `word`, `start*`, `*end` or in a `two_words`
phrase. A verb of work is a `[work stems]` entry with an ending. `[plain]` exempts a word from the rules on endings.
"""

import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, compress, pairwise, repeat
from operator import contains

from memlint.classify.memo import Memo

_FOLDER = os.path.join(os.path.dirname(__file__), "languages")
_NO_CLASS = frozenset[str]()
_SHORTEST_STEM = 3
# The class that a work stem has with each kind of ending: added, add, adding, adds.
_ENDINGS = {"done endings": "done", "order endings": "order", "noun endings": "work noun", "present endings": "does"}
_NOT_CLASSES = {"letters", "stemmer", "fold from", "fold to", "work stems", *_ENDINGS}


class Lexicon:
    """The word lists of one script. Languages that share a script share a lexicon."""

    def __init__(self, sources: tuple[str, ...]) -> None:
        self._sections: dict[str, str] = {}
        for source in sources:
            for section in source.split("\n[")[1:]:
                name, _, body = section.partition("]")
                self._sections[name] = f"{self._sections.get(name, '')}\n{body}"
        self._cue_sections = {name for name in self._sections if not name.startswith("claim ")}
        self.unspaced = "unspaced" in self._sections
        self.stemmer = "".join(self.words("stemmer")[:1])

    def words(self, section: str) -> list[str]:
        """The section's entries as the files write them."""
        body = self._sections.get(section, "")
        if "#" in body:
            body = " ".join([line.partition("#")[0] for line in body.split("\n")])
        return body.split()

    @cached_property
    def _listed(self) -> dict[str, tuple[str, ...]]:
        listed: dict[str, tuple[str, ...]] = {}
        for name in self._cue_sections - _NOT_CLASSES:
            entries = dict.fromkeys(self.words(name), (name,))
            shared = {entry: (*listed[entry], name) for entry in entries.keys() & listed.keys()}
            listed |= entries
            listed |= shared
        return listed

    @cached_property
    def _parts(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """The `start*` entries by their first letters, and the `*end` entries by their last."""
        starts: dict[str, list[str]] = {}
        ends: dict[str, list[str]] = {}
        for entry in self._entries_with("*"):
            if entry[-1] == "*":
                starts.setdefault(entry[:_SHORTEST_STEM], []).append(entry[:-1])
            elif entry[0] == "*":
                ends.setdefault(entry[-1], []).append(entry[1:])
        return starts, ends

    @cached_property
    def _verbs(self) -> tuple[dict[str, list[str]], dict[str, str]]:
        stems: dict[str, list[str]] = {}
        for stem in self.words("work stems"):
            stems.setdefault(stem[:_SHORTEST_STEM], []).append(stem)
        return stems, {end.lstrip("-"): name for section, name in _ENDINGS.items() for end in self.words(section)}

    @cached_property
    def phrases(self) -> dict[str, list[tuple[tuple[str, ...], frozenset[str]]]]:
        """The phrases and their classes, by their first word."""
        phrases: dict[str, list[tuple[tuple[str, ...], frozenset[str]]]] = {}
        for entry in self._entries_with("_"):
            words = tuple(entry.split("_"))
            phrases.setdefault(words[0], []).append((words, frozenset(self._listed[entry])))
        return phrases

    def _entries_with(self, sign: str) -> Iterator[str]:
        return compress(self._listed, map(contains, self._listed, repeat(sign)))

    def classes(self, word: str) -> frozenset[str]:
        listed, (starts, ends), (stems, endings) = self._listed, self._parts, self._verbs
        found = listed.get(word, ())
        for start in starts.get(word[:_SHORTEST_STEM], ()):
            if word.startswith(start):
                found += listed[start + "*"]
        if "plain" not in found:
            for end in ends.get(word[-1], ()):
                if word.endswith(end) and len(word) - len(end) >= _SHORTEST_STEM:
                    found += listed["*" + end]
            for stem in stems.get(word[:_SHORTEST_STEM], ()):
                if word.startswith(stem) and word[len(stem) :] in endings:
                    found += (endings[word[len(stem) :]],)
        return frozenset(found) if found else _NO_CLASS

    @cached_property
    def _folding(self) -> dict[int, int]:
        return str.maketrans("".join(self.words("fold from")), "".join(self.words("fold to")))

    @cached_property
    def _folded(self) -> frozenset[str]:
        return frozenset(map(chr, self._folding))

    def fold(self, word: str) -> str:
        """The word with each variant letter in its usual form. Its length stays the same."""
        return word if word.isascii() or self._folded.isdisjoint(word) else word.translate(self._folding)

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
        others = (self.words(name) for name in self._cue_sections & _NOT_CLASSES if "fold" not in name)
        known = frozenset(chain(self._listed, *others))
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

_phrase_openings: set[tuple[str, ...]] = set()
"""The first two words of each phrase that opens with a word seen so far."""


def _classes_of(word: str) -> frozenset[str]:
    if not word[:1].isalpha():
        return _NO_CLASS
    lexicon = lexicon_of[word[0]]
    if word in lexicon.phrases:
        _phrase_openings.update(words[:2] for words, _ in lexicon.phrases[word])
    return lexicon.classes(word)


classes_of = Memo(_classes_of).__getitem__
"""The classes of one word from `words`. Signs and placeholders have none."""


def classes_in(words: Sequence[str]) -> list[frozenset[str]]:
    """The classes of each word. A phrase adds its own to its first word; the words of a plain phrase lose theirs."""
    found = list(map(classes_of, words))
    if not _phrase_openings.isdisjoint(pairwise(words)):
        for at in [at for at, pair in enumerate(pairwise(words)) if pair in _phrase_openings]:
            for phrase, names in lexicon_of[words[at][0]].phrases[words[at]]:
                if tuple(words[at : at + len(phrase)]) == phrase:
                    if "plain" in names:
                        found[at : at + len(phrase)] = [_NO_CLASS] * len(phrase)
                    found[at] |= names
    return found


def listed(name: str, letter: str) -> list[str]:
    """The entries of a class, as written, in the languages that use the lower-case letter."""
    return lexicon_of[letter].words(name)
