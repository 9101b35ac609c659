"""A cache for per-word work."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_CAPACITY = 100_000


class Memo(dict[Key, Value]):
    """A dict that computes what it lacks. Words repeat, so nearly every look-up is a plain hit."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        if len(self) >= _CAPACITY:
            self.clear()
        value = self[key] = self._compute(key)
        return value
