"""A file's own name, on a file system that also finds it in another letter case or Unicode form."""

import os
import unicodedata
from functools import cache

from memlint.system.paths import children, has_child


class Speller:
    """Spells paths as their folders list them. It remembers each folder, so it serves one look at the disk."""

    def __init__(self) -> None:
        self._names_in = cache(_names_in)
        self._spelled: dict[tuple[str, str], str] = {}

    def as_stored(self, path: str, top: str = "") -> str:
        """The folder `top`, and a name that leads nowhere, stay as they are given."""
        folder, name = os.path.split(path)
        if path == top or not name:
            return path
        if (path, top) not in self._spelled:
            folder = self.as_stored(folder, top)
            # Most file systems tell case apart, which the first test shows without a listing.
            if has_child(folder, name.swapcase()) and has_child(folder, name):
                names = self._names_in(folder).get(_folded(name), [name])
                name = name if name in names else names[0]
            self._spelled[path, top] = os.path.join(folder, name)
        return self._spelled[path, top]


def stored_path(path: str) -> str:
    """As `os.path.realpath`, which on macOS keeps the spelling that it is given."""
    return Speller().as_stored(os.path.realpath(path))


def _names_in(folder: str) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for entry in children(folder):
        names.setdefault(_folded(entry.name), []).append(entry.name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
