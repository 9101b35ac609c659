"""Move lines between the hot index and the cold one. Topic files stay where they are."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice

from memlint.document.blocks import wording
from memlint.document.document import Document
from memlint.fixes.fix import FileEdit, Fix
from memlint.fixes.index_file import edits_between, index_section, with_lines, with_pointer, without_lines
from memlint.store.ages import Ages, days_since
from memlint.store.index_file import (
    IndexLine,
    index_lines,
    lines_of,
    linked_notes,
    links_to,
    measure,
    says_done,
    with_room,
)
from memlint.store.note import Note
from memlint.store.profiles import IndexLimit
from memlint.store.snapshot import Snapshot

_USUAL_HOT_DAYS = 7
# Files that one run writes differ in mtime by chance, which must not swap their lines in the next.
_SAME_MOMENT_SECONDS = 60
_WORTH_A_POINTER = 8  # this many lines always take more room than the link to the cold index
_COLD_TITLE = "# Cold index\n"


class IndexMover:
    """Chooses the lines that go cold or come back, and builds the fixes that move them."""

    def __init__(self, snapshot: Snapshot, hot: Note, cold_name: str, limit: IndexLimit) -> None:
        self._snapshot = snapshot
        self._hot = hot
        self._cold_name = cold_name
        self._cold = snapshot.note(cold_name)
        self._limit = limit
        self._ages = Ages(snapshot)
        self._says_done = cache(says_done)
        self._hot_days = snapshot.store.settings.hot_days

    @cached_property
    def lines(self) -> list[IndexLine]:
        """The hot lines that may go cold, in the order in which they would."""
        lines = index_lines(self._snapshot, self._hot, self._ages.touched)
        return sorted((line for line in lines if line.touched < math.inf), key=self._priority)

    def idle_days(self, line: IndexLine) -> int:
        return days_since(line.touched, self._snapshot.today)

    def is_old(self, line: IndexLine) -> bool:
        return line.touched < math.inf and self.idle_days(line) > (self._hot_days or _USUAL_HOT_DAYS)

    def is_due(self, line: IndexLine) -> bool:
        """Whether age alone sends it cold."""
        return line.is_typed and self.is_old(line)

    def cool_old_lines(self) -> Fix | None:
        return self._moving(list(filter(self.is_due, self._movable)), [])

    def cool(self, lines: list[IndexLine]) -> Fix | None:
        return self._moving(lines, [])

    @cached_property
    def undated_movable(self) -> list[IndexLine]:
        """The lines that may go cold, without their ages, so that git is not asked."""
        lines = index_lines(self._snapshot, self._hot, lambda _: 0)
        return [line for line in lines if line.is_movable and not line.is_marked and line.touched < math.inf]

    @cached_property
    def can_leave_room(self) -> bool:
        """Whether moving lines can keep the index from being nearly full."""
        room = with_room(self._limit)
        return self._fits([], [], room) or self._fits(
            [line for line in self.undated_movable if line.is_typed], [], room
        )

    def can_make_all_load(self) -> bool:
        return self._fits(self.undated_movable, [], self._limit)

    def leave_room(self) -> Fix | None:
        """While all still loads, a note of no known type stays: it may be about the user."""
        typed = [line for line in self._movable if line.is_typed]
        return self.cool(typed[: self._fewest_to_cool(typed, [], with_room(self._limit))])

    def surely_makes_room(self) -> bool:
        """Whether `make_room` is sure to help. It does not ask git or open every topic, so a check stays quick."""
        lines = index_lines(self._snapshot, self._hot, lambda _: 0)
        movable = (line for line in lines if line.is_movable and not line.is_marked and line.touched < math.inf)
        return next(islice(movable, _WORTH_A_POINTER, None), None) is not None

    def make_room(self) -> Fix | None:
        """Move lines until the index fits, or none is left to move. None if no more of it would load."""
        count = self._fewest_to_cool(self._movable, [], self._limit)
        count = max(count, self._fewest_to_cool(list(filter(self.is_due, self._movable)), [], with_room(self._limit)))
        going, unit = self._movable[:count], self._hot.settings.index_size_unit
        before, after = (measure(d, self._limit, unit) for d in (self._hot.document, self._hot_after(going, [])))
        is_long = before.lines > self._limit.lines
        return (
            self._moving(going, []) if (after.lines < before.lines if is_long else after.size < before.size) else None
        )

    def bring_back(self) -> Fix | None:
        """Move back the cold lines that were touched since, as many as fit. They push out only lines that are older."""
        wanted = self._wanted_back()
        # Short of nearly full, or `leave_room` would send them out again. A line that must be hot may use all the room.
        limit = with_room(self._limit) if wanted and self.can_leave_room else self._limit

        def older_than(coming: Sequence[IndexLine]) -> list[IndexLine]:
            weakest = min(map(self._priority, coming), default=(-math.inf, 0))
            return [line for line in self._movable if self._priority(line, _SAME_MOMENT_SECONDS) < weakest]

        def overflows(last: int) -> bool:
            coming = wanted[: last + 1]
            return not self._fits(older_than(coming), coming, self._limit if coming[-1].touched == math.inf else limit)

        coming = wanted[: bisect_left(range(len(wanted)), True, key=overflows)]
        older = older_than(coming)
        return self._moving(older[: self._fewest_to_cool(older, coming, limit) if coming else 0], coming)

    def _priority(self, line: IndexLine, margin: float = 0) -> tuple[float, float]:
        """Sort key: lower lines go cold first. A note of no known type may be about the user, so it ranks higher."""
        if line.touched == math.inf:
            grade = math.inf
        elif line.is_finished:
            grade = -2
        elif self._says_done(line.block.text):
            grade = -1
        else:
            grade = 2 * (not self.is_old(line)) + (not line.is_typed)
        return grade, line.touched + margin

    @cached_property
    def _movable(self) -> list[IndexLine]:
        return [line for line in self.lines if line.is_movable and not line.is_marked]

    def _wanted_back(self) -> list[IndexLine]:
        """The cold lines that should be hot, in an order that does not depend on the time of day."""
        if self._cold is None:
            return []
        listed = {name for names in linked_notes(self._snapshot, self._hot).values() for name in names}
        bar = self._priority(self._movable[0], _SAME_MOMENT_SECONDS) if self._movable else (math.inf, math.inf)
        cold_lines = index_lines(self._snapshot, self._cold, self._ages.touched)
        lines = [line._replace(touched=math.inf) if line.is_marked else line for line in cold_lines]
        wanted = [
            line
            for line in lines
            if line.is_movable
            and (line.is_marked or not line.is_finished)
            and not listed.issuperset(line.topics)
            and (not self.is_old(line) or (self._hot_days is None and self._priority(line) > bar))
        ]

        def rank(line: IndexLine) -> tuple[bool, float, float, int]:
            idle = -math.inf if line.touched == math.inf else self.idle_days(line)
            return self._priority(line) <= bar, -self._priority(line)[0], idle, len(line.block.text)

        return sorted(wanted, key=rank)

    def _fewest_to_cool(self, lines: list[IndexLine], coming: list[IndexLine], limit: IndexLimit) -> int:
        """How many of the first `lines` must go; all, if even that is not enough."""
        if self._fits([], coming, limit):  # The first line to go costs room, for the link to the cold index.
            return 0
        least = max(0, len(lines) - limit.lines)
        return bisect_left(range(len(lines)), True, least, key=lambda count: self._fits(lines[:count], coming, limit))

    def _fits(self, going: list[IndexLine], coming: list[IndexLine], limit: IndexLimit) -> bool:
        return measure(self._hot_after(going, coming), limit, self._hot.settings.index_size_unit).cut is None

    def _hot_after(self, going: list[IndexLine], coming: list[IndexLine]) -> Document:
        cold = self._cold.document if self._cold else self._hot.document
        document = _exchanged(self._hot.document, going, cold, coming)
        needs_pointer = going and not links_to(self._hot, self._cold_name)
        return with_pointer(document, self._cold_name) if needs_pointer else document

    def _moving(self, going: list[IndexLine], coming: list[IndexLine]) -> Fix | None:
        is_unusable = self._cold is None and self._snapshot.content(self._cold_name) is not None
        if is_unusable or not (going or coming):
            return None
        hot, cold = self._hot.document, self._cold.document if self._cold else Document(b"")
        titled = cold if cold.text.strip() else Document.from_text(_COLD_TITLE)
        cold_edits = edits_between(cold, _exchanged(titled, coming, hot, going))
        hot_edits = edits_between(hot, self._hot_after(going, coming))
        return Fix(edits=hot_edits, others=(FileEdit(self._cold_name, cold_edits, trades_with=self._hot.name),))


def _exchanged(document: Document, leaving: list[IndexLine], other: Document, arriving: list[IndexLine]) -> Document:
    """The index without its `leaving` lines, and with the `arriving` ones of the other index that it does not have."""
    rest = without_lines(document, [line.block for line in leaving])
    present = {wording(entry.text) for entry in lines_of(rest)} if arriving else set()
    blocks = sorted((line.block for line in arriving), key=lambda block: block.start)
    return with_lines(rest, ((index_section(other, b), b.text) for b in blocks if wording(b.text) not in present))
