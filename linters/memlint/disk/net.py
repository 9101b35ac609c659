"""The safety net: private copies of a store that git does not keep.

It is a ledger in the user's state folder, whose journals each hold the bytes of some files. `RUN.seen` is the store as
the last hook saw it. `RUN.gone` has the versions that a hook found deleted or cut. At the next start the losses
among them go to `RUN.told`, and what else `recall` may need to `RUN.kept`. A file's own time says when it expires.
"""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from memlint.disk import files, journal
from memlint.disk.journal import Change, Journal, Ledger
from memlint.document.known_secrets import remember_secrets, telling_values
from memlint.document.secrets import credentials_in_bytes, redact
from memlint.document.source import decode
from memlint.errors import MemlintError, Unreadable
from memlint.store.profiles import Role
from memlint.store.secrets import holds_known_secret
from memlint.store.snapshot import Snapshot
from memlint.system.paths import children, is_within, name_in, net_folder, path_in

SEEN, GONE, TOLD, KEPT = ".seen", ".gone", ".told", ".kept"
DAY = 24 * 3600 * 10**9  # Times are in nanoseconds.
_EXPIRY_DAYS = 30
MOST_BYTES = 16 * 1024 * 1024  # for the store's copy, and as much again for what is gone
_MOST_RUNS = 200


class Version(NamedTuple):
    name: str
    data: bytes
    first_seen: int


class Run(NamedTuple):
    id: str  # when it got its state
    state: str
    written: int
    versions: list[Version]


def read(root: str, *states: str) -> list[Run]:
    """The store's runs in these states, newest first. An expired or damaged one counts as absent."""
    ledger, found = _ledger(root), []
    for state in states:
        for run in journal.runs(ledger, state):
            with contextlib.suppress(OSError, MemlintError):
                written = os.stat(_path(root, run, state)).st_mtime_ns
                if not _is_expired(written):
                    changes = [c for c in journal.read(ledger, run, state).changes if is_within(c.path, root)]
                    versions = [Version(name_in(root, c.path), c.after or b"", c.modified or 0) for c in changes]
                    found.append(Run(run, state, written, versions))
    return sorted(found, key=lambda run: (run.written, run.state == SEEN, run.id), reverse=True)


def remember(snapshot: Snapshot, replaced: Mapping[str, bytes] = {}) -> None:
    """Copy the store, and keep each version that has lost a line. `replaced` has what a write has just overwritten."""
    root = snapshot.store.root
    last = read(root, SEEN)[:1]
    is_fresh = last and time.time_ns() - last[0].written < DAY
    if is_fresh and not replaced and _versions_now(snapshot, last[0].versions) == last[0].versions:
        return
    files.make_folders(os.path.dirname(net_folder(root)), 0o700)
    with _ledger(root).locked():
        # Another session may have got here first.
        snapshot, last = snapshot.reread(), read(root, SEEN)[:1]
        earlier = last[0].versions if last else []
        current = _versions_now(snapshot, earlier)
        now = {version.name: version.data for version in current}
        first_seen = {version.name: version.first_seen for version in earlier}
        earlier += [Version(name, data, first_seen.get(name, 0)) for name, data in replaced.items()]
        cut = [old for old in earlier if old.data != now.get(old.name)]
        cut = [old for old in cut if files.lines(old.data) - files.lines(snapshot.data(old.name))]
        hidden = dict.fromkeys(version._replace(data=_without_secrets(version.data)) for version in cut)
        if gone := [old for old in hidden if old.data and old.data != now.get(old.name)]:
            _write(root, Run(journal.new_run(), GONE, time.time_ns(), gone))
        if current:
            _write(root, Run(journal.new_run(), SEEN, time.time_ns(), current))
        for run in last:
            files.remove(_path(root, run.id, SEEN))
        if any(holds_known_secret(snapshot.data(name) or b"") for name in now):
            _hide_known_secrets(root)
        _keep_to_the_cap(root)


def settle(root: str, runs: list[Run], state_of: Callable[[Version], str | None]) -> bool:
    """Give each version its lasting state, or drop it. False if another session has just done so."""
    with _ledger(root).locked():
        if not all(os.path.exists(_path(root, run.id, GONE)) for run in runs):
            return False
        for run in reversed(runs):
            for state in (TOLD, KEPT):
                if versions := [version for version in run.versions if state_of(version) == state]:
                    _write(root, Run(journal.new_run(), state, run.written, versions))
            files.remove(_path(root, run.id, GONE))
    return True


def expire(root: str) -> None:
    """Delete the expired copies of this store, and of every other."""
    for folder in children(os.path.dirname(net_folder(root))):
        for entry in children(os.path.join(folder.path, "journal")):
            with contextlib.suppress(OSError):
                if _is_expired(entry.stat().st_mtime_ns):
                    files.remove(entry.path)


def forget(root: str) -> None:
    """Drop the store's copy. What has vanished from it stays until it expires."""
    for run in journal.runs(_ledger(root), SEEN):
        files.remove(_path(root, run, SEEN))


def _is_expired(written: int) -> bool:
    return time.time_ns() - written > _EXPIRY_DAYS * DAY


def _versions_now(snapshot: Snapshot, earlier: list[Version]) -> list[Version]:
    """The notes without their secrets, smallest first, as far as the cap allows."""
    known = {version.name: version for version in earlier}
    contents = {name: snapshot.data(name) or b"" for name in snapshot.names}
    # A note with a secret always differs from its copy, so this finds all the store's secrets.
    changed = {name for name, data in contents.items() if name not in known or known[name].data != data}
    remember_secrets(telling_values(leak.value for name in changed for leak in credentials_in_bytes(contents[name])))
    versions, room, moment = [], MOST_BYTES, time.time_ns()
    for name, data in sorted(contents.items(), key=lambda item: (len(item[1]), item[0])):
        is_memory = snapshot.store.role(name) not in (Role.STATE, Role.OTHER, Role.COPY)
        if not is_memory or len(data) > room or snapshot.is_excluded(name):
            continue
        if name in changed or holds_known_secret(data):
            data = _without_secrets(data)
        if name in known and known[name].data == data:
            versions.append(known[name])
        elif data:
            versions.append(Version(name, data, moment))
        room -= len(data)
    return versions


def _without_secrets(data: bytes) -> bytes:
    """Empty if the bytes are not text, since a secret in them could not be hidden."""
    try:
        source = decode(data)
    except Unreadable:
        return b""
    hidden = redact(source.text)
    return data if hidden == source.text else source.mark + source.encode(hidden)


def _hide_known_secrets(root: str) -> None:
    """A value may have been copied before its label gave it away."""
    for run in read(root, GONE, TOLD, KEPT):
        if any(holds_known_secret(version.data) for version in run.versions):
            hidden = [version._replace(data=_without_secrets(version.data)) for version in run.versions]
            _write(root, run._replace(versions=hidden))


def _keep_to_the_cap(root: str) -> None:
    """Of too many runs, the least important and smallest go. Of too many bytes, the oldest."""
    paths = list(_newest_first(root))
    for path in sorted(paths, key=lambda path: (not path.endswith(KEPT), path.endswith(TOLD), os.path.getsize(path)))[
        :-_MOST_RUNS
    ]:
        files.remove(path)
    total = 0
    for age, path in enumerate(_newest_first(root)):
        total += os.path.getsize(path)
        if age and total > MOST_BYTES:
            files.remove(path)


def _newest_first(root: str) -> Iterator[str]:
    runs = [(run, state) for state in (GONE, TOLD, KEPT) for run in journal.runs(_ledger(root), state)]
    return (_path(root, run, state) for run, state in sorted(runs, reverse=True))


def _write(root: str, run: Run) -> None:
    changes = [Change(path_in(root, name), None, data, modified=moment) for name, data, moment in run.versions]
    journal.write(_ledger(root), Journal(run.id, "safety net", changes), run.state)
    files.set_time(_path(root, run.id, run.state), run.written)


def _ledger(root: str) -> Ledger:
    return Ledger(net_folder(root), root, trusted=True)


def _path(root: str, run: str, state: str) -> str:
    return _ledger(root).part("journal", run + state)
