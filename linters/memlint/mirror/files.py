"""List and read the files on the two sides of a pair."""

import os
import re
import stat
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from memlint.document.source import read_bytes
from memlint.errors import Unreadable
from memlint.mirror.history import History
from memlint.mirror.pairs import Basis, Pair, is_in_git_folder
from memlint.store.discover import Ignores
from memlint.system.paths import children, name_in, path_in

_MADE_BY_OPENCODE = frozenset({"package.json", "package-lock.json", "bun.lock", "bun.lockb", ".gitignore"})
_MADE_BY_TOOLS = frozenset({"node_modules", "__pycache__", ".DS_Store", "Thumbs.db", ".memlint"})
_STAGED = r"\.memlint-\d+\.tmp"


class FileType(Enum):
    FILE = "file"
    ABSENT = "absent"
    LINK = "link"  # the name itself, or a folder above it
    OTHER = "other"  # a folder or a pipe, or a file where a folder should be


class FileInfo(NamedTuple):
    path: str
    kind: FileType
    mode: int = 0

    @property
    def is_executable(self) -> bool:
        return os.name != "nt" and bool(self.mode & stat.S_IXUSR)

    def read(self) -> bytes:
        """Raises `Unreadable`."""
        if (data := read_bytes(self.path)) is None:
            raise Unreadable("it vanished", "Run again.")
        return data


class Side:
    def __init__(self, root: str) -> None:
        self._root = root
        self._modes: dict[str, int | None] = {}

    def info(self, name: str) -> FileInfo:
        """Raises `Unreadable` if a folder on the way cannot be read."""
        path, parts = path_in(self._root, name), name.split("/")
        for depth in range(1, len(parts) + 1):
            mode = self._mode("/".join(parts[:depth]))
            if mode is None:
                return FileInfo(path, FileType.ABSENT)
            if stat.S_ISLNK(mode):
                return FileInfo(path, FileType.LINK)
            if depth == len(parts) and stat.S_ISREG(mode):
                return FileInfo(path, FileType.FILE, stat.S_IMODE(mode) & 0o777)
            if not stat.S_ISDIR(mode):
                break
        return FileInfo(path, FileType.OTHER)

    def _mode(self, name: str) -> int | None:
        if name not in self._modes:
            path = path_in(self._root, name)
            try:
                status = os.lstat(path)
                is_junction = getattr(status, "st_reparse_tag", 0) and os.path.realpath(path) != path
                self._modes[name] = stat.S_IFLNK if is_junction else status.st_mode
            except (FileNotFoundError, NotADirectoryError):
                self._modes[name] = None
            except OSError as error:
                raise Unreadable(f"cannot be read: {error.strerror}", "Check its permissions.") from None
        return self._modes[name]


def source_names(pair: Pair, history: History) -> set[str]:
    """What git tracks, and whatever else is neither ignored nor generated. Links are listed, not entered."""
    if not os.path.isdir(pair.source):
        return {""}
    ignores = Ignores(pair.source)
    names = {name for name, tracked in history.index.items() if tracked.mode != "160000"}  # not submodules
    if pair.basis is Basis.CONFIG or not ignores.hides(pair.source, True):
        names.update(name for name in files_under(pair.source, "", ignores) if not is_generated(pair, name))
    return {name for name in names if is_mirrored(pair, name)}


def files_under(side: str, folder: str, ignores: Ignores | None = None) -> Iterator[str]:
    pending = [path_in(side, folder)]
    while pending:
        for entry in children(pending.pop()):
            is_folder = entry.is_dir(follow_symlinks=False)
            if (
                entry.name == ".git"
                or entry.name in _MADE_BY_TOOLS
                or re.match(_STAGED, entry.name)
                or (ignores and ignores.hides(entry.path, is_folder))
            ):
                continue
            if is_folder:
                pending.append(entry.path)
            else:
                yield name_in(side, entry.path)


def is_mirrored(pair: Pair, name: str) -> bool:
    """False for excluded names, and for unsafe ones such as `../x`, which a crafted commit can hold."""
    parts = set(name.split("/"))
    is_plain = parts.isdisjoint(("", ".", "..")) and not (os.name == "nt" and ("\\" in name or ":" in name))
    return is_plain and not is_in_git_folder(name) and not pair.excludes(name)


def is_generated(pair: Pair, name: str) -> bool:
    is_opencodes = "opencode" in {os.path.basename(side).lstrip(".") for side in (pair.source, pair.target)}
    return (is_opencodes and name in _MADE_BY_OPENCODE) or not _MADE_BY_TOOLS.isdisjoint(name.split("/"))
