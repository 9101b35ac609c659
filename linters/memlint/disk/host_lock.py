"""oh-my-claudecode's lock: `FILE.lock`, created exclusively, holding a process id and a time."""

import contextlib
import json
import os
import time
from collections.abc import Iterator

from memlint.disk import files
from memlint.errors import MemlintError
from memlint.store.paths import shown

_WAIT_SECONDS = 5
_STALE_SECONDS = 30


@contextlib.contextmanager
def host_lock(path: str) -> Iterator[None]:
    lock = f"{path}.lock"
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            holder = {"pid": os.getpid(), "timestamp": int(time.time() * 1000)}
            files.create(lock, json.dumps(holder).encode(), mode=0o600, durable=False)
            break
        except FileExistsError:
            if _is_stale(lock):
                files.remove(lock)
            elif time.monotonic() > deadline:
                raise MemlintError(f"{shown(lock)}: another program holds this lock; nothing was changed") from None
            time.sleep(0.05)
    try:
        yield
    finally:
        files.remove(lock)


def _is_stale(lock: str) -> bool:
    """Old, and left by a process that is gone."""
    try:
        age = time.time() - os.lstat(lock).st_mtime
    except OSError:
        return False
    try:
        holder = json.loads(b"" if os.path.islink(lock) else files.current(lock) or b"")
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
