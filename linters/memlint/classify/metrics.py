"""Finds the figures of one run: test counts, coverage, diff stats."""

from typing import NamedTuple

from memlint.classify.markup import without_code
from memlint.classify.patterns import compiled
from memlint.classify.sentences import sentences

_FIGURE = r"\d (?:\w{1,12} )?passed|\d files changed|выросло до \d"


class Clause(NamedTuple):
    start: int
    end: int
    cut: tuple[int, int] | None


def find_metrics(text: str, context: tuple[str, ...] = ()) -> list[Clause]:
    masked = without_code(text)
    return [Clause(start, end, None) for start, end in sentences(text) if compiled[_FIGURE].search(masked, start, end)]


def is_only_metrics(text: str) -> bool:
    return False
