"""Statuses that have passed, and notes that call themselves finished."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import cache, cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from memlint.classify import status as cues
from memlint.document.blocks import Block, Kind
from memlint.fixes.fix import FileEdit, Fix
from memlint.rules.rule import MEMORY, WARNING, Problem, Revision, Tier, excerpt, no_other_file, store_rule
from memlint.store.finished import Finished, finished
from memlint.store.note import Note, type_of
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo
from memlint.text.code import Span
from memlint.text.dates import dates_in, names_a_time
from memlint.units import counted

if TYPE_CHECKING:
    from memlint.store.ages import Ages
    from memlint.store.repository import Repositories


class _Status(NamedTuple):
    """It is cached, so it holds no text, which might turn out to be a secret."""

    start: int
    end: int
    head: Span | None  # the heading or lead-in that makes it a status
    day: str  # on which it says that it was written; empty if it does not
    latest: str  # of the dates in it


def _statuses(note: Note) -> list[_Status]:
    document = note.document
    if note.role not in MEMORY or note.is_log or type_of(note) == "feedback":
        return []
    is_focus_file = cues.is_focus_file(note.stem)
    if not (is_focus_file or cues.may_hold_status(document.text)):
        return []
    entries = [entry for entry in document.entries if not note.in_log(entry) and not cues.says_nothing(entry.text)]
    # An agent may wrap the whole file in a fence.
    if is_focus_file and (entries or (document.code_blocks and not document.entries)):
        first = next(block for block in document.blocks if block.kind is not Kind.COMMENT)
        day = cues.dated(document.text[first.start :], document.text, updates_only=True)
        return [_status(note, first, document.blocks[-1], day)]
    found = [
        _status(note, block, block, cues.dated(block.title, document.text))
        for block in document.blocks
        if block.kind is Kind.HEADING and not note.in_log(block) and cues.says_not_landed(block.title)
    ]
    for head, group in groupby(entries, key=_status_head):
        blocks = list(group)
        if head is None:
            found += [_status(note, one, one, _own_day(note, one)) for one in blocks if _states_status(note, one)]
        elif not cues.is_procedure(blocks[0].text):
            day = cues.dated(head.text, document.text) or _own_day(note, blocks[0])
            found.append(_status(note, blocks[0], blocks[-1], day, (head.start, head.end)))
    return found


def _status(note: Note, first: Block, last: Block, day: date | None, head: Span | None = None) -> _Status:
    text = note.document.text
    latest = max(dates_in(text[first.start : last.end], text), default="")
    return _Status(first.start, last.end, head, str(day or ""), str(latest))


def _states_status(note: Note, entry: Block) -> bool:
    lines = note.document.prose[entry.start : entry.end].replace("\x1a", "q").split("\n")
    if any(map(cues.states_status, lines)):
        return True
    # With a date at hand, the reader can tell which day "tomorrow" was.
    around = (note.stem, entry.text, *(heading.title for heading in entry.headings))
    return any(map(cues.counts_from_today, lines)) and not any(map(names_a_time, around))


@store_rule("stale", WARNING, facts=_statuses, excused_by_keep=True, affected=no_other_file, doubtful=True)
def stale_status(snapshot: Snapshot) -> Iterator[Problem]:
    """A status such as "in progress", "next step" or "the demo is tomorrow" is 30 days old.

    The agent resumes work that ended long ago. The age comes from the entry's or heading's date, or else from
    frontmatter, git or mtime; `stale-days` sets the limit. A "Next steps" list or a whole `activeContext.md` is one
    finding. Logs, feedback notes and projects whose history ends by that date are skipped. The finding is doubtful.

    ## Flagged
    ```markdown
    - Status (2024-03-04): the CSV export is in progress.
    ```
    """
    # Quotations and rules ("if a deploy is in progress, wait") are not statuses.
    clock = _Clock(snapshot)
    for name in snapshot.focus:
        rows = snapshot.facts(name, _statuses)
        if rows and (note := snapshot.note(name)):
            for row in rows:
                yield from _if_stale(note, _Status(*row), clock)


def _if_stale(note: Note, status: _Status, clock: "_Clock") -> Iterator[Problem]:
    document, (start, end) = note.document, status[:2]
    day = date.fromisoformat(status.day) if status.day else clock.written(note, document.text[start:end])
    # A later date in it is a sign of life, or a deadline that is still ahead.
    latest = date.fromisoformat(max(str(day), status.latest))
    if (note.today - latest).days < note.settings.stale_days or clock.stood_still_since(note.name, day):
        return
    if cues.is_focus_file(note.stem):
        what, key = "the current focus", ""
    elif status.head:
        what, key = f"the status under `{excerpt(document, *status.head, 40)}`", document.text[slice(*status.head)]
    else:
        what, key = f"the status `{excerpt(document, start, end)}`", None
    age = counted((note.today - day).days, "day", "days")
    message = f"{what} is dated {day}, {age} ago" if status.day else f"{what} has not been touched for {age}"
    remedy = "Say what is true now, or take it out with `memlint archive`."
    yield Problem(start, end, message, remedy, name=note.name, key=key)


def _status_head(entry: Block) -> Block | None:
    """The heading or lead-in, such as "Next steps", that makes an entry a status."""
    heads = (entry.heading, entry.lead_in, entry if entry.introduces else None)
    return next((head for head in heads if head and cues.heads_status(head.text)), None)


def _own_day(note: Note, entry: Block) -> date | None:
    """The day on which the entry, or else its heading, says that it was written."""
    if day := cues.dated(entry.text, note.document.text):
        return day
    return cues.dated(entry.heading.title, note.document.text) if entry.heading else None


class _Clock:
    """Asks git only when a status needs it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._last_commit = cache(self._read_last_commit)

    def written(self, note: Note, text: str) -> date:
        from memlint.store.ages import day_written

        day = self._day(self._ages.touched(note.name))
        committed = self._snapshot.committed.get(note.name)
        # An agent often adds a line and leaves the frontmatter's date as it was.
        is_new = committed is not None and text.partition("\n")[0].encode() not in committed
        return max(day, day_written(note)) if is_new else day

    def stood_still_since(self, name: str, day: date) -> bool:
        """Where the note's project is not known, the store's own history stands in for it."""
        root = self._repositories.of(name) or self._snapshot.repo
        last = self._last_commit(root) if root else None
        return last is not None and last <= day

    @cached_property
    def _repositories(self) -> "Repositories":
        from memlint.store.repository import Repositories

        return Repositories(self._snapshot.store)

    @cached_property
    def _ages(self) -> "Ages":
        from memlint.store.ages import Ages

        return Ages(self._snapshot)

    def _read_last_commit(self, root: str) -> date | None:
        """None without a history: a single commit may be an import or a shallow clone."""
        repo = Repo(root, check=False)
        moment = repo.last_commit_time(".") if repo.commit("HEAD~1") else None
        return None if moment is None else self._day(moment)

    def _day(self, moment: float) -> date:
        from memlint.store.ages import days_since

        today = self._snapshot.today
        return today - timedelta(min(max(0, days_since(moment, today)), today.toordinal() - 1))


def _all_if_an_index_changed(revision: Revision) -> list[str]:
    """A finished note is not reported while only the cold index lists it."""
    store = revision.now.store
    is_relisted = any(store.role(name) in (Role.INDEX, Role.COLD_INDEX) for name in revision.changed)
    has_cold = (cold := store.profile.cold_index) and (revision.earlier.exists(cold) or revision.now.exists(cold))
    return revision.now.focus if is_relisted and has_cold else []


@store_rule(
    "stale",
    WARNING,
    Tier.COMPACT,
    facts=finished,
    affected=_all_if_an_index_changed,
    excused_by_keep=True,
    doubtful=True,
)
def finished_note(snapshot: Snapshot) -> Iterator[Problem]:
    """A note's title or description says that it is done, superseded or obsolete.

    The fix moves its line to the cold index, if the store has one; otherwise the finding is doubtful. `memlint archive`
    takes out the whole note. Logs and pinned notes are skipped. A user or feedback note can be superseded, but never
    done.

    ## Flagged
    ```markdown
    # CSV importer plan (superseded)
    ```
    """
    # The word must be said of the note itself, unlike in "deprecated APIs" or "phase 1 done, phase 2 next".
    found = {name: Finished(*row) for name in snapshot.focus if (row := snapshot.facts(name, finished))}
    cold, fixes = _cooling(snapshot, set(found)) if found else (set(), {})
    for name, said in found.items():
        if name not in cold:
            remedy = "Move what still holds to another note, and take this one out with `memlint archive`."
            if name in fixes:
                remedy = "Run `memlint compact` to move it to the cold index, or take it out with `memlint archive`."
            message = f"the note's {said.place} says `{said.word}`"
            fix = fixes.get(name)
            yield Problem(said.start, said.end, message, remedy, fix, name, key="", doubtful=fix is None)


def _cooling(snapshot: Snapshot, names: set[str]) -> tuple[set[str], dict[str, Callable[[], Fix | None]]]:
    """Those of the notes that are cold already, and the one fix that moves the others there, by name."""
    cold_name = snapshot.store.profile.cold_index
    if cold_name is None or snapshot.store.loose:
        return set(), {}
    from memlint.fixes.cold_index import IndexMover
    from memlint.store.index_file import limit_of, linked_notes

    def listed(index: Note | None) -> set[str]:
        return {name for linked in linked_notes(snapshot, index).values() for name in linked} if index else set()

    hot = next(filter(None, map(snapshot.note, snapshot.with_role(Role.INDEX))), None)
    cold = listed(snapshot.note(cold_name)) - listed(hot)
    if hot is None or (limit := limit_of(snapshot.store, hot.name)) is None or hot.is_read_only:
        return cold, {}
    mover = IndexMover(snapshot, hot, cold_name, limit)
    lines = [line for line in mover.undated_movable if line.is_finished and names.issuperset(line.topics)]

    @cache
    def move() -> Fix | None:
        fix = mover.cool(lines)
        return fix and Fix(others=(FileEdit(hot.name, fix.edits), *fix.others))

    return cold, {name: move for line in lines for name in line.topics}
