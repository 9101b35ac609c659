"""The entries that a review decided to keep: JSON lines in `.memlint/kept/`, in a new file for each run.

A line names a note and the digest of an entry's text, so it stops applying when that text changes. As in the archive,
a file is named after its content and never changes, so two clones cannot conflict.
"""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memlint.document.blocks import Block
from memlint.document.source import decode, read_bytes
from memlint.errors import Unreadable
from memlint.store.note import OWN_FOLDER, Note, Store
from memlint.store.visibility import private_name, private_notes
from memlint.system.paths import children

FORMAT_VERSION = 1
FOLDER = f"{OWN_FOLDER}/kept"


class Mark(NamedTuple):
    """What a review recorded of an entry."""

    worth: int | None = None  # None: it was not rated
    is_provisional: bool = False  # It was only found to be no changelog, so a deep clean asks about it again.


Kept = dict[str, dict[str, Mark]]  # by the name of the note, and the digest of the entry


def read_kept(store: Store) -> Kept:
    """A damaged line is passed over, so its entry is only reported and asked about again."""
    kept: Kept = {}
    folders = [store.path(FOLDER), store.path(private_name(FOLDER))]
    for entry in (entry for folder in folders if os.path.realpath(folder) == folder for entry in children(folder)):
        if entry.name.endswith(".jsonl") and entry.is_file(follow_symlinks=False):
            try:
                data = read_bytes(entry.path)
            except Unreadable:
                continue
            for name, digest, mark in _rows(data or b""):
                old = kept.setdefault(name, {}).get(digest, mark)
                worth = old.worth if mark.worth is None else mark.worth
                kept[name][digest] = Mark(worth, old.is_provisional and mark.is_provisional)
    return kept


def kept_entries(note: Note, kept: Kept) -> list[Block]:
    digests = kept.get(note.name)
    return [entry for entry in note.document.entries if _digest(entry.text.encode()) in digests] if digests else []


def is_kept(note: Note, block: Block, kept: Kept) -> bool:
    return _digest(block.text.encode()) in kept.get(note.name, ())


def kept_mark(note: Note, block: Block, kept: Kept) -> Mark | None:
    return kept.get(note.name, {}).get(_digest(block.text.encode()))


def kept_files(store: Store, entries: Iterable[tuple[str, str, Mark]], date: str) -> dict[str, bytes]:
    """The files that record these entries: each a note's name, a text and its mark. Private notes get their own."""
    marks = {(name, _digest(text.encode())): mark for name, text, mark in entries}
    lines = [(name, digest, marks[name, digest]) for name, digest in sorted(marks)]
    private = private_notes(store, (name for name, _ in marks), f"{FOLDER}/any.jsonl")
    shared = _file_in(FOLDER, [line for line in lines if line[0] not in private], date)
    return shared | _file_in(private_name(FOLDER), [line for line in lines if line[0] in private], date)


def _file_in(folder: str, lines: list[tuple[str, str, Mark]], date: str) -> dict[str, bytes]:
    import json

    rows = []
    for name, digest, mark in lines:
        rows.append({"version": FORMAT_VERSION, "file": name, "entry": digest})
        if mark.worth is not None:
            rows[-1]["worth"] = mark.worth
        if mark.is_provisional:
            rows[-1]["provisional"] = True
    data = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    return {f"{folder}/{date}-{_digest(data)[:12]}.jsonl": data} if data else {}


def notes_in(data: bytes) -> set[str]:
    """The names of the notes that one of these files speaks of."""
    return {name for name, _, _ in _rows(data)}


def _digest(data: bytes) -> str:
    import hashlib  # A store with no kept entries saves loading OpenSSL.

    return hashlib.sha256(data).hexdigest()[:20]


def _rows(data: bytes) -> Iterator[tuple[str, str, Mark]]:
    import json

    try:
        lines = decode(data).text.split("\n")
    except Unreadable:
        return
    for line in lines:
        try:
            row = json.loads(line)
            if row["version"] <= FORMAT_VERSION:
                worth = row["worth"] if isinstance(row.get("worth"), int) else None
                yield str(row["file"]), str(row["entry"]), Mark(worth, row.get("provisional") is True)
        except (ValueError, KeyError, TypeError, RecursionError):
            continue
