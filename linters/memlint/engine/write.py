"""Write a plan as one transaction that `memlint undo` takes back. Every command that changes a store does so here:

writer = Writer(snapshot, "memlint COMMAND")
while True:
    plan = plan_from(writer.read(), ...)
    if writer.write(plan):
        break
"""

import os
import re
import time
from collections import Counter

from memlint.disk import access, files, journal, transaction
from memlint.disk.host_lock import host_locks
from memlint.disk.journal import Change, Ledger
from memlint.engine import baseline
from memlint.engine.options import BASELINE
from memlint.engine.plan import FileChange, Plan
from memlint.store import archive
from memlint.store.note import Store
from memlint.store.snapshot import Snapshot
from memlint.system.paths import children, name_in

_TRIES_PER_FILE = 4
# Headings, rules and fields stand in many files, so they are no sign that text has moved.
_COMMON_LINE = re.compile(rb"#|---|[a-z_]+: ")


class Writer:
    """Writes one plan to one store, and says when it must be made again because someone else wrote first."""

    def __init__(self, snapshot: Snapshot, command: str, run_id: str = "") -> None:
        """`command` is what `undo` calls the change. Stores that are written with one `run_id` are undone together."""
        self.notices: list[str] = []
        self._snapshot = snapshot
        self._command = command
        self._run_id = run_id
        self._ledger = Ledger.of_store(snapshot.store.root, snapshot.store.profile.host_locks)
        self._revision: object = None
        self._conflicts = Counter[str]()

    @property
    def busy(self) -> frozenset[str]:
        """The files that keep changing. The next plan should leave them alone."""
        return frozenset(name for name, count in self._conflicts.items() if count >= _TRIES_PER_FILE)

    def read(self) -> Snapshot:
        """The store as it is now, to plan from. Waits for a run that is writing, and recovers an interrupted one."""
        if journal.is_unsettled(self._ledger):
            with self._ledger.locked():
                self.notices += transaction.recover(self._ledger)
        self._revision = journal.revision(self._ledger)
        return self._snapshot.reread()

    def write(self, plan: Plan) -> bool:
        """False if the store has changed since `read`, and nothing was written: read and plan again.

        Raises `transaction.Conflict` if the plan touches a `busy` file, and that has changed again.
        """
        try:
            return self._commit(plan)
        except transaction.Conflict as conflict:
            name = name_in(self._snapshot.store.root, conflict.path)
            if name in self.busy:
                raise
            self._conflicts[name] += 1
            time.sleep(0.05)
            return False

    def _commit(self, plan: Plan) -> bool:
        store, changes, ledger = plan.before.store, plan.changes, self._ledger
        if not changes:
            return True
        with ledger.locked():
            # After another run's write, even the files that this plan only read may be out of date.
            if self._revision != journal.revision(ledger):
                return False
            self.notices += transaction.recover(ledger)
            with host_locks(ledger, (store.path(change.name) for change in changes)):
                sources = _sources(plan, changes)
                on_disk = [_on_disk(store, change, sources[change.name]) for change in changes]
                # A run that started first may write last, and `undo` goes by the ids.
                is_latest = self._run_id > max(journal.runs(ledger, journal.DONE), default="")
                transaction.commit(ledger, on_disk, self._command, self._run_id if is_latest else journal.new_run())
        return True


def _on_disk(store: Store, change: FileChange, sources: set[str]) -> Change:
    """The change, with permissions that let nobody read moved text who could not read it before."""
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
    earlier = baseline.read(plan.after)
    return {mark.name for mark in earlier.marks if mark.text and "\0" not in mark.name} if earlier else set()


def _archives_of(plan: Plan, note: str) -> set[str]:
    names = (f"{archive.FOLDER}/{entry.name}" for entry in children(plan.before.store.path(archive.FOLDER)))
    return {name for name in names if note in archive.notes_in(plan.before.data(name) or b"")}
