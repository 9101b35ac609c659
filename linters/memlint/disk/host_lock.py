"""Take the locks that a store's own writer takes, as its profile lists them.

A `pidfile` lock is created exclusively and holds a process id and a time. A `flock` is the system's lock on a file
that stays.
"""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator

from memlint.disk import files
from memlint.disk.journal import Ledger
from memlint.errors import MemlintError
from memlint.system.paths import is_within, matches_any, name_in, path_in, shown

_WAIT_SECONDS = 5
_STALE_SECONDS = 30


@contextlib.contextmanager
def host_locks(ledger: Ledger, paths: Iterable[str]) -> Iterator[None]:
    """Each lock once, however many of the files it covers. The caller holds the ledger's lock."""
    wanted = {
        path_in(ledger.root, row.lock.replace("{file}", name)): row.kind
        for name in (name_in(ledger.root, path) for path in paths)
        for row in ledger.host_locks
        if matches_any((row.files,), name)
    }
    with contextlib.ExitStack() as held:
        for lock, kind in sorted(wanted.items()):
            folder = os.path.realpath(os.path.dirname(lock))
            if os.path.isdir(folder) and is_within(folder, ledger.root):
                _acquire(lock, _TAKERS[kind], held)
        yield


def _acquire(lock: str, take: Callable[[str, contextlib.ExitStack], bool], held: contextlib.ExitStack) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    try:
        while not take(lock, held):
            if time.monotonic() > deadline:
                raise MemlintError(f"{shown(lock)}: another program holds this lock; nothing was changed")
            time.sleep(0.05)
    except OSError as error:
        raise MemlintError(f"{shown(lock)}: cannot take this lock: {error.strerror}; nothing was changed") from None


def _take_flock(lock: str, held: contextlib.ExitStack) -> bool:
    with contextlib.suppress(FileExistsError):
        files.create(lock, b"", durable=False)
    with contextlib.ExitStack() as attempt:
        descriptor = os.open(lock, os.O_RDWR | getattr(os, "O_NOFOLLOW", 0))
        attempt.callback(os.close, descriptor)
        if not files.try_lock(descriptor):
            return False
        held.push(attempt.pop_all())
    return True


def _take_pidfile(lock: str, held: contextlib.ExitStack) -> bool:
    holder = {"pid": os.getpid(), "timestamp": int(time.time() * 1000), "program": "memlint"}
    try:
        files.create(lock, json.dumps(holder).encode(), mode=0o600, durable=False)
    except FileExistsError:
        if _is_stale(lock):
            files.remove(lock)
        return False
    except OSError:
        files.remove(lock)  # Made, but not written, as on a full disk.
        raise
    held.callback(files.remove, lock)
    return True


_TAKERS = {"flock": _take_flock, "pidfile": _take_pidfile}


def _is_stale(lock: str) -> bool:
    """Old, and left by a process that is gone; or memlint's own, as no other run holds the ledger's lock."""
    try:
        age = time.time() - os.lstat(lock).st_mtime
    except OSError:
        return False
    try:
        holder = json.loads(b"" if os.path.islink(lock) else files.current(lock) or b"")
        if "program" in holder and holder["program"] == "memlint":
            return True
        age = max(age, time.time() - holder["timestamp"] / 1000)
        # On Windows, `os.kill` would end the process instead of probing it.
        if age > _STALE_SECONDS and os.name != "nt" and holder["pid"] > 0:
            os.kill(holder["pid"], 0)
            return False
    except PermissionError:
        return False
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
        pass
    return age > _STALE_SECONDS
