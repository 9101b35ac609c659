"""The text that a review may show, each piece with its id."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from memlint.commands.archive import whole_notes
from memlint.commands.review.context import Project, project_of
from memlint.disk.secrets import learn_secrets
from memlint.document.blocks import Block, Entry, Kind
from memlint.document.secrets import redact
from memlint.engine.linter import allowed_fix
from memlint.errors import MemlintError
from memlint.fixes.fix import Fix
from memlint.fixes.outline import CONTENT
from memlint.rules.content.changelog import lists_a_note
from memlint.rules.rule import MEMORY
from memlint.store.finished import is_retired
from memlint.store.note import Note, once_per_note, overlaps
from memlint.store.snapshot import Snapshot
from memlint.text.code import Span


class Subject(NamedTuple):
    """What a verdict can be about: an entry, a table, a code block, a quote, or a whole note."""

    note: Note
    block: Block
    is_open: bool  # False: it is only shown, and no verdict may touch it

    @property
    def is_whole_note(self) -> bool:
        return self.block is _whole(self.note)

    @property
    def line(self) -> int:
        return self.note.document.line_of(self.block.start)

    @property
    def end_line(self) -> int:
        return self.note.document.line_of(self.block.end - 1)


class Subjects:
    """Those of some stores. An id follows the note's name, the section and the text, so it outlasts other saves."""

    def __init__(self, snapshots: Sequence[Snapshot]) -> None:
        for snapshot in snapshots:
            learn_secrets(snapshot)
        self.snapshots = {snapshot.store.root: snapshot for snapshot in snapshots}
        found = [pair for snapshot in snapshots for note in _notes(snapshot) for pair in _identified(note, snapshot)]
        counts = Counter(key for key, _ in found)  # Two stores may hold the same note.
        self.by_id = {_id(key, one.note.store.root if counts[key] > 1 else ""): one for key, one in found}
        self._projects: dict[tuple[str, str], Project] = {}
        self.by_note: dict[Note, dict[str, Subject]] = {}
        for key, subject in self.by_id.items():
            self.by_note.setdefault(subject.note, {})[key] = subject

    def __getitem__(self, key: str) -> Subject:
        return self.by_id[key]

    def snapshot_of(self, note: Note) -> Snapshot:
        return self.snapshots[note.store.root]

    def project(self, note: Note) -> Project:
        snapshot = self.snapshot_of(note)
        key = note.store.root, project_of(snapshot, note.name)
        return self._projects.setdefault(key, Project(snapshot, note.name))

    def id_at(self, place: str) -> str | None:
        """The id of the text at `PATH:LINE`."""
        return self._by_place.get(place)

    @cached_property
    def _by_place(self) -> dict[str, str]:
        places = {}
        for note, subjects in self.by_note.items():
            path = note.shown_path
            for key, subject in subjects.items():
                places.update({f"{path}:{line}": key for line in range(subject.line, subject.end_line + 1)})
        return places


def is_marked_keep(note: Note, block: Block) -> bool:
    line_of = note.document.line_of
    return overlaps(_marked_lines(note), line_of(block.start), line_of(block.end - 1) + 1)


@once_per_note
def _marked_lines(note: Note) -> list[Span]:
    return sorted((mark.first_line, mark.last_line + 1) for mark in note.directives if mark.verb == "keep")


@once_per_note
def led_blocks(note: Note) -> dict[Block, list[Block]]:
    """For each lead-in, the list, table or code that would lose its meaning without it."""
    led: dict[Block, list[Block]] = {}
    above = None
    for block in note.document.blocks:
        if block.lead_in and block.kind in CONTENT:
            led.setdefault(block.lead_in, []).append(block)
        elif above and above.introduces and block.kind in CONTENT and not isinstance(block, Entry):
            led.setdefault(above, []).append(block)
        if block.kind is not Kind.COMMENT:
            above = block
    return led


def may_go_whole(note: Note, snapshot: Snapshot) -> bool:
    try:
        whole_notes(snapshot, [note])
    except MemlintError:
        return False
    return not _marked_lines(note) and redact(note.document.text) == note.document.text


@once_per_note
def _whole(note: Note) -> Block:
    return Block(Kind.PARAGRAPH, 0, note.document.text.rstrip())


def _notes(snapshot: Snapshot) -> Iterator[Note]:
    return (note for note in map(snapshot.note, snapshot.focus) if note and note.role in MEMORY)


def _identified(note: Note, snapshot: Snapshot) -> Iterator[tuple[str, Subject]]:
    if is_retired(note) and may_go_whole(note, snapshot):
        yield json.dumps([note.name, note.document.text]), Subject(note, _whole(note), True)
    is_named = note.name in snapshot.target.files
    blocks = [block for block in note.document.blocks if block.kind in CONTENT]
    copies = Counter((block.section, block.text) for block in blocks)
    seen = Counter[tuple[tuple[str, ...], str]]()
    for block in blocks:
        content = block.section, block.text
        seen[content] += 1
        if (is_named or not note.in_declared_log(block)) and _may_be_shown(note, block):
            # With the number of copies in it, a verdict that is applied twice does not take the next copy.
            key = json.dumps([note.name, *content, seen[content], copies[content]])
            yield key, Subject(note, block, not (lists_a_note(note, block) or is_marked_keep(note, block)))


def _id(key: str, root: str) -> str:
    return hashlib.sha256(json.dumps([key, root]).encode()).hexdigest()[:12]


def _may_be_shown(note: Note, block: Block) -> bool:
    """Not if it is protected, or if it or a line that it stands under holds a secret."""
    return allowed_fix(Fix.archiving([block]), note) and redact(block.text) == block.text
