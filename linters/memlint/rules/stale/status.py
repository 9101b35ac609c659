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
from memlint.store.finished import finished
from memlint.store.note import Note, type_of
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo
from memlint.text.dates import dates_in
from memlint.units import counted

if TYPE_CHECKING:
    from memlint.store.ages import Ages
    from memlint.store.repository import Repositories


class _Status(NamedTuple):
    first: Block
    last: Block
    what: str  # for the message
    day: date | None  # on which it says that it was written
    key: str | None = None


def _has_status(note: Note) -> bool:
    if note.role not in MEMORY or note.is_log or type_of(note) == "feedback":
        return False
    return (cues.is_focus_file(note.stem) or cues.may_hold_status(note.document.text)) and any(_statuses(note))


def _is_finished(note: Note) -> bool:
    return finished(note) is not None


@store_rule("stale", WARNING, facts=_has_status, excused_by_keep=True, affected=no_other_file, doubtful=True)
def stale_status(snapshot: Snapshot) -> Iterator[Problem]:
    """A status such as "in progress" or "next step" is 30 days old.

    The agent resumes work that ended long ago. The age comes from the entry's or heading's date, or else from
    frontmatter, git or mtime; `stale-days` sets the limit. A "Next steps" list or a whole `activeContext.md` is one
    finding. Logs, feedback notes and projects whose history ends by that date are skipped.

    ## Flagged
    ```markdown
    - Status (2024-03-04): the CSV export is in progress.
    ```
    """
    # Quotations and rules ("if a deploy is in progress, wait") are not statuses.
    clock, stale_days = _Clock(snapshot), snapshot.store.settings.stale_days
    for name in snapshot.focus:
        if not (snapshot.facts(name, _has_status) and (note := snapshot.note(name))):
            continue
        for status in _statuses(note):
            start, end = status.first.start, status.last.end
            text = note.document.text[start:end]
            day = status.day or clock.written(note, text)
            # A later date in it is a sign of life, or a deadline that is still ahead.
            latest = max([day, *dates_in(text, note.document.text)])
            if (snapshot.today - latest).days >= stale_days and not clock.stood_still_since(name, day):
                age = counted((snapshot.today - day).days, "day", "days")
                message = f"{status.what} is dated {day}, {age} ago"
                if status.day is None:
                    message = f"{status.what} has not been touched for {age}"
                remedy = "Say what is true now, or take it out with `memlint archive`."
                yield Problem(start, end, message, remedy, name=name, key=status.key)


def _statuses(note: Note) -> Iterator[_Status]:
    document = note.document
    entries = [entry for entry in document.entries if not note.in_log(entry) and not cues.says_nothing(entry.text)]
    if entries and cues.is_focus_file(note.stem):
        first = next(block for block in document.blocks if block.kind is not Kind.COMMENT)
        day = cues.dated(document.text[first.start :], document.text, updates_only=True)
        yield _Status(first, document.blocks[-1], "the current focus", day, key="")
        return
    for head, group in groupby(entries, key=_status_head):
        blocks = list(group)
        if head and cues.is_procedure(blocks[0].text):
            continue
        if head:
            what = f"the status under `{excerpt(document, head.start, head.end, 40)}`"
            yield _Status(
                blocks[0],
                blocks[-1],
                what,
                cues.dated(head.text, document.text) or _own_day(note, blocks[0]),
                head.text,
            )
            continue
        for entry in blocks:
            lines = document.prose[entry.start : entry.end].split("\n")
            if any(map(cues.states_status, (line.replace("\x1a", "q") for line in lines))):
                yield _Status(
                    entry, entry, f"the status `{excerpt(document, entry.start, entry.end)}`", _own_day(note, entry)
                )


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
    facts=_is_finished,
    affected=_all_if_an_index_changed,
    excused_by_keep=True,
    doubtful=True,
)
def finished_note(snapshot: Snapshot) -> Iterator[Problem]:
    """A note's title or description says that it is done, superseded or obsolete.

    The fix moves its line to the cold index, if the store has one; `memlint archive` takes out the whole note. Logs and
    pinned notes are skipped. A user or feedback note can be superseded, but never done.

    ## Flagged
    ```markdown
    # CSV importer plan (superseded)
    ```
    """
    # The word must be said of the note itself, unlike in "deprecated APIs" or "phase 1 done, phase 2 next".
    names = (name for name in snapshot.focus if snapshot.facts(name, _is_finished))
    found = {note.name: said for note in map(snapshot.note, names) if note and (said := finished(note))}
    cold, fixes = _cooling(snapshot, set(found)) if found else (set(), {})
    for name, said in found.items():
        if name not in cold:
            remedy = "Move what still holds to another note, and take this one out with `memlint archive`."
            if name in fixes:
                remedy = "Run `memlint compact` to move it to the cold index, or take it out with `memlint archive`."
            message = f"the note's {said.place} says `{said.word}`"
            yield Problem(said.start, said.end, message, remedy, fixes.get(name), name, key="")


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
