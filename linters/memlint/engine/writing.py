"""Hand a plan to `disk`, and plan again when someone else wrote first."""

import contextlib
import os
import time
from collections.abc import Callable

from memlint.disk import journal, transaction
from memlint.disk.host_lock import host_lock
from memlint.disk.journal import Change
from memlint.disk.ledger import Ledger
from memlint.engine.plan import Plan
from memlint.store.globs import matches_any
from memlint.store.paths import is_within, name_in, shown
from memlint.store.snapshot import Snapshot
from memlint.store.store import Store

_TRIES_PER_FILE = 4


def obstacle_to_writing(store: Store, name: str) -> str | None:
    path = os.path.realpath(store.path(name))
    if not is_within(path, store.root):
        return "it is a link to a file outside the store"
    if not Ledger.of_store(store.root).may_write(path):
        return "memlint only writes Markdown and text files"
    if os.path.exists(path) and not (os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)):
        return "it is read-only"
    return None


def plan_and_write(
    snapshot: Snapshot, make_plan: Callable[[Snapshot, frozenset[str]], Plan], command: str, run: str
) -> Plan:
    """`make_plan` gets a fresh snapshot for each try, and the names that it must leave alone."""
    root = snapshot.store.root
    ledger, notices = Ledger.of_store(root), []
    if snapshot.store.has_interrupted_run:
        with ledger.locked():
            notices += transaction.recover(ledger)
        snapshot = snapshot.reread()
    conflicts: list[str] = []
    while True:
        busy = frozenset(name for name in conflicts if conflicts.count(name) >= _TRIES_PER_FILE)
        plan = make_plan(snapshot, busy)
        try:
            notices += write_plan(plan, command, run)
        except transaction.Conflict as conflict:
            conflicts.append(name_in(root, conflict.path))
            if conflicts.count(conflicts[-1]) > _TRIES_PER_FILE:
                raise
            time.sleep(0.05)
            snapshot = snapshot.reread()
            continue
        notices += [
            f"{shown(snapshot.store.path(name))}: not fixed: it keeps changing; run again" for name in sorted(busy)
        ]
        return plan._replace(notices=notices + plan.notices)


def write_plan(plan: Plan, command: str, run: str = "") -> list[str]:
    """One transaction. Returns notices. Raises `transaction.Conflict` if a file is not as it was read."""
    store, changes = plan.before.store, plan.changes
    if not changes:
        return []
    ledger = Ledger.of_store(store.root)
    with ledger.locked(), contextlib.ExitStack() as locks:
        notices = transaction.recover(ledger)
        for change in changes:
            if matches_any(tuple(lock.files for lock in store.profile.host_locks), change.name):
                locks.enter_context(host_lock(store.path(change.name)))
        on_disk = [Change(os.path.realpath(store.path(name)), before, after) for name, before, after in changes]
        transaction.commit(ledger, on_disk, command, run or journal.new_run())
    return notices
