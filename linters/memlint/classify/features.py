"""What the model sees of an entry. The fitting script uses the same functions.

A feature is a string: `add` is a stem, `-ed` an ending, `[done]` a class, and `add the` or `[done] [article]` a pair.
A prefix says where it stands: `first:`, `opening:`, `heading:` (the line right above) or `outer:` (those above that).
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import fsum

from memlint.document.blocks import Context
from memlint.text.memo import Memo
from memlint.text.words import Words, classes_in, prose_words, text_of, word_of

# The classes that the model sees. In a pair, a word stands for the first of them that it has.
_CLASSES = (
    *("cause", "rule", "condition", "purpose", "decision", "lesson", "open", "trouble", "contrast", "limit"),
    *("negation", "finished", "done", "tenseless work", "work noun", "aspect", "is", "was", "has", "now", "we"),
    *("relative", "preposition", "article", "and", "check", "log heading", "reference heading", "order", "does"),
    *("present", "instruction", "past", "modifier", "plural or verb", "inventory heading", "procedure heading"),
    *("praise", "inquiry", "remedy", "topic", "explaining", "stating", "stative", "deliverable", "wrap-up"),
    *("weakly finished", "subordinate", "sequence", "pronoun"),
)
_OPENING_WORDS = 5
_CLAUSE_ENDS = frozenset(".;•?")


@cache
def _named_classes(classes: frozenset[str]) -> list[str]:
    return [f"[{name}]" for name in _CLASSES if name in classes]


def _describe(word: tuple[str, frozenset[str]]) -> tuple[str, str, tuple[str, ...]]:
    """The word's stem, what it stands for in a pair of classes, and its own features."""
    text, classes = word
    if not text[0].isalpha():
        return text, f"[{text}]", (text,)
    root, named = word_of(text).stem, _named_classes(classes)
    endings = [f"-{text[-2:]}", f"-{text[-3:]}"] if len(text) > 4 else []
    return root, named[0] if named else "[word]", (root, *endings, *named)


_described = Memo(_describe).__getitem__


def _by_word(text: Words) -> tuple[Sequence[Iterable[str]], list[Iterable[str]], Iterable[str]]:
    """Each word's own features; rows with one more feature for each word in turn; and those of the first word."""
    stems, kinds, own = zip(*map(_described, zip(map(text_of, text), classes_in(text), strict=True)), strict=True)
    pairs: list[Iterable[str]] = [map(" ".join, pairwise(row)) for row in (stems, kinds)]
    opening = [map("opening:".__add__, row[:_OPENING_WORDS]) for row in (stems, kinds)]
    return own, [*pairs, *opening], map("first:".__add__, (*own[0], " ".join(kinds[:2]), " ".join(kinds[:3])))


def text_features(text: Words) -> set[str]:
    """The features of an entry's words, or of one clause's."""
    if not text:
        return set()
    own, rows, first = _by_word(text)
    return set(first).union(*rows, *own)


def word_features(text: str) -> tuple[str, ...]:
    """The features that a word has wherever it stands."""
    return _describe((text, word_of(text).classes))[2] if text[0].isalpha() else (text,)


def total_weight(features: Iterable[str], weights: Mapping[str, float]) -> float:
    # `fsum` is exact, so neither the order of a set nor the Python version can change a score.
    return fsum(filter(None, map(weights.get, features)))


@lru_cache(maxsize=256)  # An outer heading stands above many others.
def line_features(line: str, prefix: str) -> set[str]:
    """The features of a heading or lead-in."""
    text = prose_words(line)
    described = map(_described, zip(map(text_of, text), classes_in(text), strict=True))
    return {prefix + feature for _, _, own in described for feature in own if feature[0] != "-"}


def context_features(context: Context | None) -> set[str]:
    """The features of the lines above an entry. None stands for an entry that is judged alone."""
    if not context:
        return {"alone:" if context is None else "heading:"}
    return line_features(context[-1], "heading:").union(*[line_features(line, "outer:") for line in context[:-1]])


def clauses(text: Words, marks: frozenset[str] = _CLAUSE_ENDS) -> list[Words]:
    """The words, cut after each sentence, semicolon and child item."""
    ends = [at + 1 for at, word in enumerate(text) if word.text in marks]
    return [text[start:end] for start, end in pairwise([0, *ends, len(text)]) if end > start]


@cache
def scale(count: int) -> float:
    """What each of `count` weights is multiplied by, so that a long text does not score far higher than a short one."""
    return float((50 * (count + 10)) ** -0.25)
