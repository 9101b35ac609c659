"""What a comparison finds."""

from enum import Enum
from typing import NamedTuple

from memlint.mirror.history import History
from memlint.mirror.pairs import Basis, Pair
from memlint.mirror.sides import Spot


class State(Enum):
    """The values are those of `--format json`."""

    SAME = "same"
    STALE = "stale"
    EDITED = "edited"
    MISSING = "missing"
    LEFT_OVER = "left-over"
    NOT_EXECUTABLE = "not-executable"
    UNKNOWN = "unknown"
    OWN = "own"  # only the copy has it, with bytes that the source never had
    SKIPPED = "skipped"  # a link, or unreadable


class Entry(NamedTuple):
    """One name. Contents are kept only where the sides differ."""

    name: str
    state: State
    source: Spot
    copy: Spot
    source_data: bytes | None = None
    copy_data: bytes | None = None
    cause: str = ""  # in words, and never any of the copy's
    diverged: bool = False  # edited, but the source has changed too


class Comparison(NamedTuple):
    pair: Pair
    history: History
    entries: list[Entry]  # by name
    copy_exists: bool
    is_mirror: bool  # declared in the config, or evident

    def is_drift(self, entry: Entry) -> bool:
        if entry.state is State.MISSING:
            return self.copy_exists and self.pair.basis is Basis.CONFIG
        return self.is_mirror and entry.state not in (State.SAME, State.OWN, State.SKIPPED)

    @property
    def drift(self) -> list[Entry]:
        return list(filter(self.is_drift, self.entries))
