"""The files in `languages/`, which hold every word that memlint knows.

A `[section]` is a class of words, and a word has every class that lists it: as `word`, `start*`, `*end` or in a
`two_words` phrase. A verb of work is a `[work stems]` entry with an ending. `[plain]` exempts a word from the rules on
endings. The fitted model reads these classes.

A `[topic: section]` serves a rule, and the model never sees it. It holds words, and a regular expression on each
indented line. Such a line may name another `{topic: section}` of its own file.
"""

import os
import re
from collections.abc import Callable
from functools import cache, cached_property
from itertools import chain

from memlint.text.memo import Memo

NO_CLASS = frozenset[str]()

Phrases = dict[str, list[tuple[tuple[str, ...], frozenset[str]]]]
"""The phrases that open with one word, each with its classes, by their second word."""

_FOLDER = os.path.join(os.path.dirname(__file__), "languages")
_SHORTEST_STEM = 3
# The class that a work stem has with each kind of ending: added, add, adding, adds.
_ENDINGS = {"done endings": "done", "order endings": "order", "noun endings": "work noun", "present endings": "does"}
_NOT_CLASSES = {"letters", "stemmer", "fold from", "fold to", "work stems", *_ENDINGS}
_SECTION_IN_PATTERN = r"\{([a-z ]+: [a-z ]+)\}"
_NO_MATCH = "(?!)"


class Language:
    """One language file. Its lists are indexed only once a word in its letters turns up."""

    def __init__(self, source: str = "") -> None:
        self._sections: dict[str, str] = {}
        for section in f"\n{source}".split("\n[")[1:]:
            name, _, body = section.partition("]")
            self._sections[name] = self._sections.get(name, "") + body
        self.is_default = "default" in self._sections
        self.is_unspaced = "unspaced" in self._sections
        self._letters = self.words("letters")

    def words(self, section: str) -> list[str]:
        """The section's entries, split at spaces."""
        body = self._sections.get(section, "")
        if "#" in body:
            body = " ".join([line.partition("#")[0] for line in body.split("\n")])
        return body.split()

    def patterns(self, section: str) -> list[str]:
        """The section's lines. They are indented, since a pattern may open with `[` or `#`."""
        lines = self._sections.get(section, "").split("\n")[1:]
        return [line.strip() for line in lines if line.startswith(" ") and line.strip()]

    def alternatives(self, section: str) -> str:
        """A regular expression for any of the section's words or patterns. Empty if there is no such section."""
        lines = [line for line in self._sections.get(section, "").split("\n") if not line.startswith(" ")]
        words = [word.replace("_", " ") for line in lines for word in line.partition("#")[0].split()]
        escaped = [re.escape(word).replace(r"\*", r"\w*") for word in sorted(words, key=len, reverse=True)]
        pattern = "|".join(escaped + self.patterns(section))
        return re.sub(_SECTION_IN_PATTERN, lambda inner: f"(?:{self.alternatives(inner[1]) or _NO_MATCH})", pattern)

    def has_letter(self, letter: str) -> bool:
        return any(span[0] <= letter <= span[-1] for span in self._letters)

    @cached_property
    def stem(self) -> Callable[[str], str]:
        """Takes the inflection off a lower-case word."""
        names = self.words("stemmer")
        if not names:
            return str
        import snowballstemmer

        stemmer = snowballstemmer.stemmer(names[0])
        stemmer.maxCacheSize = 0  # Each word is stemmed once.
        stem_word: Callable[[str], str] = stemmer.stemWord
        return stem_word

    # ---- Classes ----

    @cached_property
    def _listed(self) -> dict[str, tuple[str, ...]]:
        """The classes of each entry."""
        listed: dict[str, tuple[str, ...]] = {}
        for name in self._sections:
            if ":" not in name and name not in _NOT_CLASSES:
                entries = dict.fromkeys(self.words(name), (name,))
                shared = {entry: (*listed[entry], name) for entry in entries.keys() & listed.keys()}
                listed |= entries
                listed |= shared
        return listed

    @cached_property
    def _starts(self) -> dict[str, list[tuple[str, tuple[str, ...] | None]]]:
        """By their first letters, the `start*` entries with their classes, and the work stems with None."""
        starts: dict[str, list[tuple[str, tuple[str, ...] | None]]] = {}
        for entry in [entry for entry in self._listed if entry[-1] == "*"]:
            starts.setdefault(entry[:_SHORTEST_STEM], []).append((entry[:-1], self._listed[entry]))
        for stem in self.words("work stems"):
            starts.setdefault(stem[:_SHORTEST_STEM], []).append((stem, None))
        return starts

    @cached_property
    def _ends(self) -> dict[str, list[tuple[str, tuple[str, ...]]]]:
        """By their last letter, the `*end` entries with their classes."""
        ends: dict[str, list[tuple[str, tuple[str, ...]]]] = {}
        for entry in [entry for entry in self._listed if entry[0] == "*"]:
            ends.setdefault(entry[-1], []).append((entry[1:], self._listed[entry]))
        return ends

    @cached_property
    def _verb_endings(self) -> dict[str, str]:
        return {end.lstrip("-"): name for section, name in _ENDINGS.items() for end in self.words(section)}

    @cached_property
    def phrases(self) -> dict[str, Phrases]:
        """The phrases by their first word."""
        phrases: dict[str, Phrases] = {}
        for entry in [entry for entry in self._listed if "_" in entry]:
            words = tuple(entry.split("_"))
            phrases.setdefault(words[0], {}).setdefault(words[1], []).append((words, frozenset(self._listed[entry])))
        return phrases

    def classes(self, word: str) -> frozenset[str]:
        found = self._classes_by_start(word)
        if "plain" not in found:
            for end, names in self._ends.get(word[-1], ()):
                if word.endswith(end) and len(word) - len(end) >= _SHORTEST_STEM:
                    found += names
        return frozenset(found) if found else NO_CLASS

    def _classes_by_start(self, word: str) -> tuple[str, ...]:
        """The classes that the word has as a whole, by its start, or as a verb of work."""
        found = self._listed.get(word, ())
        as_verb: tuple[str, ...] = ()
        for start, names in self._starts.get(word[:_SHORTEST_STEM], ()):
            if word.startswith(start):
                if names:
                    found += names
                elif word[len(start) :] in self._verb_endings:
                    as_verb += (self._verb_endings[word[len(start) :]],)
        return found if "plain" in found else found + as_verb

    def knows(self, word: str) -> bool:
        """Whether the file lists the word. An ending alone does not tell, since languages share those."""
        return bool(self._classes_by_start(word)) or word in self.phrases or word in self._claim_words

    @cached_property
    def _claim_words(self) -> frozenset[str]:
        """The words of the `[claim: …]` sections, which are looked up in their own language as classes are."""
        entries = [entry for name in self._sections if name.startswith("claim:") for entry in self.words(name)]
        return frozenset(word for entry in entries for word in re.split("[=|]", entry))

    # ---- Spelling ----

    @cached_property
    def _folding(self) -> dict[int, int]:
        return str.maketrans("".join(self.words("fold from")), "".join(self.words("fold to")))

    @cached_property
    def _variant_letters(self) -> frozenset[str]:
        return frozenset(map(chr, self._folding))

    @cached_property
    def letters_with_variants(self) -> frozenset[str]:
        """The letters that a text may spell in another way."""
        return frozenset(map(chr, self._folding.values()))

    def fold(self, word: str) -> str:
        """The word with each variant letter in its usual form. Its length stays the same."""
        return word if self._variant_letters.isdisjoint(word) else word.translate(self._folding)

    @cached_property
    def segmenter(self) -> "Segmenter":
        """Cuts unspaced text into the words that the model knows."""
        unclassed = [self.words(name) for name in _NOT_CLASSES if not name.startswith("fold")]
        return Segmenter(frozenset(chain(self._listed, *unclassed)))


class Segmenter:
    """Cuts unspaced text into the longest known words, and single characters between them."""

    def __init__(self, known: frozenset[str]) -> None:
        self._known = known
        self._longest = {word[:2]: len(word) for word in sorted(known, key=len)}

    def cut(self, run: str) -> list[str]:
        known, longest = self._known, self._longest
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
def languages() -> list[Language]:
    """Every language, the default one first."""
    found = []
    for name in sorted(os.listdir(_FOLDER)):
        if name.endswith(".txt"):
            with open(os.path.join(_FOLDER, name), encoding="utf-8-sig") as file:
                found.append(Language(file.read()))
    return sorted(found, key=lambda language: not language.is_default)


_UNKNOWN = Language()
_with_letter = Memo[str, list[Language]](
    lambda letter: [language for language in languages() if language.has_letter(letter)] or [_UNKNOWN]
)


def language_of(word: str) -> Language:
    """The language of a lower-case word; an empty one if none has its first letter.

    Of several with that letter, it is the first that lists the word, or else the first that has all its letters.
    """
    candidates = _with_letter[word[0]]
    if len(candidates) == 1:
        return candidates[0]
    knowing = [language for language in candidates if language.knows(word)]
    spelling = [language for language in candidates if all(map(language.has_letter, filter(str.isalpha, word)))]
    return (knowing or spelling or candidates)[0]


@cache
def listed(section: str) -> tuple[str, ...]:
    """The words of a section in all languages. In a phrase, `_` stands for a space."""
    return tuple(word.replace("_", " ") for language in languages() for word in language.words(section))


@cache
def listed_lines(section: str) -> tuple[str, ...]:
    """The indented lines of a section in all languages."""
    return tuple(line for language in languages() for line in language.patterns(section))


@cache
def meanings(section: str) -> dict[str, str]:
    """A section of `word=meaning` pairs, in all languages."""
    return dict(pair.split("=") for pair in listed(section))


@cache
def with_words(pattern: str) -> str:
    r"""The regular expression with each `{topic: section}` replaced by that section's entries in all languages.

    A `\b` beside a section does not apply to a language without spaces. Within `[…]`, `{letters}` and `{capitals}`
    stand for the alphabets of the other languages.
    """
    spaced = [language for language in languages() if not language.is_unspaced]
    unspaced = [language for language in languages() if language.is_unspaced]

    def entries(match: re.Match[str]) -> str:
        before, section, after = match.groups("")
        whole = "|".join(filter(None, (language.alternatives(section) for language in spaced)))
        choices = [f"{before}(?:{whole}){after}"] if whole else []
        choices += filter(None, (language.alternatives(section) for language in unspaced))
        return f"(?:{'|'.join(choices) or _NO_MATCH})"

    letters = "".join(span for language in spaced for span in language.words("letters"))
    pattern = re.sub(rf"(\\b)?{_SECTION_IN_PATTERN}(\\b)?", entries, pattern)
    return pattern.replace("{letters}", letters).replace("{capitals}", letters.upper())


def folded(text: str) -> str:
    """A lower-case text with each variant letter in its usual form."""
    if not text.isascii():
        for language in languages():
            text = language.fold(text)
    return text
