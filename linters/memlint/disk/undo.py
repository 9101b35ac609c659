"""Take back the last run that wrote."""

import contextlib
import os
from typing import NamedTuple

from memlint.disk import elsewhere, files, journal, rescue, transaction
from memlint.disk.host_lock import host_locks
from memlint.disk.journal import Change, Ledger
from memlint.errors import MemlintError
from memlint.store.archive import Record
from memlint.store.note import OWN_FOLDER, Store
from memlint.store.profiles import DEFAULT_PROFILE
from memlint.store.recognize import NEVER_ENTERED, Locator, marked_profile
from memlint.store.settings import Configs, Settings
from memlint.system.paths import ancestors, shown


class Undone(NamedTuple):
    command: str
    changes: list[Change]  # as made by the undo
    notices: list[str]
    archived: list[tuple[Store, Record]]  # what the undo removed, and no other file has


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


def undo_in(folder: str, ledgers: list[Ledger], preview: bool = False) -> Undone:
    """Take back the last run of these ledgers, or a later one that was started in `folder` and wrote elsewhere."""
    states = journal.DONE, journal.PENDING
    nearby = max((run for ledger in ledgers for state in states for run in journal.runs(ledger, state)), default="")
    if remembered := elsewhere.latest(folder):
        ledger, run = remembered
        if run > nearby:
            return undo([ledger], preview, run)
    return undo(ledgers, preview)


def undo(ledgers: list[Ledger], preview: bool = False, only_run: str | None = None) -> Undone:
    """Take back the last run, or `only_run`. Nothing is touched if any of its files was edited since."""
    stores = {ledger.root: _store_at(ledger.root) for ledger in ledgers if not ledger.trusted}
    ledgers = [
        ledger if ledger.trusted else Ledger.of_store(ledger.root, stores[ledger.root].profile.host_locks)
        for ledger in ledgers
    ]
    with contextlib.ExitStack() as locks:
        settled = []
        for ledger in [] if preview else sorted(ledgers):
            locks.enter_context(ledger.locked())
            settled += transaction.settle(ledger)
        notices = [recovered.notice for recovered in settled]
        if not all(recovered.is_finished for recovered in settled):
            return Undone("", [], notices, [])  # The run to take back was the interrupted one.
        done = (run for ledger in ledgers for run in journal.runs(ledger, journal.DONE))
        latest = max((run for run in done if only_run in (None, run)), default=None)
        if latest is None:
            if notices:
                return Undone("", [], notices, [])
            raise MemlintError("nothing to undo here; for a store elsewhere, name its folder or add `--global`")
        written = [ledger for ledger in ledgers if latest in journal.runs(ledger, journal.DONE)]
        records = [journal.read(ledger, latest, journal.DONE) for ledger in written]
        for ledger, record in [] if preview else zip(written, records, strict=True):
            locks.enter_context(host_locks(ledger, (change.path for change in record.changes)))
        plans = [_way_back(record) for record in records]
        archived: list[tuple[Store, Record]] = []
        for ledger, record, changes in zip(written, records, plans, strict=True):
            saving: list[Change] = []
            if not ledger.trusted:
                store = stores[ledger.root]
                lost = rescue.lost_text(store, record, changes)
                archived += [(store, piece) for piece in lost]
                saving = rescue.archiving(store, lost)
            if not preview:
                transaction.commit(ledger, saving + changes, "memlint undo", journal.new_run(), undoes=latest)
                files.remove(ledger.part("journal", latest + journal.DONE))
        return Undone(records[0].command, [change for plan in plans for change in plan], notices, archived)


def _store_at(root: str) -> Store:
    """The store that a ledger belongs to, as far as that can still be told."""
    try:
        store = Locator(Configs()).around(root)
    except MemlintError:  # A broken config must not stand in the way of an undo.
        store = None
    if store and store.root == root:
        return store
    return Store(root, marked_profile(root) or DEFAULT_PROFILE, Settings())


def _way_back(record: journal.Journal) -> list[Change]:
    """A file that already has its old bytes, as after `git restore`, needs nothing."""
    states = [(change, files.current(change.path)) for change in record.changes]
    if edited := [shown(change.path) for change, now in states if now not in (change.before, change.after)]:
        raise MemlintError(
            f"cannot undo `{record.command}`: {', '.join(edited[:5])} changed since, and that edit would be lost. "
            "Nothing was touched. `memlint recall` can put single entries back."
        )
    return [change.reversed() for change, now in states if now == change.after]
