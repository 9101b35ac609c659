"""What a judge sees of a project beside the notes under review. It is only read, and its secrets are hidden."""

import os
import posixpath
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain

from memlint.commands.review.items import Context, json_bytes
from memlint.document.document import Document
from memlint.document.secrets import redact
from memlint.document.source import read_bytes
from memlint.errors import Unreadable
from memlint.rules.rule import MEMORY
from memlint.store.instructions import instruction_files, project_folders
from memlint.store.note import OWN_FOLDER, Note
from memlint.store.repository import Repositories
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo
from memlint.system.paths import children, is_within, shown

_MANIFESTS = (
    "package.json pyproject.toml requirements.txt Cargo.toml go.mod Gemfile composer.json pom.xml build.gradle "
    "build.gradle.kts pubspec.yaml Package.swift mix.exs deno.json Makefile justfile"
)
_LONGEST = {"instructions": 32_000, "manifest": 4_000, "files": 6_000, "note": 16_000}  # bytes of one text
_SHORTEST_PART = 500
_FILES_LISTED = 150


class Project:
    """The notes of one store that are about the same repository as the note `name`."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self._snapshot = snapshot
        self._name = name

    def context(self, shown_paths: Collection[str], room: int) -> list[Context]:
        """As much as fits in `room` bytes, the most useful first, without the notes that are shown already."""
        notes = (note for note in self._notes if note["path"] not in shown_paths)
        taken: list[Context] = []
        for whole in chain(self._instructions, self._listing, self._manifests, notes):
            if room < _SHORTEST_PART:
                break
            taken.append({**whole, "text": _start_of(whole["text"], min(room, _LONGEST[whole["kind"]]))})
            room -= json_bytes(taken[-1])
        return taken

    @cached_property
    def places(self) -> frozenset[str]:
        """`PATH:LINE` of each line that stays whatever the review does: of instruction files and of unjudged notes."""
        judged = {shown(self._snapshot.store.path(name)) for name in self._snapshot.focus}
        texts = (one for one in [*self._instructions, *self._notes] if one["path"] not in judged)
        return frozenset(f"{one['path']}:{line.partition(':')[0]}" for one in texts for line in one["text"].split("\n"))

    @cached_property
    def _repo(self) -> str | None:
        return Repositories(self._snapshot.store).of(self._name)

    @cached_property
    def _top(self) -> str | None:
        """None if the project is not on this machine."""
        if self._repo is None and self._snapshot.store.profile.repos_folder:
            return None
        folders = project_folders(self._snapshot.store.root, self._repo)
        return folders[-1] if folders else None

    @cached_property
    def _instructions(self) -> list[Context]:
        files = instruction_files(self._snapshot, self._repo) if self._top else {}
        return [{"kind": "instructions", "path": name, "text": _numbered(file)} for name, file in files.items()]

    @cached_property
    def _file_names(self) -> list[str]:
        if self._top is None:
            return []
        if self._repo is None:
            return sorted(entry.name for entry in children(self._top) if not entry.name.startswith("."))
        git = Repo(self._repo, check=False)
        return sorted(name for name in {*git.tracked(), *git.untracked()} if f"{OWN_FOLDER}/" not in name)

    @cached_property
    def _listing(self) -> list[Context]:
        """Every file of a small project. Of a large one, as many levels as fit."""
        names = self._file_names
        for depth in (4, 3, 2, 1):
            if len(names) > _FILES_LISTED:
                names = list(dict.fromkeys(_to_depth(name, depth) for name in names))
        return [{"kind": "files", "path": ".", "text": redact("\n".join(names))}] if names else []

    @cached_property
    def _manifests(self) -> list[Context]:
        wanted = _MANIFESTS.split()
        names = [name for name in self._file_names if name.count("/") <= 1 and posixpath.basename(name) in wanted]
        found: list[Context] = []
        for name in sorted(names, key=lambda name: name.count("/"))[:6]:
            path = os.path.realpath(os.path.join(self._top or "", name))
            if is_within(path, self._top or "") and os.path.basename(path) in wanted:  # A link could lead to `.env`.
                try:
                    found.append({"kind": "manifest", "path": name, "text": _hidden(Document(read_bytes(path) or b""))})
                except Unreadable:
                    continue
        return found

    @cached_property
    def _notes(self) -> list[Context]:
        snapshot = self._snapshot
        return [
            {"kind": "note", "path": shown(snapshot.store.path(note.name)), "text": _numbered(note.document)}
            for note in self._read_notes()
        ]

    def _read_notes(self) -> Iterator[Note]:
        snapshot, own = self._snapshot, project_of(self._snapshot, self._name)
        for name in snapshot.with_role(*MEMORY):
            if project_of(snapshot, name) == own and not snapshot.is_excluded(name):
                note = snapshot.note(name)
                if note and not note.is_declared_log:
                    yield note


def project_of(snapshot: Snapshot, name: str) -> str:
    """In a store that serves many repositories, the one that a note is about; otherwise empty."""
    folder = snapshot.store.profile.repos_folder
    if folder and name.startswith(f"{folder}/"):
        return "/".join(name.removesuffix(".md").split("/")[1:4])
    return ""


def _hidden(document: Document) -> str:
    return document.redacted(0, len(document.text))


def _numbered(document: Document) -> str:
    """Each line after its number, so that a verdict can name it."""
    lines = enumerate(_hidden(document).split("\n"), 1)
    return "\n".join(f"{number}: {line}" for number, line in lines if line.strip())


def _start_of(text: str, room: int) -> str:
    data = text.encode("utf-8", "replace")
    return text if len(data) <= room else data[:room].decode("utf-8", "ignore").rpartition("\n")[0] + "\n…"


def _to_depth(name: str, depth: int) -> str:
    parts = name.split("/")
    return name if len(parts) <= depth else "/".join(parts[:depth]) + "/"
