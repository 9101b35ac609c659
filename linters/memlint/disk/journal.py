"""The record of one run: each file before and after. It is both the crash log and the undo history.

A journal is `journal/RUN.pending` while the run writes, and `journal/RUN.done` afterwards. It is gzip:
one line of JSON that lists the files with their sizes, then their bytes, before and after, in that order.
"""

import gzip
import json
import os
import time
import zlib
from typing import NamedTuple

from memlint import limits
from memlint.disk import files
from memlint.disk.ledger import Ledger
from memlint.errors import MemlintError
from memlint.store.paths import shown
from memlint.store.recognition import children

FORMAT_VERSION = 1
PENDING, DONE = ".pending", ".done"
KEPT_RUNS = 20
KEPT_BYTES = 64 * 1024 * 1024


class Change(NamedTuple):
    path: str  # absolute, with links resolved
    before: bytes | None  # None: the file does not exist
    after: bytes | None  # None: it is deleted
    mode: int | None = None  # the new permission bits, if they change
    old_mode: int | None = None  # filled in by the transaction

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before, self.old_mode if self.after is None or self.mode else None)


class Journal(NamedTuple):
    run: str  # sorts by time; the stores of one command share it
    command: str
    changes: list[Change]  # in the order in which they are made
    undoes: str = ""  # the run that this one takes back


def new_run() -> str:
    return f"{time.time_ns():020}"


def runs(ledger: Ledger, state: str) -> list[str]:
    """Oldest first."""
    names = (entry.name.removesuffix(state) for entry in children(ledger.part("journal")) if entry.name.endswith(state))
    return [name for name in names if name.isdecimal()]


def begin(ledger: Ledger, journal: Journal) -> None:
    rows = [
        [ledger.name_of(path), *(None if data is None else len(data) for data in (before, after)), mode, old_mode]
        for path, before, after, mode, old_mode in journal.changes
    ]
    head = {"version": FORMAT_VERSION, "command": journal.command, "undoes": journal.undoes, "files": rows}
    contents = (data or b"" for change in journal.changes for data in (change.before, change.after))
    packed = gzip.compress(b"".join([json.dumps(head).encode(), b"\n", *contents]), compresslevel=1, mtime=0)
    files.replace(ledger.part("journal", journal.run + PENDING), packed, mode=0o600)


def finish(ledger: Ledger, journal: Journal) -> None:
    pending = ledger.part("journal", journal.run + PENDING)
    if journal.undoes:
        files.remove(ledger.part("journal", journal.undoes + DONE))
        files.remove(pending)
    else:
        os.replace(pending, ledger.part("journal", journal.run + DONE))
        _forget_old_runs(ledger)
    files.sync_folder(os.path.dirname(pending))


def abandon(ledger: Ledger, run: str) -> None:
    files.remove(ledger.part("journal", run + PENDING))


def read(ledger: Ledger, run: str, state: str) -> Journal:
    path = ledger.part("journal", run + state)
    try:
        with gzip.open(path) as file:
            head = json.loads(file.readline(limits.FILE_BYTES))
            if head["version"] > FORMAT_VERSION:
                raise MemlintError(f"{shown(path)}: written by a newer memlint; upgrade to use it")
            changes = []
            for name, before, after, *modes in head["files"]:
                contents = [None if size is None else _read_exactly(file, size) for size in (before, after)]
                mode, old_mode = (None if mode is None else mode & 0o777 for mode in modes)
                changes.append(Change(ledger.path_of(name), contents[0], contents[1], mode, old_mode))
            file.read(1)  # Reaching the end checks the checksum.
        if head["undoes"] and not head["undoes"].isdecimal():
            raise ValueError(head["undoes"])
        return Journal(run, str(head["command"]), changes, head["undoes"])
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise MemlintError(f"{shown(path)}: this journal is damaged; delete it to go on") from None


def _read_exactly(file: gzip.GzipFile, size: int) -> bytes:
    data = file.read(size) if 0 <= size <= 8 * limits.FILE_BYTES else b""
    if len(data) != size:
        raise EOFError
    return data


def _forget_old_runs(ledger: Ledger) -> None:
    """The newest run always stays, whatever its size."""
    total = 0
    for age, run in enumerate(reversed(runs(ledger, DONE))):
        path = ledger.part("journal", run + DONE)
        total += os.path.getsize(path)
        if age and (age >= KEPT_RUNS or total > KEPT_BYTES):
            files.remove(path)
