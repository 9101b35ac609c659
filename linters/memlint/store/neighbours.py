"""What a wikilink may mean when no note has its name: a skill, a note of another store, or a misnamed note."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from glob import glob

from memlint.document.source import read_bytes
from memlint.errors import Unreadable
from memlint.store.links import declared_names, page_key
from memlint.store.note import PASSING_TYPES, PERSONAL_TYPES
from memlint.store.project import WorkingFolder, loaded_root
from memlint.store.repository import Repositories
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo
from memlint.system.paths import ancestors, is_within, path_in

_TYPES = PERSONAL_TYPES + PASSING_TYPES
_FOLDERS_UP = 4  # from the root of a store to the project that holds it
_HEAD_BYTES = 1000
_SHORTEST_MISSPELT_WORD = 5


class Neighbours:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def is_elsewhere(self, target: str) -> bool:
        """Whether it names a skill, a note of a sibling store, or a Markdown file of the project."""
        key = _bare_key(target)
        return key in self._stems_elsewhere or key in self._names_elsewhere

    def note_meant(self, target: str, source: str) -> str | None:
        """The one note whose name differs only in its type prefix, or else in a slip of one letter."""
        key = _bare_key(target)
        names = self._own_notes.get(key) or {name for slip in _slips(key) for name in self._by_slip.get(slip, ())}
        return min(names) if len(names) == 1 and source not in names else None

    @cached_property
    def _own_notes(self) -> dict[str, set[str]]:
        notes: dict[str, set[str]] = {}
        for name in self._snapshot.names:
            for alias in (name, *(self._snapshot.facts(name, declared_names) or ())):
                notes.setdefault(_bare_key(alias), set()).add(name)
        return notes

    @cached_property
    def _by_slip(self) -> dict[str, set[str]]:
        notes: dict[str, set[str]] = {}
        for key, names in self._own_notes.items():
            for slip in _slips(key):
                notes.setdefault(slip, set()).update(names)
        return notes

    @cached_property
    def _files_elsewhere(self) -> list[str]:
        store = self._snapshot.store
        project = Repositories(store).of("")
        places = []
        if host := store.profile.host:
            tops = {os.path.expanduser("~"), project or store.root, *ancestors(store.root)[:_FOLDERS_UP]}
            places = [(top, pattern) for top in tops for pattern in host.named_files]
        if host and project and (main_store := loaded_root(store.profile, WorkingFolder(project))):
            places.append((main_store, "*.md"))
        paths = {os.path.join(folder, name) for folder, pattern in places for name in glob(pattern, root_dir=folder)}
        if project:
            paths.update(
                path_in(project, name) for name in Repo(project, check=False).tracked() if name.endswith(".md")
            )
        return [path for path in paths if not is_within(self._snapshot.real_path(path), store.root)]

    @cached_property
    def _stems_elsewhere(self) -> set[str]:
        """A skill is called after its folder."""
        paths = (path.replace(os.sep, "/").removesuffix("/SKILL.md") for path in self._files_elsewhere)
        return set(map(_bare_key, paths))

    @cached_property
    def _names_elsewhere(self) -> set[str]:
        """The `name` of each note that lies beside another store's index."""
        stores = {os.path.dirname(path) for path in self._files_elsewhere if os.path.basename(path) == "MEMORY.md"}
        names = set()
        for path in self._files_elsewhere:
            if os.path.dirname(path) in stores and not os.path.islink(path):
                with suppress(Unreadable):
                    head = (read_bytes(path) or b"")[:_HEAD_BYTES].decode("utf-8", "replace")
                    names.update(re.findall(r"(?m)^name: *[\"']?(.*?)[\"']?\r?$", head))
        return set(map(_bare_key, names))


def file_names(page: str) -> list[str]:
    """The names that the file of a missing page may have had, the likeliest first."""
    folder, key = page[: page.rfind("/") + 1], _bare_key(page)
    stems = (key, key.replace("-", "_"))
    prefixes = ("", *(f"{kind}{joint}" for kind in _TYPES for joint in "_-"))
    return [page, *(f"{folder}{prefix}{stem}.md" for prefix in prefixes for stem in stems)]


def _bare_key(name: str) -> str:
    """A name without its folders and its type prefix."""
    key = page_key(name.strip().rpartition("/")[2])
    kind, _, rest = key.partition("-")
    return rest if rest and kind in _TYPES else key


def _slips(key: str) -> Iterator[str]:
    """The key, and the key less one letter of a long word. Two keys that share one differ by a slip of the hand."""
    yield key
    for word in re.finditer(rf"[^\W\d\u3400-\u9fff]{{{_SHORTEST_MISSPELT_WORD},}}", key):
        yield from (key[:at] + key[at + 1 :] for at in range(*word.span()))
