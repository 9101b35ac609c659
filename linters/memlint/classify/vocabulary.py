"""Turns tokens into a string of one-letter tags, so that a short regular expression can read the grammar."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from memlint.classify.lexicon import Lexicon, lexicon_of
from memlint.classify.memo import Memo

UNKNOWN = "x"
CONTINUED = "_"
"""The tag of a phrase's later words: tags and tokens always line up."""

_LONGEST_ENDING = 8
_SHORTEST_STEM = 3


class _Table:
    """One lexicon's entries for one vocabulary. The first section that lists a word wins."""

    def __init__(self, lexicon: Lexicon, sections: Mapping[str, str], endings: Mapping[str, str]) -> None:
        self.entries: dict[str, str] = {}
        for section, tag in reversed(list(sections.items())):
            self.entries.update(dict.fromkeys(lexicon.words(section), tag))
        self.phrases: dict[str, list[tuple[list[str], str]]] = {}
        # Parts of words are indexed by a few letters, which rule out most words at once.
        self._prefixes: dict[str, list[tuple[str, str]]] = {}
        self._suffixes: dict[str, list[tuple[str, str]]] = {}
        for entry in sorted([entry for entry in self.entries if "_" in entry or "*" in entry], key=len, reverse=True):
            tag = self.entries[entry]
            if entry[-1] == "*":
                self._prefixes.setdefault(entry[:_SHORTEST_STEM], []).append((entry[:-1], tag))
            elif entry[0] == "*":
                self._suffixes.setdefault(entry[-1], []).append((entry[1:], tag))
            else:
                words = entry.split("_")
                self.phrases.setdefault(words[0], []).append((words, tag))
        self._stems = frozenset(lexicon.words("work stems") if endings else ())
        self._stem_starts = {stem[:_SHORTEST_STEM] for stem in self._stems}
        self._endings = {word.lstrip("-"): tag for name, tag in endings.items() for word in lexicon.words(name)}

    def tag(self, word: str) -> str:
        if word in self.entries:
            return self.entries[word]
        start = word[:_SHORTEST_STEM]
        if start in self._stem_starts:
            for cut in range(max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING), len(word) + 1):
                if word[:cut] in self._stems and word[cut:] in self._endings:
                    return self._endings[word[cut:]]
        for prefix, tag in self._prefixes.get(start, ()):
            if word.startswith(prefix):
                return tag
        for suffix, tag in self._suffixes.get(word[-1], ()):
            if word.endswith(suffix) and len(word) - len(suffix) >= _SHORTEST_STEM:
                return tag
        return UNKNOWN


class Vocabulary:
    """Tags words by the section that lists them, and signs and placeholders by `signs`."""

    def __init__(
        self, sections: Mapping[str, str], signs: Mapping[str, str], endings: Mapping[str, str] | None = None
    ) -> None:
        self._signs = signs
        self._tables: Memo[Lexicon, _Table] = Memo(lambda lexicon: _Table(lexicon, sections, endings or {}))
        self._phrases: dict[str, list[tuple[list[str], str]]] = {}
        self._phrase_starts: set[tuple[str, str]] = set()
        self.tag_of: Memo[str, str] = Memo(self._tag)

    def _tag(self, token: str) -> str:
        if token in self._signs:
            return self._signs[token]
        if not token[0].isalpha():
            return UNKNOWN
        table = self._tables[lexicon_of[token[0]]]
        if token in table.phrases:
            self._phrases[token] = table.phrases[token]
            self._phrase_starts.update((token, words[1]) for words, _ in table.phrases[token])
        return table.tag(token)

    def listed(self, lexicon: Lexicon, tags: frozenset[str]) -> list[str]:
        """The lexicon's entries that have one of the tags."""
        return [entry for entry, tag in self._tables[lexicon].entries.items() if tag in tags]

    def phrase_tag(self, first: str, second: str) -> str:
        """The tag of two words that are listed as a phrase."""
        self.tag_of[first]  # Tagging a word is what loads the phrases that it starts.
        return self.tags([first, second])[0] if (first, second) in self._phrase_starts else UNKNOWN

    def tags(self, tokens: list[str]) -> str:
        tags = list(map(self.tag_of.__getitem__, tokens))
        if not self._phrase_starts.isdisjoint(pairwise(tokens)):
            self._tag_phrases(tokens, tags)
        return "".join(tags)

    def _tag_phrases(self, tokens: Sequence[str], tags: list[str]) -> None:
        phrases = self._phrases
        for at in [at for at, token in enumerate(tokens) if token in phrases]:
            for words, tag in phrases[tokens[at]]:
                if tokens[at : at + len(words)] == words and tags[at] != CONTINUED:
                    tags[at : at + len(words)] = tag + CONTINUED * (len(words) - 1)
                    break
