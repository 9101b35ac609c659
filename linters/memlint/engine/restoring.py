"""Put an archived piece back in its section, marked so that the next run leaves it."""

import posixpath
import re
from collections import Counter
from unicodedata import normalize

from memlint.classify.metrics import is_cut_from
from memlint.classify.stamps import bare_text
from memlint.document.blocks import Block, Kind, wording
from memlint.document.directives import KEEP_MARK
from memlint.document.document import Document
from memlint.document.edits import Edit, apply_edits
from memlint.engine.applying import edited
from memlint.engine.plan import Plan
from memlint.engine.writing import obstacle_to_writing
from memlint.errors import MemlintError, Unreadable
from memlint.repairs.insertion import insert_after
from memlint.repairs.sections import Addition, place_in_sections
from memlint.rules.model import MEMORY
from memlint.store.archive import Record, read_archive
from memlint.store.note import Note
from memlint.store.paths import shown
from memlint.store.snapshot import Snapshot

_KEEP_FILE = "<!-- memlint: ignore-file duplicate-repo-path -->"


def plan_restore(snapshot: Snapshot, record: Record) -> Plan:
    """The plan is empty if the piece is there already. The archive keeps its copy."""
    name = _home(snapshot, record)
    place = shown(snapshot.store.path(name))
    if obstacle := obstacle_to_writing(snapshot.store, name):
        raise MemlintError(f"cannot restore to {place}: {obstacle}")
    try:
        content = snapshot.content(name)
        if isinstance(content, Unreadable):
            raise content
        note = Note(snapshot.store, name, content or b"", snapshot.today)
        data = _with_record(note, record).document.data
    except Unreadable as error:
        raise MemlintError(f"cannot restore to {place}: {error.cause}") from None
    return Plan(snapshot, snapshot.with_changes({name: data}), [], Counter(), [])


def _home(snapshot: Snapshot, record: Record) -> str:
    """The archive may come from a clone, so its file name is checked."""
    name = record.file
    is_plain = (
        "\0" not in name and name == posixpath.normpath(name) and not name.startswith(("/", "..")) and "\\" not in name
    )
    if not is_plain or snapshot.store.role(name) not in MEMORY:
        raise MemlintError(f"cannot restore {record.id}: `{name}` is not a note of this store")
    if record.kind == "file" or snapshot.content(name) is not None:
        return name
    return _merged_into(snapshot, name) or name


def _merged_into(snapshot: Snapshot, name: str) -> str | None:
    """The twin that took in a note which the archive shows as merged: it has a fuller path, and that note's text."""
    records = read_archive(snapshot)[0]
    whole = next((record for record in reversed(records) if record.kind == "file" and record.file == name), None)
    if whole is None:
        return None
    old = Document.from_text(whole.text)
    summary = old.frontmatter.text("summary") if old.frontmatter else None
    texts = [wording(bare_text(entry.text)) for entry in old.entries] or [wording(summary or "")]
    (stem, folders), twins = _path_words(name), []
    for other in snapshot.names:
        its_stem, its_folders = _path_words(other)
        if its_stem == stem and folders <= its_folders and (note := snapshot.note(other)):
            held = wording("\n".join([note.document.text, *(r.text for r in records if r.file == other)]))
            if 2 * sum(text in held for text in texts) > len(texts):
                twins.append(other)
    return twins[0] if len(twins) == 1 else None


def _path_words(name: str) -> tuple[str, set[str]]:
    """Without what twins may differ in: letter case, `.git`, and the spelling of a remote's address."""
    *folders, file = re.split(r"[/:]", normalize("NFC", name).casefold())
    words = {folder.rpartition("@")[2].removeprefix("www.") for folder in folders}
    return file.removesuffix(".md").removesuffix(".git"), words


def _with_record(note: Note, record: Record) -> Note:
    document = note.document
    if record.kind == "file":
        if document.text and not document.text.startswith(record.text.rstrip("\n")):
            raise MemlintError(f"cannot restore {record.id}: {record.file} exists, and would be overwritten")
        return note if document.text else note.with_bytes(f"{record.text.rstrip()}\n\n{_KEEP_FILE}\n".encode())
    if document.separator:
        if wording(record.text) in wording(document.text):
            return note
        marked, cut = f"{KEEP_MARK} {record.text}", _cut_from(record, document)
        last = document.blocks[-1] if document.blocks else None
        return edited(note, [Edit(cut.start, cut.end, marked) if cut else insert_after(document, last, marked)])
    section = tuple(line for line in record.section if line.startswith("#"))
    present = {wording(block.text) for block in document.blocks}
    blocks = Document.from_text(f"\n.\n\n{record.text}").blocks[1:]
    if all(wording(block.text) in present for block in blocks):
        return note
    # The mark goes above each block but a heading, which it would part from its section.
    starts = [block.start - 4 for block in blocks if block.kind is not Kind.HEADING]
    marked = apply_edits(record.text, [Edit(start, start, f"{KEEP_MARK}\n") for start in starts])
    if cut := _cut_from(record, document):
        return edited(note, [Edit(cut.start, cut.end, marked)])
    if note.working_memory and blocks and blocks[0].kind is Kind.HEADING:
        end = len(document.text[: note.working_memory[1]].rstrip("\n"))
        return edited(note, [Edit(end, end, f"\n\n{marked}")])
    if document.title and section and section[0].startswith("# "):
        section = section[1:]
    return edited(note, place_in_sections(document, [Addition(section, record.lead_in, marked)]))


def _cut_from(record: Record, document: Document) -> Block | None:
    """What stayed of an entry that only lost its metrics. The whole entry takes its place."""
    if record.rule != "pr-metrics":
        return None
    entries = (entry for entry in document.entries if entry.section == record.section)
    rests = [entry for entry in entries if is_cut_from(entry.text, record.text)]
    return max(rests, key=lambda entry: len(entry.text), default=None)
