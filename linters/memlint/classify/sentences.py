"""Finds sentence bounds in English, Russian and Chinese."""

from memlint.classify.lexicon import Lexicon, lexicon_of
from memlint.classify.markup import Span, without_code
from memlint.classify.memo import Memo
from memlint.classify.patterns import compiled

_END = (
    r"(?<![.!?…])[.!?…]++[\"')\]»”*_]{0,4}+(?=\s|$)|[。！？]++[”」』）)*]{0,4}"
    r"|\n(?=[ \t]*+(?:\n|(?:[-*+]|\d{1,9}[.)])[ \t]))"
)
_LONGEST_ABBREVIATION = 12

_abbreviations: Memo[Lexicon, frozenset[str]] = Memo(lambda lexicon: frozenset(lexicon.words("abbreviations")))
_closing: Memo[Lexicon, frozenset[str]] = Memo(lambda lexicon: frozenset(lexicon.words("closing abbreviations")))


def _is_full_stop(text: str, start: int, dot: int) -> bool:
    before = text[max(start, dot - _LONGEST_ABBREVIATION) : dot]
    words = before.split()
    if not words or before[-1].isspace():
        return True
    word = words[-1].lstrip('([*_"«').lower()
    if word.isdigit():
        is_list_number = len(words) == 1 and dot - start <= _LONGEST_ABBREVIATION
        return not is_list_number
    if not word[:1].isalpha():
        return True
    lexicon = lexicon_of[word[0]]
    if word in _closing[lexicon]:
        return text[dot + 1 : dot + 4].lstrip()[:1].isupper()
    return word not in _abbreviations[lexicon]


def sentences(text: str) -> list[Span]:
    """The span of each sentence, with its closing punctuation and without the space around it."""
    masked = without_code(text)
    ends = [0]
    for end in compiled[_END].finditer(masked):
        if end.group().rstrip(")*_") != "." or _is_full_stop(masked, ends[-1], end.start()):
            ends.append(end.end())
    spans = []
    for start, stop in zip(ends, [*ends[1:], len(text)], strict=True):
        piece = text[start:stop]
        if size := len(piece.strip()):
            start += len(piece) - len(piece.lstrip())
            spans.append((start, start + size))
    return spans
