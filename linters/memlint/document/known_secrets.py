"""The values that this run knows to be secrets, so that they are hidden where no label gives them away.

They belong to the run, not to a store or a file: any text that leaves memlint may repeat one.
"""

from collections.abc import Iterable, Iterator, Set
from contextvars import ContextVar
from functools import lru_cache

from memlint.text.code import Span

_SHORTEST = 6
_SHORTEST_WORD = 12
_FEW = 100  # Up to this many, it is quickest to look for each value.

_known = ContextVar("known_secrets", default=frozenset[str]())


def known_secrets() -> frozenset[str]:
    return _known.get()


def remember_secrets(values: Set[str]) -> bool:
    """Hide these from now on. Returns whether any is new."""
    if values <= _known.get():
        return False
    _known.set(_known.get() | values)
    return True


def forget_secrets() -> None:
    """Start a new run."""
    _known.set(frozenset())


def telling_values(secrets: Iterable[str]) -> frozenset[str]:
    """The secrets, or lines of a key, that mean nothing else. A password such as `shop` is also just a word."""
    parts = (part for secret in secrets for part in secret.split())
    return frozenset(part for part in parts if len(part) >= _SHORTEST and not _is_ordinary(part))


def _is_ordinary(value: str) -> bool:
    is_word = value.isalpha() and (value.islower() or value.istitle())
    return is_word and len(value) < _SHORTEST_WORD


def occurrences(text: str, values: frozenset[str]) -> Iterator[Span]:
    """Every place of the values in the text. The time is linear, however many there are."""
    if len(values) <= _FEW:
        for value in values:
            start = text.find(value)
            while start >= 0:
                yield start, start + len(value)
                start = text.find(value, start + len(value))
        return
    lengths = _lengths_by_ending(values)
    for end in range(_SHORTEST, len(text) + 1):
        for length in lengths.get(text[end - _SHORTEST : end], ()):
            if length <= end and text[end - length : end] in values:
                yield end - length, end


@lru_cache(maxsize=2)
def _lengths_by_ending(values: frozenset[str]) -> dict[str, set[int]]:
    """By the ending, since tokens of one kind all start alike."""
    lengths: dict[str, set[int]] = {}
    for value in values:
        lengths.setdefault(value[-_SHORTEST:], set()).add(len(value))
    return lengths
