"""The archive's format: JSON lines in `.memlint/archive/`, in new files for each run.

A file is named after its content and never changes, so two clones that both compact cannot conflict.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from memlint import errors
from memlint.document.source import decode, read_bytes
from memlint.errors import Unreadable
from memlint.store.note import OWN_FOLDER
from memlint.store.snapshot import Snapshot
from memlint.system.paths import children, shown

FORMAT_VERSION = 1
FOLDER = f"{OWN_FOLDER}/archive"
_PART_BYTES = 8 * 1024 * 1024
# One record may hold a whole note, grown by JSON's escapes.
_LARGEST_PART_BYTES = 7 * errors.FILE_BYTES


class Record(NamedTuple):
    id: str
    date: str
    file: str  # its name in the store
    section: tuple[str, ...]  # the headings above it, as Markdown lines
    lead_in: str
    rule: str
    kind: str  # `entry`, `heading`, `section`, `field` or `file`
    text: str


def new_record(date: str, file: str, section: tuple[str, ...], lead_in: str, rule: str, kind: str, text: str) -> Record:
    """A record whose id leaves the date out, so that every clone gives a piece the same one."""
    digest = hashlib.sha256(json.dumps([file, section, text]).encode()).hexdigest()
    return Record(digest[:10], date, file, section, lead_in, rule, kind, text)


def archive_files(records: Iterable[Record]) -> dict[str, bytes]:
    """The files that hold these records, by name: one, unless it would be very large."""
    parts: list[list[bytes]] = []
    room, date = 0, ""
    for record in {record.id: record for record in records}.values():
        line = json.dumps({"version": FORMAT_VERSION, **record._asdict()}, ensure_ascii=False)
        # Only a file name that is not UTF-8 can hold a lone surrogate, and the escape is valid JSON.
        data = f"{line}\n".encode("utf-8", "backslashreplace")
        if len(data) > room:
            parts.append([])
            room = _PART_BYTES
        parts[-1].append(data)
        room, date = room - len(data), record.date
    return {f"{FOLDER}/{date}-{hashlib.sha256(data).hexdigest()[:12]}.jsonl": data for data in map(b"".join, parts)}


def read_archive(snapshot: Snapshot) -> tuple[list[Record], list[str]]:
    """Every record once, oldest first, and a message for each file that could not be read whole."""
    folder = snapshot.store.path(FOLDER)
    entries = children(folder) if snapshot.in_bounds(folder) else []
    paths = [entry.path for entry in entries if entry.name.endswith(".jsonl")]
    records: dict[str, Record] = {}
    faults = []
    planned = {snapshot.store.path(name): data for name, data in snapshot.changes.items() if name.startswith(FOLDER)}
    for path in filter(snapshot.in_bounds, dict.fromkeys([*paths, *planned])):
        try:
            data = planned[path] if path in planned else read_bytes(path, _LARGEST_PART_BYTES)
            lines = decode(data or b"").text.split("\n")
        except Unreadable as error:
            faults.append(f"{shown(path)}: {error.cause}")
            continue
        parsed = [(number, _parse(line)) for number, line in enumerate(lines, 1) if line.strip()]
        records.update((record.id, record) for _, record in parsed if record)
        if bad := [number for number, record in parsed if record is None]:
            faults.append(f"{shown(path)}:{bad[0]}: skipped a record that is damaged, or from a newer memlint")
    return list(records.values()), faults


def notes_in(data: bytes) -> set[str]:
    """The names of the notes that an archive file holds text from, as far as it can be read."""
    try:
        lines = decode(data).text.split("\n")
    except Unreadable:
        return set()
    return {record.file for record in map(_parse, lines) if record}


def _parse(line: str) -> Record | None:
    try:
        row = json.loads(line)
        values = {key: row[key] for key in Record._fields}
        section = tuple(values.pop("section"))
        texts = [*values.values(), *section]
        "".join(texts).encode("utf-8", "surrogateescape")
        return Record(section=section, **values) if row["version"] <= FORMAT_VERSION else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
