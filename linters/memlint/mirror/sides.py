"""Look at a file on one side of a pair, without following a link."""

import os
import stat
from enum import Enum
from typing import NamedTuple

from memlint.errors import Unreadable
from memlint.store.paths import path_in
from memlint.store.reading import read_bytes


class Kind(Enum):
    FILE = "file"
    ABSENT = "absent"
    LINK = "link"  # the name itself, or a folder above it
    OTHER = "other"  # a folder or a pipe, or a file where a folder should be


class Spot(NamedTuple):
    path: str
    kind: Kind
    mode: int = 0

    @property
    def runs(self) -> bool:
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

    def spot(self, name: str) -> Spot:
        """Raises `Unreadable` if a folder on the way is closed."""
        path, parts = path_in(self._root, name), name.split("/")
        for depth in range(1, len(parts) + 1):
            mode = self._mode("/".join(parts[:depth]))
            if mode is None:
                return Spot(path, Kind.ABSENT)
            if stat.S_ISLNK(mode):
                return Spot(path, Kind.LINK)
            if depth == len(parts) and stat.S_ISREG(mode):
                return Spot(path, Kind.FILE, stat.S_IMODE(mode) & 0o777)
            if not stat.S_ISDIR(mode):
                break
        return Spot(path, Kind.OTHER)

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
