"""A read-only view of one store. Each file is read once; changes are laid over it in memory."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from memlint.document.links import Link
from memlint.document.source import read_bytes
from memlint.errors import Unreadable
from memlint.store.discover import Target, list_names
from memlint.store.note import Note, Result
from memlint.store.profiles import Role, SizeLimit
from memlint.store.recognize import Locator
from memlint.system.git import Repo, old_blobs, repo_root
from memlint.system.paths import is_in_work_tree, name_in
from memlint.units import utf16_length

if TYPE_CHECKING:
    from datetime import date

_NOTES_KEPT = 64


def facts_key(read: Callable[[Note], Any]) -> str:
    return f"{read.__module__.rpartition('.')[2]}.{read.__name__}"


class _Disk:
    """What the snapshots of one store share."""

    def __init__(self, target: Target, locator: Locator) -> None:
        self.store = target.store
        self.target = target
        self.locator = locator
        self.repo = repo_root(self.store.root)
        self.files: dict[str, bytes | Unreadable | None] = {}
        self.links: dict[str, tuple[bytes, list[Link]]] = {}
        self.facts: dict[str, tuple[bytes | None, dict[str, Any]]] = {}
        self.notes: dict[str, Note] = {}
        self.secrets: dict[bytes, frozenset[str]] = {}
        self.may_cache = False
        self._prefix = os.path.join(self.store.root, "")
        self._is_link = cache(os.path.islink)

    @cached_property
    def names(self) -> list[str]:
        if self.store.loose:
            return list(self.target.files)
        return [name for name in list_names(self.store, self.locator) if not self._is_alias(name)]

    def _is_alias(self, name: str) -> bool:
        """A link to a file that is linted under its own name, or to a folder."""
        if not self._is_link(path := self._prefix + name):
            return False
        real = os.path.realpath(path)
        return self.in_bounds(real) and (
            os.path.isdir(real) or (os.path.isfile(real) and bool(self.locator.store_of(real)))
        )

    def in_bounds(self, real_path: str) -> bool:
        return is_in_work_tree(real_path, self.repo or self.store.root)

    def read(self, name: str) -> bytes | Unreadable | None:
        if name not in self.files:
            path = self._prefix + name
            try:
                if self._is_link(path) and not self.in_bounds(os.path.realpath(path)):
                    raise Unreadable("a link that leads out of the store; not followed", "Lint its target directly.")
                self.files[name] = read_bytes(path)
            except Unreadable as error:
                self.files[name] = error
        return self.files[name]

    @cached_property
    def committed(self) -> dict[str, bytes]:
        if self.repo is None:
            return {}
        folder = name_in(self.repo, self.store.root)
        only = self.target.files[0] if len(self.target.files) == 1 and not self.target.folders else ""
        scope = "/".join(filter(None, [folder, "" if self.target.deleted else only])) or "."
        changes = Repo(self.repo, check=False).changed_since("HEAD", scope)
        ids = {name[len(folder) :].lstrip("/"): blob for name, blob in old_blobs(changes).items()}
        ids = {name: blob for name, blob in ids.items() if name.lower().endswith(".md")}
        blobs = Repo(self.repo).blobs(ids.values())
        return {name: blobs[blob] for name, blob in ids.items() if blob in blobs}


class Snapshot:
    def __init__(self, disk: _Disk, target: Target, today: "date", changes: Mapping[str, bytes | None]) -> None:
        self._disk = disk
        self.target = target
        self.store = disk.store
        self.repo = disk.repo
        self.today = today
        self.changes = changes  # by name; None is a deleted file

    @classmethod
    def of(cls, target: Target, locator: Locator, today: "date") -> "Snapshot":
        return cls(_Disk(target, locator), target, today, {})

    def reread(self) -> "Snapshot":
        """The store as it is on disk now."""
        return Snapshot.of(self.target, self._disk.locator, self.today)

    def refocused(self, target: Target) -> "Snapshot":
        """The same files and changes, with another part of the store to judge."""
        return Snapshot(self._disk, target, self.today, self.changes)

    def narrowed(self, names: Iterable[str]) -> "Snapshot":
        """The same run, judging only those of its files that are among `names`."""
        part = Snapshot(self._disk, self.target, self.today, self.changes)
        part.names, part.focus = self.names, sorted(set(names).intersection(self.focus))
        return part

    def with_changes(self, changes: Mapping[str, bytes | None]) -> "Snapshot":
        return Snapshot(self._disk, self.target, self.today, {**self.changes, **changes}) if changes else self

    @cached_property
    def names(self) -> list[str]:
        """Every file of the store, sorted, excluded ones too, since links may lead to them."""
        if not self.changes:
            return self._disk.names
        added = {name for name, data in self.changes.items() if data is not None and self._belongs(name)}
        return sorted({name for name in self._disk.names if name not in self.changes} | added)

    @cached_property
    def focus(self) -> list[str]:
        """The files to judge, sorted."""
        names = {name for name in self.target.files if self.changes.get(name, b"") is not None}
        if "" in self.target.folders:
            names.update(self.names)
        elif self.target.folders:
            prefixes = tuple(f"{folder}/" for folder in self.target.folders)
            names.update(name for name in self.names if name.startswith(prefixes))
        return sorted(name for name in names if not self.is_excluded(name))

    def was_deleted(self, name: str) -> bool:
        """Whether a file that is gone would be among those to judge."""
        in_scope = name in self.target.deleted or any(not f or name.startswith(f"{f}/") for f in self.target.folders)
        return in_scope and self.content(name) is None and self._belongs(name) and not self.is_excluded(name)

    def is_excluded(self, name: str) -> bool:
        return bool(self.store.settings.exclude) and self.store.settings.excludes(self.store.path(name), name)

    def with_role(self, *roles: Role) -> list[str]:
        return [name for name in self.names if self.store.role(name) in roles]

    def content(self, name: str) -> bytes | Unreadable | None:
        """The bytes, why they cannot be had, or None if the file is not there."""
        return self.changes[name] if name in self.changes else self._disk.read(name)

    def data(self, name: str) -> bytes | None:
        content = self.content(name)
        return content if isinstance(content, bytes) else None

    def on_disk(self, name: str) -> bytes | None:
        """The bytes as they were read, under any changes."""
        content = self._disk.read(name)
        return content if isinstance(content, bytes) else None

    def note(self, name: str) -> Note | None:
        """None if the file is missing or unreadable."""
        data, notes = self.data(name), self._disk.notes
        if data is None:
            return None
        note = notes.pop(name, None)
        if note is None or note.document.data != data:
            try:
                note = Note(self.store, name, data, self.today)
            except Unreadable:
                return None
        notes[name] = note
        if len(notes) > _NOTES_KEPT:
            del notes[next(iter(notes))]
        return note

    def characters(self, note: Note, limit: SizeLimit) -> tuple[int, int]:
        """How many characters a note has, and may have, as its host counts them."""

        def count(one: Note) -> int:
            text = one.document.text.strip()
            return utf16_length(text) if limit.utf16 else len(text)

        allowed = limit.characters
        if others := list(filter(None, map(self.note, limit.shared_with))):
            taken = sum(min(count(other), (other.size_limit or limit).characters) for other in others)
            allowed = max(0, min(allowed, limit.total - taken))
        return count(note), allowed

    def links(self, name: str) -> list[Link]:
        """A file's links, without parsing it again."""
        known = self._disk.links.get(name)
        if known and known[0] == self.data(name):
            return known[1]
        note = self.note(name)
        if note:
            self.remember_links(name, note.links)
        return note.links if note else []

    def remember_links(self, name: str, links: list[Link]) -> None:
        self._disk.links[name] = self.data(name) or b"", links

    def facts(self, name: str, read: Callable[[Note], Result]) -> Result | None:
        """What `read`, a rule's `facts`, finds in a file, without parsing it again. None if it is unreadable.

        The result may come from the cache, where tuples have become lists.
        """
        data, known = self._disk.facts.get(name, (None, {}))
        if data != self.data(name):
            self.remember_facts(name, known := {})
        if (key := facts_key(read)) not in known:
            note = self.note(name)
            known[key] = read(note) if note else None
        facts: Result | None = known[key]
        return facts

    def remember_facts(self, name: str, facts: dict[str, Any]) -> None:
        self._disk.facts[name] = self.data(name), facts

    @property
    def secrets(self) -> dict[bytes, frozenset[str]]:
        """The secret values in each file that has been searched, by its content."""
        return self._disk.secrets

    def forget_notes(self) -> None:
        """Have `note` parse each file anew."""
        self._disk.notes.clear()

    @property
    def may_cache(self) -> bool:
        """Whether this run uses the user's cache folder."""
        return self._disk.may_cache

    @may_cache.setter
    def may_cache(self, allowed: bool) -> None:
        self._disk.may_cache = allowed

    def in_bounds(self, path: str) -> bool:
        """Whether a path, with its links resolved, stays in the repository, or without one, in the store."""
        return "\0" not in path and self._disk.in_bounds(os.path.realpath(path))

    def exists(self, name: str) -> bool | None:
        """`name` may lead out of the store with `..`. None if it leads out of bounds, where nothing is looked at."""
        if name in self.changes:
            return self.changes[name] is not None
        if self._disk.files.get(name) is not None:
            return True
        path = self.store.path(name)
        return os.path.exists(path) if self.in_bounds(path) else None

    @property
    def committed(self) -> dict[str, bytes]:
        """The last commit's bytes of the judged Markdown files that may have changed since, deleted ones too."""
        return self._disk.committed

    def _belongs(self, name: str) -> bool:
        if self.store.loose:
            return name in self.target.files
        store = self._disk.locator.store_of(self.store.path(name))
        return store is not None and store.root == self.store.root
