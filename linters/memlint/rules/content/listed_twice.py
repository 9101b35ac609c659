"""A note that a store has twice: as two lines of its index, or as two files."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from memlint.document.blocks import Block
from memlint.document.links import MARKDOWN, WIKI
from memlint.fixes.fix import Fix
from memlint.rules.content.copies import duplicates
from memlint.rules.rule import OtherEntry, Problem, Revision
from memlint.store.links import spellings
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.paths import children, matches_any

_SHORTEST_TWIN_BYTES = 60  # stubs are alike by chance
_OPENING_LINK = r"\[(?P<label>[^\[\]\n]*+)\]\((?P<path>[^()\n]++)\)|\[\[(?P<page>[^\[\]\n]++)\]\]"
_LISTING = rf"\s*+[-*+] ++\**+(?:{_OPENING_LINK})\**+(?P<hook>.*)"
_BOM = b"\xef\xbb\xbf"


def notes_held_twice(snapshot: Snapshot) -> Iterator[Problem]:
    """The part of `duplicate-entry` that sees the store. It applies where an index must list the notes."""
    if not snapshot.store.profile.orphans or snapshot.store.loose:
        return
    yield from _twin_files(snapshot)
    for name in snapshot.focus:
        if snapshot.store.role(name) in (Role.INDEX, Role.COLD_INDEX):
            paths = [posixpath.normpath(link.target) for link in snapshot.links(name) if link.kind in (MARKDOWN, WIKI)]
            if len(set(paths)) < len(paths) and (index := snapshot.note(name)):
                yield from _repeated_lines(index)


def twins_of_changed(revision: Revision) -> list[str]:
    """The files that a change may have turned into copies."""
    if not revision.now.store.profile.orphans:
        return []
    return [name for group in _twins(revision.now.narrowed(revision.changed)) for name in group]


def _repeated_lines(index: Note) -> Iterator[Problem]:
    """Two lines that open with the same link. With different labels, they may point at two facts of one note."""
    seen: dict[str, tuple[Block, re.Match[str]]] = {}
    lines = list(_listings(index))
    counts = Counter(target for _, _, target in lines)
    for entry, line, target in lines:
        first, first_line = seen.setdefault(target, (entry, line))
        if first is entry:
            continue
        fix = None
        if _says_no_more(line, first_line):
            fix = _removal(entry)
        elif _says_no_more(first_line, line):
            fix = _removal(first)
            seen[target] = entry, line
        other = OtherEntry(index.name, index.document.line_of(first.start), "lists the same note as")
        message, remedy = f"line {other.line} lists `{target}` too", "Keep one line, with what both say."
        is_guess = fix is None and _plain(line["label"]) != _plain(first_line["label"])
        if not (is_guess and counts[target] > 2):  # So many are a habit, not what a merge left.
            yield Problem(entry.start, entry.end, message, remedy, fix, index.name, other=other, doubtful=is_guess)


def _listings(index: Note) -> Iterator[tuple[Block, re.Match[str], str]]:
    """Each item that opens with a link to a whole note, with its parts and its target. Exact repeats are left out."""
    for entry in index.document.entries:
        line = re.match(_LISTING, entry.text, re.DOTALL)
        if line and entry not in duplicates(index):
            if line["page"]:
                yield entry, line, line["page"]
            elif line["path"].endswith(".md") and ":" not in line["path"]:
                yield entry, line, posixpath.normpath(line["path"])


def _removal(line: Block) -> Fix | None:
    return None if line.introduces or "<!--" in line.text else Fix.archiving([line])


def _says_no_more(line: re.Match[str], other: re.Match[str]) -> bool:
    return all(_plain(part) in _plain(other[0]) for part in (line["label"], line["hook"]))


def _plain(text: str | None) -> str:
    """Its words between spaces, so that one such text holds another only in whole words."""
    return " ".join(["", *re.findall(r"[^\W_]+|[<>=!+%]", (text or "").casefold()), ""])


def _twin_files(snapshot: Snapshot) -> Iterator[Problem]:
    groups = list(_twins(snapshot))
    if not groups:
        return
    from memlint.fixes.merge import mended, merge_into

    indexes = snapshot.with_role(Role.INDEX, Role.COLD_INDEX)
    listed = [spellings(link, index)[0] for index in indexes for link in snapshot.links(index)]
    place = {name: number for number, name in enumerate(dict.fromkeys(listed))}
    for group in groups:
        notes = [note for note in map(snapshot.note, group) if note and not (note.is_read_only or note.is_log)]
        notes.sort(key=lambda note: (place.get(note.name, len(place)), len(note.name), note.name))
        for copy in notes[1:]:
            kept = notes[0]
            # The copy goes to the archive, where no secret may.
            fix = partial(merge_into, snapshot, copy, kept) if mended(copy) and not copy.document.credentials else None
            message, remedy = f"the note is an exact copy of `{kept.name}`", "Keep one, and point the links at it."
            yield Problem(0, 0, message, remedy, fix, copy.name, (kept.name,), key="")


def _twins(snapshot: Snapshot) -> list[list[str]]:
    """The groups of notes in one folder that have the text of a judged one. Two projects may well share a note."""
    store = snapshot.store
    groups: dict[tuple[str, bytes], list[str]] = {}

    def add(name: str) -> None:
        text = (snapshot.data(name) or b"").removeprefix(_BOM).replace(b"\r\n", b"\n")
        if len(text) >= _SHORTEST_TWIN_BYTES and store.role(name) in (Role.NOTE, Role.PAGE):
            groups.setdefault((posixpath.dirname(name), text), []).append(name)

    for name in snapshot.focus:
        add(name)
    judged = set(groups)
    for name in _others_of_like_size(snapshot, judged):
        add(name)
    twins = (groups[key] for key in groups if key in judged and len(groups[key]) > 1)
    return [group for group in twins if not any(matches_any(store.profile.not_orphans, name) for name in group)]


def _others_of_like_size(snapshot: Snapshot, texts: set[tuple[str, bytes]]) -> Iterator[str]:
    """The files that are not judged and may hold one of the texts, so that a check of one note reads few others."""
    judged = set(snapshot.focus)
    sizes = {len(text) + ends + mark for _, text in texts for ends in (0, text.count(b"\n")) for mark in (0, len(_BOM))}
    for folder in sorted({folder for folder, _ in texts}):
        for entry in children(snapshot.store.path(folder)):
            name = posixpath.join(folder, entry.name)
            if name not in judged and entry.is_file(follow_symlinks=False):
                with suppress(OSError):
                    if entry.stat().st_size in sizes and not snapshot.is_excluded(name):
                        yield name
