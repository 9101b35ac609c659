"""Check many notes quickly: cache their results, and spread the rest over the cores.

The cache is one file per store in the user's cache folder: outside the store, so a check leaves the store
untouched and a branch cannot bring one. Anything wrong with it costs only time.
"""

import contextlib
import hashlib
import json
import os
import sys
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import memlint
from memlint.document.links import Link
from memlint.engine.linter import Checked, Finding, check_bytes, check_note
from memlint.engine.options import Selection
from memlint.errors import Unreadable
from memlint.store import schemas
from memlint.store.snapshot import Snapshot
from memlint.system.paths import children, is_within, user_folder

FORMAT_VERSION = 1
_STORES_KEPT = 200

_BYTES_PER_WORKER = 400_000
_MOST_WORKERS = 8
_FILES_PER_TASK = 16

Job = tuple[str, bytes | Unreadable]


class Cache:
    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        store = snapshot.store
        self._folder = os.path.join(user_folder("XDG_CACHE_HOME", ".cache"), "memlint")
        self._path = os.path.join(self._folder, _digest(repr((store.root, selection.names)).encode()))
        own_schemas = [schemas.load(source) for source in store.settings.schema.values()]
        # The date matters to rules about age, which only stores with state files have.
        today = snapshot.today if store.profile.state_schemas else None
        inputs = FORMAT_VERSION, _build(), store.profile.name, store.settings, store.dedicated, own_schemas, today
        self._key = _digest(repr(inputs).encode())
        self._usable = os.path.isabs(self._folder) and not is_within(os.path.realpath(self._folder), store.root)
        self._rows: dict[str, Any] = self._load() if self._usable else {}
        self._changed = False

    def get(self, name: str, data: bytes) -> Checked | None:
        row = self._rows.get(name)
        if row is None or row[0] != _digest(data):
            return None
        findings = [Finding(*fields)._replace(quote=tuple(fields[9])) for fields in row[1]]
        return Checked(findings, [Link(*fields) for fields in row[2]])

    def put(self, name: str, data: bytes, checked: Checked) -> None:
        if checked.cacheable:
            self._rows[name] = _digest(data), checked.findings, checked.links
            self._changed = True

    def save(self, names: list[str]) -> None:
        """Files that are no longer among `names` are forgotten."""
        if self._changed and self._usable:
            from memlint.disk import files

            rows = {name: self._rows[name] for name in names if name in self._rows}
            packed = zlib.compress(json.dumps([self._key, rows], separators=(",", ":")).encode(), 1)
            with contextlib.suppress(OSError):
                files.replace(self._path, packed, mode=0o600, durable=False)
                for stale in sorted(children(self._folder), key=lambda entry: -entry.stat().st_mtime)[_STORES_KEPT:]:
                    files.remove(stale.path)

    def _load(self) -> dict[str, Any]:
        """zlib's checksum turns any damage into an error here."""
        with contextlib.suppress(OSError, ValueError, TypeError, zlib.error), open(self._path, "rb") as file:
            key, rows = json.loads(zlib.decompress(file.read()))
            if key == self._key and isinstance(rows, dict):
                return rows
        return {}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _build() -> tuple[str, int]:
    """Installs from git share a version across commits, so the age of the code counts too."""
    folders, newest = [os.path.dirname(memlint.__file__), schemas.folder()], 0
    for folder in folders:
        for entry in children(folder):
            if not entry.is_dir():
                newest = max(newest, entry.stat().st_mtime_ns)
            elif entry.name != "__pycache__":
                folders.append(entry.path)
    return memlint.__version__, newest


def check_all(snapshot: Snapshot, selection: Selection, jobs: list[Job]) -> Iterator[Checked]:
    """The results in the order of `jobs`, whichever way they were computed."""
    done = 0
    if (workers := _worker_count(jobs)) > 1:
        for checked in _in_processes(snapshot, selection, jobs, workers):
            done += 1
            yield checked
    for name, content in jobs[done:]:
        # Through the snapshot, which keeps the parse for the store rules and the fixes.
        note = snapshot.note(name)
        yield (
            check_note(note, selection)
            if note
            else check_bytes(snapshot.store, selection, snapshot.today, name, content)
        )


def _worker_count(jobs: list[Job]) -> int:
    if (wanted := os.environ.get("MEMLINT_JOBS", "")).isdecimal():
        return min(int(wanted), len(jobs))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = sum(len(content) for _, content in jobs if isinstance(content, bytes))
    return min(cores, _MOST_WORKERS, size // _BYTES_PER_WORKER, len(jobs) // _FILES_PER_TASK)


def _in_processes(snapshot: Snapshot, selection: Selection, jobs: list[Job], workers: int) -> Iterator[Checked]:
    """Stops early where processes cannot start or are killed, and leaves the rest to the caller."""
    import contextlib
    import multiprocessing
    import signal
    import threading
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # A spawned worker imports the main module, which is only safe if that is memlint's own.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if not can_fork and "memlint.cli" not in sys.modules:
        return
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    check = partial(check_bytes, snapshot.store, selection, snapshot.today)
    with contextlib.suppress(OSError, NotImplementedError, ImportError, BrokenExecutor):
        pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
        try:
            yield from pool.map(check, *zip(*jobs, strict=True), chunksize=_FILES_PER_TASK)
        finally:
            pool.shutdown(cancel_futures=True)
