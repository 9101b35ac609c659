"""Split text into sentences."""

import re

from memlint.text.code import LIST_MARKER, Span, without_code
from memlint.text.words import word_of

_END = (
    r"(?<![.!?…])[.!?…]++[\"')\]»”*_]{0,4}+(?=\s|$)|[。！？]++[”」』）)*]{0,4}"
    rf"|\n(?=[ \t]*+(?:\n|{LIST_MARKER}[ \t]))"
)
_LONGEST_ABBREVIATION = 12


def _is_full_stop(text: str, start: int, dot: int) -> bool:
    """Whether the dot ends the sentence that begins at `start`, and not an abbreviation or a list's number."""
    before = text[max(start, dot - _LONGEST_ABBREVIATION) : dot]
    chunks = before.split()
    if not chunks or before[-1].isspace():
        return True
    word = chunks[-1].lstrip('([*_"«').lower()
    if word.isdigit():
        is_list_number = len(chunks) == 1 and dot - start <= _LONGEST_ABBREVIATION
        return not is_list_number
    if not word[:1].isalpha():
        return True
    classes = word_of(word).classes
    if "closing abbreviations" in classes:
        return text[dot + 1 : dot + 4].lstrip()[:1].isupper()
    return "abbreviations" not in classes


def sentences(text: str) -> list[Span]:
    """The span of each sentence, with its closing punctuation and without the space around it."""
    masked = without_code(text)
    ends = [0]
    for end in re.finditer(_END, masked):
        if end.group().rstrip(")*_") != "." or _is_full_stop(masked, ends[-1], end.start()):
            ends.append(end.end())
    spans = []
    for start, stop in zip(ends, [*ends[1:], len(text)], strict=True):
        piece = text[start:stop]
        if size := len(piece.strip()):
            start += len(piece) - len(piece.lstrip())
            spans.append((start, start + size))
    return spans
