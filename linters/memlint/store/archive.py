"""The archive's format: JSON lines in `.memlint/archive/`, in new files for each run.

A file is named after its content and never changes, so two clones that both compact cannot conflict.
The text of private notes goes to a second folder of the same form, which git does not see.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from memlint import errors
from memlint.document.source import decode, read_bytes
from memlint.errors import Unreadable
from memlint.store.note import OWN_FOLDER, Store
from memlint.store.snapshot import Snapshot
from memlint.store.visibility import private_name, private_notes
from memlint.system.paths import children, shown

FORMAT_VERSION = 1
FOLDER = f"{OWN_FOLDER}/archive"
PRIVATE_FOLDER = private_name(FOLDER)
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
    reason: str = ""  # why a review took it; left out of the file if empty


def new_record(date: str, file: str, section: tuple[str, ...], lead_in: str, rule: str, kind: str, text: str) -> Record:
    """A record whose id leaves the date out, so that every clone gives a piece the same one."""
    digest = hashlib.sha256(json.dumps([file, section, text]).encode()).hexdigest()
    return Record(digest[:10], date, file, section, lead_in, rule, kind, text)


def archive_files(store: Store, records: list[Record]) -> dict[str, bytes]:
    """The files that hold these records, by name. Those of private notes go to the private archive."""
    private = private_notes(store, (record.file for record in records), f"{FOLDER}/any.jsonl")
    shared = _files_in(FOLDER, (record for record in records if record.file not in private))
    return shared | _files_in(PRIVATE_FOLDER, (record for record in records if record.file in private))


def is_archive(name: str) -> bool:
    return name.startswith((f"{FOLDER}/", f"{PRIVATE_FOLDER}/"))


def archive_paths(store: Store) -> list[str]:
    """The files of both archives, oldest first."""
    entries = [entry for folder in (FOLDER, PRIVATE_FOLDER) for entry in children(store.path(folder))]
    return [entry.path for entry in sorted(entries, key=lambda entry: entry.name) if entry.name.endswith(".jsonl")]


def _files_in(folder: str, records: Iterable[Record]) -> dict[str, bytes]:
    """One file, unless it would be very large."""
    parts: list[list[bytes]] = []
    room, date = 0, ""
    for record in {record.id: record for record in records}.values():
        row = {"version": FORMAT_VERSION, **record._asdict()}
        if not record.reason:
            del row["reason"]
        line = json.dumps(row, ensure_ascii=False)
        # Only a file name that is not UTF-8 can hold a lone surrogate, and the escape is valid JSON.
        data = f"{line}\n".encode("utf-8", "backslashreplace")
        if len(data) > room:
            parts.append([])
            room = _PART_BYTES
        parts[-1].append(data)
        room, date = room - len(data), record.date
    return {f"{folder}/{date}-{hashlib.sha256(data).hexdigest()[:12]}.jsonl": data for data in map(b"".join, parts)}


def read_archive(snapshot: Snapshot) -> tuple[list[Record], list[str]]:
    """Every record once, oldest first, and a message for each file that could not be read whole."""
    paths = archive_paths(snapshot.store)
    records: dict[str, Record] = {}
    faults = []
    planned = {snapshot.store.path(name): data for name, data in snapshot.changes.items() if is_archive(name)}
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


def records_in(data: bytes) -> list[Record]:
    """The records of an archive file, as far as it can be read."""
    try:
        lines = decode(data).text.split("\n")
    except Unreadable:
        return []
    return list(filter(None, map(_parse, lines)))


def notes_in(data: bytes) -> set[str]:
    """The names of the notes that an archive file holds text from."""
    return {record.file for record in records_in(data)}


def _parse(line: str) -> Record | None:
    try:
        row = {"reason": "", **json.loads(line)}
        values = {key: row[key] for key in Record._fields}
        section = tuple(values.pop("section"))
        texts = [*values.values(), *section]
        "".join(texts).encode("utf-8", "surrogateescape")
        return Record(section=section, **values) if row["version"] <= FORMAT_VERSION else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
