"""A read-only view of one store. Each file is read once; changes are laid over it in memory."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from memlint.document.links import Link
from memlint.document.source import read_bytes
from memlint.errors import Unreadable
from memlint.store.discover import Target, list_names
from memlint.store.note import Note, Result
from memlint.store.profiles import Role, SizeLimit
from memlint.store.recognize import Locator
from memlint.store.search import Query, meets_any
from memlint.system.git import Repo, old_blobs, repo_root
from memlint.system.paths import is_in_work_tree, is_within, name_in
from memlint.system.spelling import Speller
from memlint.units import utf16_length

if TYPE_CHECKING:
    from datetime import date

_NOTES_KEPT = 64


@cache
def facts_key(read: Callable[[Note], Any]) -> str:
    return f"{read.__module__.rpartition('.')[2]}.{read.__name__}"


class _Known(NamedTuple):
    """What is known of a readable file, from a check of it or from the cache."""

    data: bytes
    links: list[Link]
    facts: dict[str, Any]  # by `facts_key`
    is_sound: bool = False  # a check has found no secret in it


class _Disk:
    """What the snapshots of one store share."""

    def __init__(self, target: Target, locator: Locator) -> None:
        self.store = target.store
        self.target = target
        self.locator = locator
        self.repo = repo_root(self.store.root)
        self.files: dict[str, bytes | Unreadable | None] = {}
        self.known: dict[str, _Known] = {}
        self.notes: dict[str, Note] = {}
        self.secrets: dict[bytes, frozenset[str]] = {}
        self.may_cache = False
        self.since = ""
        self.replaced: Mapping[str, bytes | None] = {}
        self.speller = Speller()
        self._prefix = os.path.join(self.store.root, "")
        self._is_link = cache(os.path.islink)
        self._real_paths: dict[str, str] = {}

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

    def real_path(self, path: str) -> str:
        """As `os.path.realpath`, with each folder resolved once."""
        if path not in self._real_paths:
            folder, name = os.path.split(path)
            if name in ("", ".", "..") or self._is_link(path):
                self._real_paths[path] = os.path.realpath(path)
            else:
                self._real_paths[path] = os.path.join(self.real_path(folder), name)
        return self._real_paths[path]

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
    def __init__(
        self, disk: _Disk, target: Target, today: "date", changes: Mapping[str, bytes | None], is_earlier: bool = False
    ) -> None:
        self._disk = disk
        self.target = target
        self.store = disk.store
        self.repo = disk.repo
        self.today = today
        self.changes = changes  # by name; None is a deleted file
        self.is_earlier = is_earlier  # it shows the commit `since`, so the project's code is judged as it was then

    @classmethod
    def of(cls, target: Target, locator: Locator, today: "date") -> "Snapshot":
        return cls(_Disk(target, locator), target, today, {})

    def reread(self) -> "Snapshot":
        """The store as it is on disk now."""
        fresh = Snapshot.of(self.target, self._disk.locator, self.today)
        fresh.may_cache = self.may_cache
        return fresh

    def refocused(self, target: Target) -> "Snapshot":
        """The same files and changes, with another part of the store to judge."""
        return Snapshot(self._disk, target, self.today, self.changes, self.is_earlier)

    def narrowed(self, names: Iterable[str]) -> "Snapshot":
        """The same run, judging only those of its files that are among `names`."""
        part = self.refocused(self.target)
        part.names, part.focus = self.names, sorted(set(names).intersection(self.focus))
        return part

    def with_changes(self, changes: Mapping[str, bytes | None]) -> "Snapshot":
        if not changes:
            return self
        return Snapshot(self._disk, self.target, self.today, {**self.changes, **changes}, self.is_earlier)

    def compare_with(self, commit: str, old_bytes: Mapping[str, bytes | None]) -> "Snapshot":
        """Make `commit` this run's `since`, and give the store as it was then. It is empty for an agent's write."""
        self._disk.since, self._disk.replaced = commit, old_bytes
        return Snapshot(self._disk, self.target, self.today, {**self.changes, **old_bytes}, is_earlier=True)

    @property
    def replaced(self) -> Mapping[str, bytes | None]:
        """The earlier bytes of the files that differ from what this run compares with."""
        return self._disk.replaced

    def since(self, repo: str) -> str:
        """The commit of that repository which `--since` compares with. Empty if there is none."""
        return self._disk.since if repo == self.repo else ""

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
            is_sound = self.knows(name) and self._disk.known[name].is_sound
            try:
                note = Note(self.store, name, data, self.today, is_sound)
            except Unreadable:
                return None
        notes[name] = note
        if len(notes) > _NOTES_KEPT:
            del notes[next(iter(notes))]
        return note

    def search(self, names: Iterable[str], queries: Iterable[Query]) -> Iterator[str]:
        """Those of the files with an entry that meets one of the queries. None is parsed."""
        wanted = list(set(queries))
        are_ascii = all(probe.isascii() for query in wanted for probe in query.probes)
        by_entry = not self.store.profile.entry_separator
        return (name for name in names if wanted and meets_any(self.data(name) or b"", wanted, are_ascii, by_entry))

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
        known = self._known(name)
        return known.links if known else []

    def facts(self, name: str, read: Callable[[Note], Result]) -> Result | None:
        """What `read`, a rule's `facts`, finds in a file, without parsing it again. None if it is unreadable.

        The result may come from the cache, where tuples have become lists.
        """
        known, key = self._known(name), facts_key(read)
        if known is None:
            return None
        if key not in known.facts and (note := self.note(name)):
            known.facts[key] = read(note)
        return known.facts.get(key)

    def remember(self, name: str, links: list[Link], facts: dict[str, Any]) -> None:
        """Record what a check has found in a file that is readable and has no secret."""
        self._disk.known[name] = _Known(self.data(name) or b"", links, facts, is_sound=True)

    def knows(self, name: str) -> bool:
        """Whether the file has been parsed as it is now, in this run or in a cached one."""
        known = self._disk.known.get(name)
        return known is not None and known.data == self.content(name)

    def _known(self, name: str) -> _Known | None:
        if not self.knows(name):
            note = self.note(name)
            if note is None:
                return None
            self._disk.known[name] = _Known(note.document.data, note.links, {})
        return self._disk.known[name]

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

    def real_path(self, path: str) -> str:
        return self._disk.real_path(path)

    def in_bounds(self, path: str) -> bool:
        """Whether a path, with its links resolved, stays in the repository, or without one, in the store."""
        return "\0" not in path and self._disk.in_bounds(self._disk.real_path(path))

    def stored_name(self, name: str) -> str:
        """The file's own name, where the file system also finds it under this one, as in another letter case."""
        path, root = self.store.path(name), self.store.root
        if not (is_within(path, root) and self.in_bounds(path)):
            return name
        stored = self._disk.speller.as_stored(path, root)
        return name if stored == path else name_in(root, stored)

    def exists(self, name: str) -> bool | None:
        """`name` may lead out of the store with `..`. None if it leads out of bounds, where nothing is looked at."""
        if name in self.changes:
            return self.changes[name] is not None
        if self._disk.files.get(name) is not None:
            return True
        if self.changes and (stored := self.stored_name(name)) in self.changes:
            return self.changes[stored] is not None
        path = self.store.path(name)
        return os.path.exists(path) if self.in_bounds(path) else None

    def has_folder(self, name: str) -> bool:
        """Whether it is a folder on disk, which the changes have not emptied of notes."""
        prefix = f"{name}/"
        if any(other.startswith(prefix) for other in self.changes):
            return any(other.startswith(prefix) for other in self.names)
        return os.path.isdir(self.store.path(name))

    @property
    def committed(self) -> dict[str, bytes]:
        """The last commit's bytes of the judged Markdown files that may have changed since, deleted ones too."""
        return self._disk.committed

    def _belongs(self, name: str) -> bool:
        if self.store.loose:
            return name in self.target.files
        store = self._disk.locator.store_of(self.store.path(name))
        return store is not None and store.root == self.store.root
