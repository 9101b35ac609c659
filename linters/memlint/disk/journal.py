"""The record of one run: each file before and after. It is both the crash log and the undo history.

A journal is `journal/RUN.pending` while the run writes, and `journal/RUN.done` afterwards. It is gzip:
one line of JSON that lists the files with their sizes, then their bytes, before and after, in that order.
`journal/RUN.staged` has the same form without the bytes. It stands for as long as the run has temporary files.
"""

import gzip
import json
import os
import time
import zlib
from typing import NamedTuple

from memlint import limits
from memlint.disk import access, files
from memlint.disk.access import Owner
from memlint.disk.ledger import Ledger
from memlint.errors import MemlintError
from memlint.store.paths import shown
from memlint.store.recognition import children

FORMAT_VERSION = 1
STAGED, PENDING, DONE = ".staged", ".pending", ".done"
KEPT_RUNS = 20
KEPT_BYTES = 64 * 1024 * 1024


class Change(NamedTuple):
    path: str  # absolute, with links resolved
    before: bytes | None  # None: the file does not exist
    after: bytes | None  # None: it is deleted
    mode: int | None = None  # the new permission bits, if they change
    old_mode: int | None = None  # filled in by the transaction
    owner: Owner | None = None  # for a new file; the transaction fills in that of an existing one
    modified: int | None = None  # likewise, in nanoseconds

    def reversed(self) -> "Change":
        mode = self.old_mode if self.after is None or self.mode else None
        return self._replace(before=self.after, after=self.before, mode=mode, old_mode=None)


class Journal(NamedTuple):
    run: str  # sorts by time; the stores of one command share it
    command: str
    changes: list[Change]  # in the order in which they are made
    undoes: str = ""  # the run that this one takes back
    tag: str = ""  # in the names of its temporary files, as two ledgers may write to one folder
    tops: tuple[str, ...] = ()  # below these too, a folder that it empties is removed


def new_run() -> str:
    return f"{time.time_ns():020}"


def runs(ledger: Ledger, state: str) -> list[str]:
    """Oldest first."""
    names = (entry.name.removesuffix(state) for entry in children(ledger.part("journal")) if entry.name.endswith(state))
    return [name for name in names if name.isdecimal()]


def is_unsettled(ledger: Ledger) -> bool:
    """Whether a run is under way, or was cut short at any point."""
    return any(entry.name.endswith((STAGED, PENDING, ".tmp")) for entry in children(_folder(ledger)))


def was_interrupted(ledger: Ledger) -> bool:
    """Whether a run stopped while it was changing files. One that still holds the lock has not."""
    with ledger.while_idle() as is_idle:
        return is_idle and any(entry.name.endswith(PENDING) for entry in children(_folder(ledger)))


def revision(ledger: Ledger) -> object:
    """Equal at two moments only if no run changed a file in between, not even one that it then rolled back."""
    try:
        last = files.current(os.path.join(ledger.folder, "revision"))
    except OSError:
        last = None
    names = [entry.name for entry in children(_folder(ledger)) if entry.name.endswith((PENDING, DONE))]
    return (
        object()
        if any(name.endswith(PENDING) and name[: -len(PENDING)].isdecimal() for name in names)
        else (last, names)
    )


def announce(ledger: Ledger, journal: Journal) -> None:
    """Before the first temporary file is made, so that the next run can find them all."""
    names = [Change(change.path, None, None) for change in journal.changes]
    _write(ledger, journal._replace(changes=names), STAGED)


def begin(ledger: Ledger, journal: Journal) -> None:
    _write(ledger, journal, PENDING)
    files.replace(ledger.part("revision"), new_run().encode(), mode=0o644, durable=False)


def _folder(ledger: Ledger) -> str:
    return os.path.join(ledger.folder, "journal")


def _write(ledger: Ledger, journal: Journal, state: str) -> None:
    changes, path = journal.changes, ledger.part("journal", journal.run + state)
    rows = [
        [
            ledger.name_of(c.path),
            *(None if data is None else len(data) for data in (c.before, c.after)),
            c.mode,
            c.old_mode,
        ]
        for c in changes
    ]
    head = {"version": FORMAT_VERSION, "command": journal.command, "undoes": journal.undoes, "files": rows}
    head |= {"tag": journal.tag, "tops": journal.tops, "status": [[c.owner, c.modified] for c in changes]}
    contents = (data or b"" for change in changes for data in (change.before, change.after))
    packed = gzip.compress(b"".join([json.dumps(head).encode(), b"\n", *contents]), compresslevel=1, mtime=0)
    files.make_folders(os.path.dirname(path), inherit=True)
    allowed = access.for_text_of((change.path for change in changes), path)
    files.replace(path, packed, mode=0o600, owner=allowed.owner if allowed else None)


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
        for number, (owner, modified) in enumerate(head.get("status", [])[: len(changes)]):
            owner = (int(owner[0]), int(owner[1])) if owner else None
            changes[number] = changes[number]._replace(owner=owner, modified=modified and int(modified))
        tag = str(int(head["tag"])) if head.get("tag") else ""
        tops = tuple(map(str, head.get("tops", ()))) if ledger.trusted else ()
        return Journal(run, str(head["command"]), changes, head["undoes"], tag, tops)
    except PermissionError:
        raise MemlintError(f"{shown(path)}: this journal is another user's; run the command as that user") from None
    except (
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        OverflowError,
        AttributeError,
        RecursionError,
    ):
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
