"""Where a writer keeps its lock, journals and staged files, and where those may make it write."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from memlint.disk import access, files
from memlint.errors import MemlintError
from memlint.store.paths import is_within, name_in, path_in, shown, user_folder
from memlint.store.profiles import HostLock
from memlint.store.recognition import children
from memlint.store.store import OWN_FOLDER

_LOCK_SECONDS = 30
_NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".txt")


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
        """Only notes, the archive and the baseline; never git's files or code."""
        *folders, file = name_in(self.root, real_path).lower().split("/")
        if not is_within(real_path, self.root):
            return False
        if folders[:1] == [OWN_FOLDER]:
            return folders[1:] in ([], ["archive"]) and file.endswith((".json", ".jsonl"))
        return file.endswith(_NOTE_SUFFIXES) and not any(folder.startswith(".") for folder in folders)

    def make(self) -> None:
        """Create the folder, hidden from git."""
        files.make_folders(self.part(), 0o700 if self.trusted else 0o777, inherit=not self.trusted)
        if files.current(ignore := self.part(".gitignore")) != b"*\n":
            with open(ignore, "wb") as file:  # In place: a temporary name would show up in git for a moment.
                file.write(b"*\n")
        if not os.path.lexists(lock := self.part("lock")):
            with contextlib.suppress(FileExistsError):
                mode = os.stat(self.folder).st_mode & 0o666
                files.create(lock, b"", mode, durable=False, owner=access.owner_of(self.folder))
        # Also what an earlier run as root has left, outermost first.
        own = os.path.dirname(self.folder)
        outer = [] if self.trusted else [own, os.path.join(own, "archive")]
        for path in [*outer, self.folder, *(entry.path for entry in children(self.folder))]:
            access.hand_over(path)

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
