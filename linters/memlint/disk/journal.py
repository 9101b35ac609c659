"""The record of each run, and the folder that holds it. It serves both crash recovery and `undo`.

A journal is `journal/RUN.pending` while the run writes, and `journal/RUN.done` afterwards. It is gzip:
one line of JSON that lists the files with their sizes, then their bytes, before and after, in that order.
`journal/RUN.staged` has the same form without the bytes. It stands for as long as the run has temporary files.
"""

import contextlib
import gzip
import hashlib
import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memlint import errors
from memlint.disk import access, files
from memlint.disk.access import Owner
from memlint.errors import MemlintError
from memlint.store.note import OWN_FOLDER
from memlint.store.profiles import HostLock
from memlint.store.visibility import PRIVATE_FOLDER
from memlint.system.paths import children, is_within, name_in, path_in, shown, user_folder

_LOCK_SECONDS = 30
_NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".txt")

FORMAT_VERSION = 1
STAGED, PENDING, DONE = ".staged", ".pending", ".done"
KEPT_RUNS = 20
KEPT_BYTES = 64 * 1024 * 1024

_last_run = 0


class Ledger(NamedTuple):
    folder: str
    root: str  # the store or project that it belongs to
    # A ledger in the user's own state folder cannot have come with a clone, so it may name any path.
    trusted: bool = False
    host_locks: tuple[HostLock, ...] = ()

    @classmethod
    def of_store(cls, root: str, host_locks: tuple[HostLock, ...] = ()) -> "Ledger":
        return cls(os.path.join(root, OWN_FOLDER, "local"), root, host_locks=host_locks)

    @classmethod
    def of_user(cls, project: str) -> "Ledger":
        """For the writes that a command in `project` makes outside any store."""
        key = hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
        return cls(os.path.join(user_folder("XDG_STATE_HOME", ".local/state"), "memlint", key), project, trusted=True)

    def part(self, *names: str) -> str:
        """A path inside the ledger, none of whose folders is a link that a clone could have brought."""
        path = os.path.join(self.folder, *names)
        if not self.trusted and os.path.realpath(path) != path:
            raise MemlintError(f"{shown(path)}: a link stands where memlint keeps its own files; remove it")
        return path

    def name_of(self, path: str) -> str:
        return path if self.trusted else name_in(self.root, path)

    def path_of(self, name: str) -> str:
        """The file that a journal names. Raises `MemlintError` unless memlint itself could have written it."""
        if self.trusted:
            return name
        path = os.path.realpath(path_in(self.root, name.replace("\0", "")))
        if not self.may_write(path):
            raise MemlintError(f"{shown(self.folder)}: a journal names {name}, which is no note of this store")
        return path

    def may_write(self, real_path: str) -> bool:
        """Only notes, the archive, the kept entries and the baseline; never git's files or code."""
        *folders, file = name_in(self.root, real_path).lower().split("/")
        if not is_within(real_path, self.root):
            return False
        if folders[:1] == [OWN_FOLDER]:
            inner = folders[2:] if "/".join(folders[:2]) == PRIVATE_FOLDER else folders[1:]
            return inner in ([], ["archive"], ["kept"]) and file.endswith((".json", ".jsonl"))
        return file.endswith(_NOTE_SUFFIXES) and not any(folder.startswith(".") for folder in folders)

    def make(self) -> None:
        """Create the folder, hidden from git."""
        files.make_folders(self.part(), 0o700 if self.trusted else 0o777, inherit=not self.trusted)
        _hide_from_git(self.part(".gitignore"))
        if not os.path.lexists(lock := self.part("lock")):
            with contextlib.suppress(FileExistsError):
                mode = os.stat(self.folder).st_mode & 0o666
                files.create(lock, b"", mode, durable=False, owner=access.owner_of(self.folder))
        # Also what an earlier run as root has left, outermost first.
        own = os.path.dirname(self.folder)
        outer = [] if self.trusted else [own, os.path.join(own, "archive")]
        for path in [*outer, self.folder, *(entry.path for entry in children(self.folder))]:
            access.hand_over(path)

    def make_private_folder(self, paths: Iterable[str]) -> None:
        """Create the store's private folder, hidden from git, if one of these files lies in it."""
        folder = path_in(self.root, PRIVATE_FOLDER)
        if any(is_within(path, folder) for path in paths):
            files.make_folders(folder, inherit=True)
            _hide_from_git(self._replace(folder=folder).part(".gitignore"))

    @contextlib.contextmanager
    def while_idle(self) -> Iterator[bool]:
        """Whether no run is writing; if so, none starts until the block ends. Creates nothing, and does not wait."""
        with contextlib.ExitStack() as stack:
            is_idle = True
            with contextlib.suppress(OSError, MemlintError):
                if os.path.isfile(lock := self.part("lock")):
                    is_idle = files.try_lock(stack.enter_context(open(lock, "rb")).fileno(), shared=True)
            yield is_idle

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system releases the lock when its holder dies, so it is never stale."""
        import filelock

        try:
            self.make()
            lock = filelock.FileLock(self.part("lock"), timeout=_LOCK_SECONDS)
            lock.acquire()
        except filelock.Timeout:
            raise MemlintError(f"{shown(self.root)}: another memlint has been writing here for a while") from None
        except OSError as error:
            raise MemlintError(f"{shown(self.folder)}: cannot write: {error.strerror}; nothing was changed") from None
        try:
            yield
        finally:
            lock.release()


def _hide_from_git(ignore_file: str) -> None:
    if files.current(ignore_file) != b"*\n":
        with open(ignore_file, "wb") as file:  # In place: a temporary name would show up in git for a moment.
            file.write(b"*\n")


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
    """The time, and later than the last call's: the clock of Windows may stand still for 16 ms."""
    global _last_run
    _last_run = max(time.time_ns(), _last_run + 1)
    return f"{_last_run:020}"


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
    write(ledger, journal._replace(changes=names), STAGED)


def begin(ledger: Ledger, journal: Journal) -> None:
    write(ledger, journal, PENDING)
    files.replace(ledger.part("revision"), new_run().encode(), mode=0o644, durable=False)


def _folder(ledger: Ledger) -> str:
    return os.path.join(ledger.folder, "journal")


def write(ledger: Ledger, journal: Journal, state: str) -> None:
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
            head = json.loads(file.readline(errors.FILE_BYTES))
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
    data = file.read(size) if 0 <= size <= 8 * errors.FILE_BYTES else b""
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
