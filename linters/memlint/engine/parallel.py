"""Spread the note rules over the cores, when there is enough text to pay for starting processes."""

import os
import sys
from collections.abc import Iterator
from functools import partial

from memlint.engine.note_checks import Checked, check_bytes, check_note
from memlint.engine.selection import Selection
from memlint.errors import Unreadable
from memlint.store.snapshot import Snapshot

_BYTES_PER_WORKER = 400_000
_MOST_WORKERS = 8
_FILES_PER_TASK = 16

Job = tuple[str, bytes | Unreadable]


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
