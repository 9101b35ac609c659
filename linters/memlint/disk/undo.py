"""Take back the last run that wrote."""

import contextlib
import os
from typing import NamedTuple

from memlint.disk import files, journal, transaction
from memlint.disk.host_lock import host_locks
from memlint.disk.journal import Change, Ledger
from memlint.errors import MemlintError
from memlint.store.note import OWN_FOLDER
from memlint.store.recognize import NEVER_ENTERED, Locator, marked_profile
from memlint.store.settings import Configs
from memlint.system.paths import ancestors, shown


class Undone(NamedTuple):
    command: str
    changes: list[Change]  # as made by the undo
    notices: list[str]


def ledgers_near(folder: str) -> list[Ledger]:
    """Those of the stores and projects under a folder, and above it as far as the top of its repository."""
    roots = []
    for above in ancestors(folder):
        roots.append(above)
        if os.path.exists(os.path.join(above, ".git")):
            break
    for parent, folders, _ in os.walk(folder):
        if parent != folder and not {OWN_FOLDER, ".git", ".opencode"}.isdisjoint(folders):
            roots.append(parent)
        folders[:] = sorted(set(folders) - NEVER_ENTERED)
    return ledgers_at(roots)


def ledgers_at(roots: list[str]) -> list[Ledger]:
    """Those of these very folders, where a run has written."""
    ledgers = (ledger for root in roots for ledger in (Ledger.of_store(root), Ledger.of_user(root)))
    return [ledger for ledger in ledgers if os.path.isdir(os.path.join(ledger.folder, "journal"))]


def undo(ledgers: list[Ledger], preview: bool = False) -> Undone:
    """Nothing is touched if any of the run's files was edited since."""
    ledgers = [ledger if ledger.trusted else _with_host_locks(ledger) for ledger in ledgers]
    with contextlib.ExitStack() as locks:
        settled = []
        for ledger in [] if preview else sorted(ledgers):
            locks.enter_context(ledger.locked())
            settled += transaction.settle(ledger)
        notices = [recovered.notice for recovered in settled]
        if not all(recovered.is_finished for recovered in settled):
            return Undone("", [], notices)  # The run to take back was the interrupted one.
        latest = max((run for ledger in ledgers for run in journal.runs(ledger, journal.DONE)), default=None)
        if latest is None:
            if notices:
                return Undone("", [], notices)
            raise MemlintError("nothing to undo: no run of memlint is left to take back here")
        written = [ledger for ledger in ledgers if latest in journal.runs(ledger, journal.DONE)]
        records = [journal.read(ledger, latest, journal.DONE) for ledger in written]
        for ledger, record in [] if preview else zip(written, records, strict=True):
            locks.enter_context(host_locks(ledger, (change.path for change in record.changes)))
        plans = [_way_back(record) for record in records]
        for ledger, changes in [] if preview else zip(written, plans, strict=True):
            transaction.commit(ledger, changes, "memlint undo", journal.new_run(), undoes=latest)
            files.remove(ledger.part("journal", latest + journal.DONE))
        return Undone(records[0].command, [change for plan in plans for change in plan], notices)


def _with_host_locks(ledger: Ledger) -> Ledger:
    try:
        store = Locator(Configs()).around(ledger.root)
        profile = store.profile if store and store.root == ledger.root else None
    except MemlintError:  # A broken config must not stand in the way of an undo.
        profile = marked_profile(ledger.root)
    return ledger._replace(host_locks=profile.host_locks) if profile else ledger


def _way_back(record: journal.Journal) -> list[Change]:
    """A file that already has its old bytes, as after `git restore`, needs nothing."""
    states = [(change, files.current(change.path)) for change in record.changes]
    if edited := [shown(change.path) for change, now in states if now not in (change.before, change.after)]:
        raise MemlintError(
            f"cannot undo `{record.command}`: {', '.join(edited[:5])} changed since, and that edit would be lost. "
            "Nothing was touched. `memlint recall` can put single entries back."
        )
    return [change.reversed() for change, now in states if now == change.after]
