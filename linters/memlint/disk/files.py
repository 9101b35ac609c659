"""Basic file operations: read, create, replace, swap, lock and remove."""

import contextlib
import os
import sys
import time
from collections.abc import Callable
from functools import cache

from memlint.disk import access
from memlint.disk.access import Owner

_BINARY = getattr(os, "O_BINARY", 0)
_WRITER_SECONDS = 2
_AT_CURRENT_FOLDER, _RENAME_EXCHANGE, _RENAME_SWAP = -100, 2, 2


def current(path: str) -> bytes | None:
    """A regular file's bytes, or None if there is none."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read()
    except FileNotFoundError:
        pass
    return None


def lines(data: bytes | None) -> set[bytes]:
    """The lines that hold text, to tell what moved from one file to another."""
    return set(map(bytes.strip, (data or b"").splitlines())) - {b""}


def create(
    path: str,
    data: bytes,
    mode: int | None = None,
    like: str | None = None,
    durable: bool = True,
    owner: Owner | None = None,
) -> None:
    """Write a file that does not exist yet, with the owner, attributes and mode of `like` if that exists."""
    like = like if like and os.path.exists(like) else None
    if like:
        mode = os.stat(like).st_mode & 0o777 if mode is None else mode
        owner = access.owner_of(like)
    # Private at first: whoever opened it now could read what is written later.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o666 if mode is None else 0o600)
    with open(descriptor, "wb") as file:
        if owner:
            access.set_owner(descriptor, owner)
        else:
            access.hand_over(path)
        if like:
            access.copy_attributes(like, descriptor)
        if mode is not None:
            mode = access.as_for_others(mode) if owner and os.fstat(descriptor).st_gid != owner[1] else mode
            os.chmod(descriptor if os.chmod in os.supports_fd else path, mode)
        file.write(data)
        file.flush()
        if durable:
            os.fsync(descriptor)


def replace(path: str, data: bytes, mode: int | None = None, durable: bool = True, owner: Owner | None = None) -> None:
    """Write a whole file atomically, without a journal: for caches, state and the journal itself."""
    make_folders(os.path.dirname(path))
    staged = f"{path}.{os.getpid()}.tmp"
    try:
        remove(staged)
        create(staged, data, mode, like=path, durable=durable, owner=owner)
        os.replace(staged, path)
    finally:
        remove(staged)
    if durable:
        sync_folder(os.path.dirname(path))


def replace_with_lock(path: str, before: bytes, after: bytes) -> bool:
    """Replace one of git's files as git does, through `PATH.lock`. False if it is locked, or no longer `before`."""
    lock = f"{path}.lock"
    try:
        create(lock, after, like=path, durable=False)
    except FileExistsError:
        return False
    with contextlib.suppress(PermissionError):  # On Windows, while git reads it.
        if current(path) == before:
            os.replace(lock, path)
            return True
    remove(lock)
    return False


def make_folders(path: str, mode: int = 0o777, inherit: bool = False) -> None:
    """With `inherit`, each new folder has the group and mode of the one above, so a shared store stays shared."""
    parent = os.path.dirname(path)
    if not path or os.path.isdir(path):
        return
    if parent != path:
        make_folders(parent, inherit=inherit)
    os.makedirs(path, mode, exist_ok=True)
    access.hand_over(path)
    if inherit:
        with contextlib.suppress(OSError):
            access.set_owner(path, access.owner_of(parent))
            bits = os.stat(parent).st_mode & 0o2777 | 0o700
            os.chmod(path, bits if os.stat(path).st_gid == os.stat(parent).st_gid else access.as_for_others(bits))


def set_time(path: str, nanoseconds: int) -> None:
    with contextlib.suppress(OSError, OverflowError):
        os.utime(path, ns=(nanoseconds, nanoseconds))


def overwrite(path: str, data: bytes, previous_size: int) -> None:
    """In place, for a file that cannot be swapped. What was appended past `previous_size` stays."""
    with open(path, "r+b") as file:
        # The old length is filled first, so that an append made meanwhile is still there to be read.
        file.write(data[:previous_size])
        file.seek(previous_size)
        late = file.read()
        file.seek(min(len(data), previous_size))
        file.write(data[previous_size:] + late)
        file.truncate()
        file.flush()
        os.fsync(file.fileno())


def append(path: str, data: bytes) -> None:
    with open(path, "ab") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def remove_empty_folders(folder: str, top: str) -> None:
    """From `folder` upwards, short of `top`."""
    with contextlib.suppress(OSError):
        while folder.startswith(top + os.sep) and folder != os.getcwd():
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def sync_folder(folder: str) -> None:
    """Make renames in it survive a power cut. Windows and some file systems cannot, and need not."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def swap_in(staged: str, path: str) -> None:
    """Put `staged` at `path` atomically. The file that was there takes the name `staged`, to be looked at."""
    if _exchange()(os.fsencode(staged), os.fsencode(path)) == 0:
        return
    kept = f"{staged}.old"
    with contextlib.suppress(OSError):  # Without hard links, a write in this instant cannot be seen.
        os.link(path, kept)
    os.replace(staged, path)
    with contextlib.suppress(FileNotFoundError):
        os.replace(kept, staged)


def place_new(staged: str, path: str) -> None:
    """Put `staged` at `path`. Raises `FileExistsError` if someone has made that file meanwhile."""
    try:
        os.link(staged, path)
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(path) from None
        os.replace(staged, path)
    remove(staged)


def try_lock(descriptor: int, shared: bool = False) -> bool:
    """Take the system's lock on an open file, until it is closed. False if another program holds it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def wait_for_writers(paths: list[str]) -> None:
    """Give whoever has these files open up to two seconds to finish writing.

    Where the system cannot tell who has, a short pause has to do.
    """
    time.sleep(0.02)
    deadline = time.monotonic() + _WRITER_SECONDS
    for path in paths:
        while has_writer(path) and time.monotonic() < deadline:
            time.sleep(0.01)


def has_writer(path: str) -> bool:
    """Whether a program has the file open for writing. Linux tells by refusing its owner a lease; macOS does not tell.

    On Windows a reader counts too, since no open file can be replaced there.
    """
    if sys.platform == "win32":
        from memlint.system.windows import is_open

        return is_open(path)
    if sys.platform == "linux" and os.path.isfile(path):
        import fcntl
        import signal

        with contextlib.suppress(OSError), open(path, "rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The default, SIGIO, would end the process.
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
    return False


@cache
def _exchange() -> Callable[[bytes, bytes], int]:
    """The system call that swaps two names at once, on Linux and macOS."""
    with contextlib.suppress(ImportError, OSError, TypeError):
        import ctypes

        libc = ctypes.CDLL(None)
        if hasattr(libc, "renameat2"):
            return lambda a, b: int(libc.renameat2(_AT_CURRENT_FOLDER, a, _AT_CURRENT_FOLDER, b, _RENAME_EXCHANGE))
        if hasattr(libc, "renamex_np"):
            return lambda a, b: int(libc.renamex_np(a, b, _RENAME_SWAP))
    return lambda a, b: -1


def make_folder(path: str) -> None:
    make_folders(path)


def move(path: str, destination: str) -> None:
    """A link moves as a link."""
    os.replace(path, destination)
