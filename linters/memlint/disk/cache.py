"""Keep JSON data between runs, in the user's cache folder.

That is outside the store, so a check leaves the store untouched and a git branch cannot supply a cache.
"""

import contextlib
import hashlib
import json
import os
import zlib
from typing import Any

import memlint
from memlint.store import schemas
from memlint.system.paths import children, is_within, user_folder

_FILES_KEPT = 200


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def build() -> tuple[str, int]:
    """What identifies this memlint. Installs from git share a version, so the age of the code counts too."""
    folders, newest = [os.path.dirname(memlint.__file__), schemas.folder()], 0
    for folder in folders:
        for entry in children(folder):
            if not entry.is_dir():
                newest = max(newest, entry.stat().st_mtime_ns)
            elif entry.name != "__pycache__":
                folders.append(entry.path)
    return memlint.__version__, newest


class CacheFile:
    """One value, in a file that only the user can read. A cache is never needed, so nothing here fails."""

    def __init__(self, kind: str, name: object, version: object, outside: str | None = None) -> None:
        """The `repr` of `name` picks the file, and a value that was saved under another `version` is ignored.

        If the cache folder lies within the folder `outside`, it is not used.
        """
        self._folder = os.path.join(user_folder("XDG_CACHE_HOME", ".cache"), "memlint")
        self._path = os.path.join(self._folder, f"{kind}-{digest(repr(name).encode())}")
        self._version = digest(repr(version).encode())
        is_inside = outside is not None and is_within(os.path.realpath(self._folder), outside)
        self._is_usable = os.path.isabs(self._folder) and not is_inside

    def load(self) -> Any:
        """None if there is no value, or it is outdated or damaged. zlib's checksum shows any damage."""
        if self._is_usable:
            with contextlib.suppress(OSError, ValueError, TypeError, zlib.error), open(self._path, "rb") as file:
                version, value = json.loads(zlib.decompress(file.read()))
                if version == self._version:
                    return value
        return None

    def save(self, value: Any) -> None:
        """Replace the value, and drop the oldest files of a full cache."""
        if not self._is_usable:
            return
        from memlint.disk import files

        packed = zlib.compress(json.dumps([self._version, value], separators=(",", ":")).encode(), 1)
        with contextlib.suppress(OSError):
            files.replace(self._path, packed, mode=0o600, durable=False)
            for stale in sorted(children(self._folder), key=lambda entry: -entry.stat().st_mtime)[_FILES_KEPT:]:
                files.remove(stale.path)
