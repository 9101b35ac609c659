"""The archive's format: JSON lines in `.memlint/archive/`, one new file per run.

A file is named after its content and never changes, so two clones that both compact cannot conflict.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from memlint.errors import Unreadable
from memlint.store.paths import shown
from memlint.store.reading import read_text
from memlint.store.recognition import children
from memlint.store.snapshot import Snapshot
from memlint.store.store import OWN_FOLDER

FORMAT_VERSION = 1
FOLDER = f"{OWN_FOLDER}/archive"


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
    """The id leaves the date out, so that every clone gives a piece the same one."""
    digest = hashlib.sha256(json.dumps([file, section, text]).encode()).hexdigest()
    return Record(digest[:10], date, file, section, lead_in, rule, kind, text)


def archive_file(records: Iterable[Record]) -> tuple[str, bytes]:
    """The name and the bytes of the file that holds these records."""
    unique = list({record.id: record for record in records}.values())
    lines = (json.dumps({"version": FORMAT_VERSION, **record._asdict()}, ensure_ascii=False) for record in unique)
    # Only a file name that is not UTF-8 can hold a lone surrogate, and the escape is valid JSON.
    data = "".join(f"{line}\n" for line in lines).encode("utf-8", "backslashreplace")
    return f"{FOLDER}/{unique[0].date}-{hashlib.sha256(data).hexdigest()[:12]}.jsonl", data


def read_archive(snapshot: Snapshot) -> tuple[list[Record], list[str]]:
    """Every record once, oldest first, and a message for each file that could not be read whole."""
    folder = snapshot.store.path(FOLDER)
    paths = (
        [entry.path for entry in children(folder) if entry.name.endswith(".jsonl")]
        if snapshot.in_bounds(folder)
        else []
    )
    records: dict[str, Record] = {}
    faults = []
    planned = {snapshot.store.path(name): data for name, data in snapshot.changes.items() if name.startswith(FOLDER)}
    for path in filter(snapshot.in_bounds, dict.fromkeys([*paths, *planned])):
        try:
            lines = ((planned[path] or b"").decode() if path in planned else read_text(path) or "").split("\n")
        except Unreadable as error:
            faults.append(f"{shown(path)}: {error.cause}")
            continue
        parsed = [(number, _parse(line)) for number, line in enumerate(lines, 1) if line.strip()]
        records.update((record.id, record) for _, record in parsed if record)
        if bad := [number for number, record in parsed if record is None]:
            faults.append(f"{shown(path)}:{bad[0]}: skipped a record that is damaged, or from a newer memlint")
    return list(records.values()), faults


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
