"""Keep the deletions and renames of a repository between runs, in the user's cache folder."""

import contextlib
import hashlib
import json
import os
import zlib
from typing import NamedTuple

from memlint.system.paths import user_folder

FORMAT_VERSION = 1


class History(NamedTuple):
    head: str  # the last commit that was read
    deletions: list[tuple[str, list[str]]]  # each commit with the files that it took away, oldest first
    renames: dict[str, dict[str, tuple[str, bool]]]  # by commit and old name: the new name, and whether it is certain


def load_history(repo: str) -> History | None:
    """None if there is none, or it is damaged or of another version."""
    with contextlib.suppress(OSError, ValueError, TypeError, zlib.error), open(_path(repo), "rb") as file:
        version, *fields = json.loads(zlib.decompress(file.read()))
        if version == FORMAT_VERSION:
            return History(*fields)
    return None


def save_history(repo: str, history: History) -> None:
    from memlint.disk import files

    if os.path.isabs(path := _path(repo)):
        with contextlib.suppress(OSError):
            packed = zlib.compress(json.dumps([FORMAT_VERSION, *history]).encode(), 1)
            files.replace(path, packed, mode=0o600, durable=False)


def _path(repo: str) -> str:
    name = f"history-{hashlib.sha256(os.fsencode(repo)).hexdigest()[:32]}"
    return os.path.join(user_folder("XDG_CACHE_HOME", ".cache"), "memlint", name)
