"""Write a plan as one transaction that `memlint undo` takes back. Every command that changes a store does so here."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable
from typing import Protocol, TypeVar

from memlint.disk import access, elsewhere, files, journal, transaction
from memlint.disk.host_lock import host_locks
from memlint.disk.journal import Change, Ledger
from memlint.engine import baseline
from memlint.engine.plan import FileChange, Plan
from memlint.store import archive
from memlint.store.note import Store
from memlint.store.snapshot import Snapshot
from memlint.system.paths import name_in, shown

_TRIES_PER_FILE = 4
# Headings, rules and fields stand in many files, so they are no sign that text has moved.
_COMMON_LINE = rb"#|---|[a-z_]+: "


class _HasPlan(Protocol):
    @property
    def plan(self) -> Plan: ...


Planned = TypeVar("Planned", bound=Plan | _HasPlan)


def write(
    snapshot: Snapshot,
    command: str,
    make_plan: Callable[[Snapshot, frozenset[str]], Planned],
    run_id: str = "",
    started_in: str | None = None,
) -> tuple[Planned, list[str]]:
    """Plan and write, again if someone else wrote first. Returns the last result of `make_plan`, and notices.

    `make_plan` gets the store as it is now, and the names of the busy files, which it should leave alone. If it does
    not, and they are still busy, this raises `transaction.Conflict`.

    `command` is what `undo` calls the change. Stores that are written with one `run_id` are undone together. An `undo`
    in the folder `started_in` finds the change, however far away the store is.
    """
    store = snapshot.store
    ledger = Ledger.of_store(store.root, store.profile.host_locks)
    notices: list[str] = []
    conflicts = Counter[str]()
    busy: dict[str, str] = {}  # the cause, by name
    while True:
        if journal.is_unsettled(ledger):
            with ledger.locked():
                notices += transaction.recover(ledger)
        revision = journal.revision(ledger)
        result = make_plan(snapshot.reread(), frozenset(busy))
        plan = result if isinstance(result, Plan) else result.plan
        if not plan.changes:
            break
        try:
            with ledger.locked():
                # After another run's write, even the files that this plan only read may be out of date.
                if revision != journal.revision(ledger):
                    continue
                notices += transaction.recover(ledger)
                run = _commit(ledger, plan, command, run_id)
        except transaction.Conflict as conflict:
            name = name_in(store.root, conflict.path)
            if name in busy:
                raise
            conflicts[name] += 1
            if isinstance(conflict, transaction.InUse):
                busy |= {name_in(store.root, path): "another program has it open" for path in conflict.paths}
            elif conflicts[name] >= _TRIES_PER_FILE:
                busy[name] = "it keeps changing"
            time.sleep(0.05)
            continue
        if started_in:
            elsewhere.remember(started_in, ledger, run)
        break
    left_alone = sorted(busy.keys() - {change.name for change in plan.changes})
    return result, notices + [f"{shown(store.path(name))}: not fixed: {busy[name]}; run again" for name in left_alone]


def _commit(ledger: Ledger, plan: Plan, command: str, run_id: str) -> str:
    """Write the plan while the ledger is locked. Returns the id that the run got."""
    store, changes = plan.before.store, plan.changes
    with host_locks(ledger, (store.path(change.name) for change in changes)):
        sources = _sources(plan, changes)
        on_disk = [_on_disk(store, change, sources[change.name]) for change in changes]
        # A run that started first may write last, and `undo` goes by the ids.
        is_latest = run_id > max(journal.runs(ledger, journal.DONE), default="")
        run = run_id if is_latest else journal.new_run()
        transaction.commit(ledger, on_disk, command, run)
    return run


def _on_disk(store: Store, change: FileChange, sources: set[str]) -> Change:
    """The change, with permissions that let nobody read moved text who could not read it before."""
    path = os.path.realpath(store.path(change.name))
    origins = [os.path.realpath(store.path(name)) for name in sorted(sources)]
    plain, allowed = Change(path, change.before, change.after), access.for_text_of(origins, path)
    if change.before is None and change.is_note:
        times = [os.stat(origin).st_mtime_ns for origin in origins if os.path.exists(origin)]
        plain = plain._replace(modified=max(times, default=None))
    if allowed is None or change.after is None:
        return plain
    if change.before is None:
        return plain._replace(mode=allowed.mode, owner=allowed.owner)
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
        found = {name for line in gained if not re.match(_COMMON_LINE, line) for name in givers.get(line, ())}
        if change.name in baseline.FILES:
            found = _quoted_in_baseline(plan, change.name)
        elif not change.is_note:
            found = archive.notes_in(change.after or b"")
        elif change.before is None and not found:
            found = {name for line in gained for name in givers.get(line, ())} or _archives_of(plan, change.name)
        sources[change.name] = found
    for change in changes:  # A record names the note that its text was merged into first.
        if archive.is_archive(change.name):
            merged = (sources.get(name, set()) for name in sources[change.name])
            sources[change.name] = sources[change.name].union(*merged, deleted)
    return sources


def _quoted_in_baseline(plan: Plan, name: str) -> set[str]:
    earlier = baseline.read_file(plan.after, name)
    return {mark.name for mark in earlier.marks if mark.text and "\0" not in mark.name} if earlier else set()


def _archives_of(plan: Plan, note: str) -> set[str]:
    store = plan.before.store
    names = (name_in(store.root, path) for path in archive.archive_paths(store))
    return {name for name in names if note in archive.notes_in(plan.before.data(name) or b"")}
