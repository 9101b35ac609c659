"""Caches for per-word work and for regular expressions."""

import re
from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_CAPACITY = 200_000
CHUNKS_KEPT = 10_000
"""For runs of non-space characters. Most of these occur once, so a larger cache costs memory and saves little."""


class Memo(dict[Key, Value]):
    """A dict that computes what it lacks. Words repeat, so nearly every look-up is a plain hit."""

    def __init__(self, compute: Callable[[Key], Value], capacity: int = _CAPACITY) -> None:
        self._compute, self._capacity = compute, capacity

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._capacity:
            self.clear()
        value = self[key] = self._compute(key)
        return value


compiled: Memo[str, re.Pattern[str]] = Memo(re.compile)
compiled_bytes: Memo[bytes, re.Pattern[bytes]] = Memo(re.compile)
