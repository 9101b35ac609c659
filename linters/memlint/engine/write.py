"""Hand a plan to `disk`, and plan again when someone else wrote first."""

import os
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from memlint.disk import access, files, journal, transaction
from memlint.disk.host_lock import host_locks
from memlint.disk.journal import Change, Ledger
from memlint.engine.options import BASELINE
from memlint.engine.plan import FileChange, Plan
from memlint.store import archive
from memlint.store.note import Store
from memlint.store.snapshot import Snapshot
from memlint.system.paths import children, name_in, shown

_TRIES_PER_FILE = 4
# One file may gain a heading, rule or field and another lose it by chance.
_COMMON_LINE = re.compile(rb"#|---|[a-z_]+: ")


class Start(NamedTuple):
    """What a plan is made from."""

    snapshot: Snapshot
    revision: object
    notices: list[str]


class Overtaken(transaction.Conflict):
    """Another run wrote while this one was planning, so the plan may rest on files that it does not change."""


def start(snapshot: Snapshot) -> Start:
    """Wait for a run that is writing, settle one that was cut short, and read the store afresh."""
    ledger, notices = _ledger(snapshot.store), []
    if journal.is_unsettled(ledger):
        with ledger.locked():
            notices = transaction.recover(ledger)
    revision = journal.revision(ledger)
    return Start(snapshot.reread(), revision, notices)


def plan_and_write(
    snapshot: Snapshot, make_plan: Callable[[Snapshot, frozenset[str]], Plan], command: str, run: str
) -> Plan:
    """`make_plan` gets a fresh snapshot for each try, and the names that it must leave alone."""
    root = snapshot.store.root
    notices: list[str] = []
    conflicts: list[str] = []
    while True:
        snapshot, revision, settled = start(snapshot)
        notices += settled
        busy = frozenset(name for name in conflicts if conflicts.count(name) >= _TRIES_PER_FILE)
        plan = make_plan(snapshot, busy)
        try:
            notices += write_plan(plan, command, run, revision)
        except Overtaken:
            continue
        except transaction.Conflict as conflict:
            conflicts.append(name_in(root, conflict.path))
            if conflicts.count(conflicts[-1]) > _TRIES_PER_FILE:
                raise
            time.sleep(0.05)
            continue
        notices += [
            f"{shown(snapshot.store.path(name))}: not fixed: it keeps changing; run again" for name in sorted(busy)
        ]
        return plan._replace(notices=notices + plan.notices)


def write_plan(plan: Plan, command: str, run: str = "", revision: object = None) -> list[str]:
    """One transaction. Returns notices.

    Raises `transaction.Conflict` if a file is not as it was read, or another run has written since `revision`.
    """
    store, changes = plan.before.store, plan.changes
    if not changes:
        return []
    ledger = _ledger(store)
    with ledger.locked():
        if revision is not None and revision != journal.revision(ledger):
            raise Overtaken(store.root)
        notices = transaction.recover(ledger)
        with host_locks(ledger, (store.path(change.name) for change in changes)):
            sources = _sources(plan, changes)
            on_disk = [_on_disk(store, change, sources[change.name]) for change in changes]
            # A run that started first may write last, and `undo` goes by the ids.
            is_latest = run > max(journal.runs(ledger, journal.DONE), default="")
            transaction.commit(ledger, on_disk, command, run if is_latest else journal.new_run())
    return notices


def _ledger(store: Store) -> Ledger:
    return Ledger.of_store(store.root, store.profile.host_locks)


def _on_disk(store: Store, change: FileChange, sources: set[str]) -> Change:
    """Text that moves to another file gains no readers by it."""
    path = os.path.realpath(store.path(change.name))
    origins = [os.path.realpath(store.path(name)) for name in sorted(sources)]
    plain, allowed = Change(path, change.before, change.after), access.for_text_of(origins, path)
    if allowed is None or change.after is None:
        return plain
    if change.before is None:
        times = [os.stat(origin).st_mtime_ns for origin in origins if os.path.exists(origin)]
        modified = max(times, default=None) if change.is_note else None
        return plain._replace(mode=allowed.mode, owner=allowed.owner, modified=modified)
    mode = os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0
    shut_out = sum(bits for bits in (0o070, 0o007) if mode & bits & 0o044 & ~allowed.mode)
    return plain._replace(mode=mode & ~shut_out) if shut_out else plain


def _sources(plan: Plan, changes: list[FileChange]) -> dict[str, set[str]]:
    """For each changed file, the names of the files whose text it takes in."""
    givers: dict[bytes, set[str]] = {}
    for change in changes:
        for line in files.lines(change.before) - files.lines(change.after):
            givers.setdefault(line, set()).add(change.name)
    deleted = {change.name for change in changes if change.after is None}
    sources = {}
    for change in changes:
        gained = files.lines(change.after) - files.lines(change.before)
        found = {name for line in gained if not _COMMON_LINE.match(line) for name in givers.get(line, ())}
        if change.name == BASELINE:
            found = _quoted_in_baseline(plan)
        elif not change.is_note:
            found = archive.notes_in(change.after or b"")
        elif change.before is None and not found:
            found = {name for line in gained for name in givers.get(line, ())} or _archives_of(plan, change.name)
        sources[change.name] = found
    for change in changes:  # A record names the note that its text was merged into first.
        if change.name.startswith(archive.FOLDER):
            merged = (sources.get(name, set()) for name in sources[change.name])
            sources[change.name] = sources[change.name].union(*merged, deleted)
    return sources


def _quoted_in_baseline(plan: Plan) -> set[str]:
    from memlint.engine.baseline import read

    known = read(plan.after)
    return {mark.name for mark in known.marks if mark.text and "\0" not in mark.name} if known else set()


def _archives_of(plan: Plan, note: str) -> set[str]:
    names = (f"{archive.FOLDER}/{entry.name}" for entry in children(plan.before.store.path(archive.FOLDER)))
    return {name for name in names if note in archive.notes_in(plan.before.data(name) or b"")}
