"""Have the safety net remember a store whenever an agent's hook runs, and tell the agent what is missing."""

import contextlib
import os
import time
from collections.abc import Mapping
from datetime import date

from memlint.disk import files, net
from memlint.engine.options import Options
from memlint.engine.stores import wiped_stores
from memlint.errors import MemlintError
from memlint.report.terminal import clipped, printable, safe
from memlint.rules.catalog import RULES
from memlint.store import moved
from memlint.store.discover import Target
from memlint.store.note import Store
from memlint.store.profiles import Role
from memlint.store.project import ProjectStore, WorkingFolder
from memlint.store.recognize import Locator
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions
from memlint.system.git import Repo

_RULE = "lost-content"
_MERGE_SECONDS = 600
_NAMES_SHOWN = 5
_NAME_WIDTH = 80


def remember(snapshot: Snapshot, replaced: Mapping[str, bytes] = {}) -> None:
    """Does nothing for a store that git keeps. A full or read-only disk must not fail the hook."""
    store = snapshot.store
    with contextlib.suppress(OSError, MemlintError):
        net.expire(store.root)
        if snapshot.repo and Repo(snapshot.repo, check=False).entries(store.root):
            net.forget(store.root)
        elif not Suppressions(store.settings).silences(RULES[_RULE]):
            net.remember(snapshot, replaced)


def before_write(store: Store, locator: Locator) -> None:
    remember(_whole(store, locator))


def overdue_news(store: Store, locator: Locator) -> str:
    """For a host with no start hook. The delay lets the agent finish a merge first."""
    return _news_of([_whole(store, locator)], _MERGE_SECONDS)


def _whole(store: Store, locator: Locator) -> Snapshot:
    return Snapshot.of(Target(store, ("",)), locator, date.today())


def at_start(place: WorkingFolder, sources: list[ProjectStore], options: Options) -> list[str]:
    """Remember the project and its stores. Returns a line on what has vanished, and one on each stranded store."""
    snapshots = [source.snapshot for source in sources]
    snapshots += wiped_stores(place, snapshots, options)
    for snapshot in snapshots:
        remember(snapshot)
    lines = [_news_of(snapshots)]
    with contextlib.suppress(OSError, MemlintError):
        is_new = _note_project(place, snapshots)
        if is_new or not any(source.is_own for source in sources):
            lines += [f"memlint: {fault}. Tell the user. {remedy}" for fault, remedy in moved.stranded_memory(place)]
    return [safe(printable(line)) for line in lines if line]


def _news_of(snapshots: list[Snapshot], seconds: int = 0) -> str:
    """One line that names, once, the notes that were lost at least so many seconds ago."""
    names: list[str] = []
    for snapshot in snapshots:
        with contextlib.suppress(OSError, MemlintError):
            names += _untold_losses(snapshot, time.time_ns() - seconds * 10**9)
    if not names:
        return ""
    listed = ", ".join(clipped(name, _NAME_WIDTH) for name in names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        listed += f" and {len(names) - _NAMES_SHOWN} more"
    advice = "If that was not meant, `memlint recall --global` lists the text, and `--restore ID` brings it back."
    return safe(printable(f"memlint: deleted or overwritten in memory: {listed}. {advice}"))


def _untold_losses(snapshot: Snapshot, until: int) -> list[str]:
    store = snapshot.store
    runs = [run for run in net.read(store.root, net.GONE) if run.written <= until]
    if not runs:
        return []
    from memlint.rules.integrity.vanished import losses_in

    lost = {missing.old.name for missing in losses_in(snapshot, runs)}

    def state_of(version: net.Version) -> str | None:
        """A deleted note stays even if it seems merged, and an index for the lines that lead to notes."""
        if version.name in lost:
            return net.TOLD
        is_index = store.role(version.name) in (Role.INDEX, Role.COLD_INDEX)
        return net.KEPT if is_index or snapshot.content(version.name) is None else None

    if not net.settle(store.root, runs, state_of):
        return []
    rule = RULES[_RULE]
    return [name for name in sorted(lost) if not Suppressions(store.settings, store.path(name), name).silences(rule)]


def _note_project(place: WorkingFolder, snapshots: list[Snapshot]) -> bool:
    """Returns whether the record was out of date. It asks git, so it is renewed only once a day."""
    path, stores = moved.record_path(place), {one.store.root: one.store.profile.name for one in snapshots}
    known = moved.read_record(path)
    is_same = known and (known.stores, known.inode) == (stores, os.stat(place.host_key).st_ino)
    if known and is_same and known.commit and time.time_ns() - os.stat(path).st_mtime_ns < net.DAY:
        return False
    files.make_folders(os.path.dirname(path), 0o700)
    files.replace(path, moved.describe(place, stores).to_bytes(), mode=0o600, durable=False)
    return True
