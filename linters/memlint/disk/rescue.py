"""Archive the text that an undo would leave nowhere."""

import contextlib
import os
import re
from collections.abc import Iterator
from datetime import date

from memlint.disk import access, files
from memlint.disk.journal import Change, Journal
from memlint.disk.secrets import learn_secrets
from memlint.document.blocks import Block, Kind, wording
from memlint.document.directives import KEEP_MARK
from memlint.document.secrets import redact
from memlint.errors import MemlintError, Unreadable
from memlint.store import archive
from memlint.store.archive import Record
from memlint.store.discover import Target
from memlint.store.note import OWN_FOLDER, Note, Store
from memlint.store.recognize import Locator
from memlint.store.settings import Configs
from memlint.store.snapshot import Snapshot
from memlint.system.paths import name_in

_REASON = "undo"
# What these commands write is derived from the text that the undo brings back.
_BRING_NO_TEXT = (
    "memlint --fix",
    "memlint compact",
    "memlint compact --aggressive",
    "memlint hook git",
    "memlint archive",
    "memlint baseline",
)
_LAYOUT = (Kind.HEADING, Kind.SEPARATOR, Kind.COMMENT)


def lost_text(store: Store, run: Journal, way_back: list[Change]) -> list[Record]:
    """The entries that the run brought, and that no file would hold once it is taken back."""
    if run.command in _BRING_NO_TEXT:
        return []
    today = date.today().isoformat()
    staying = {wording(block.text) for change in run.changes for block in _blocks(store, change.path, change.before)}
    leaving = []
    for change in way_back:
        name = name_in(store.root, change.path)
        if archive.is_archive(name):  # A run may have archived what it had just added.
            leaving += [record for record in archive.records_in(change.before or b"") if record.kind == "entry"]
        for block in _blocks(store, change.path, change.before):
            if block.kind is Kind.RECEIPTS and _pull_requests(change.before) <= _pull_requests(change.after):
                continue  # Its numbers come back with their entries.
            lead_in = block.lead_in.text if block.lead_in else ""
            leaving.append(archive.new_record(today, name, block.section, lead_in, _REASON, "entry", block.text))
    lost = [record for record in leaving if wording(record.text) not in staying]
    archived = list(_archived_texts(store, way_back)) if lost else []
    lost = [
        record for record in lost if not any(record.text.removeprefix(KEEP_MARK).strip() in text for text in archived)
    ]
    if lost:
        with contextlib.suppress(MemlintError):  # A broken config must not stand in the way of an undo.
            learn_secrets(Snapshot.of(Target(store, ("",)), Locator(Configs()), date.today()))
    return [_without_secrets(record._replace(date=today, rule=_REASON)) for record in lost]


def _without_secrets(record: Record) -> Record:
    section = tuple(map(redact, record.section))
    return record._replace(section=section, lead_in=redact(record.lead_in), text=redact(record.text))


def archiving(store: Store, records: list[Record]) -> list[Change]:
    """The changes that add the records to the archive, for those to read who can read their notes."""
    changes = []
    for name, data in archive.archive_files(store, records).items():
        path = os.path.realpath(store.path(name))
        change = Change(path, files.current(path), data)
        if allowed := access.for_text_of(map(store.path, archive.notes_in(data)), path):
            change = change._replace(mode=allowed.mode, owner=allowed.owner)
        if change.before != data:
            changes.append(change)
    return changes


def _blocks(store: Store, path: str, data: bytes | None) -> list[Block]:
    """The blocks of a note that say something. None for memlint's own files."""
    name = name_in(store.root, path)
    if data is None or name.startswith(f"{OWN_FOLDER}/"):
        return []
    try:
        blocks = Note(store, name, data, date.today()).document.blocks
    except Unreadable:
        return []
    return [block for block in blocks if block.kind not in _LAYOUT]


def _pull_requests(data: bytes | None) -> set[bytes]:
    return set(re.findall(rb"PR#\d+", data or b""))


def _archived_texts(store: Store, way_back: list[Change]) -> Iterator[str]:
    """What other commands have archived and the undo leaves there, such as the source of a restored entry."""
    removed = {change.path for change in way_back}
    for path in archive.archive_paths(store):
        if path not in removed:
            records = archive.records_in(files.current(path) or b"")
            yield from (record.text for record in records if record.rule != _REASON)
