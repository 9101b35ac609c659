"""Search archived, cold and vanished memory, and put a piece back."""

import math
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from memlint.classify.metrics import is_cut_from
from memlint.disk.secrets import learn_secrets
from memlint.document.blocks import Block, Kind, wording
from memlint.document.directives import KEEP_MARK
from memlint.document.document import Document
from memlint.document.source import Edit, apply_edits
from memlint.engine.fix_note import edited
from memlint.engine.plan import Plan, obstacle_to_writing
from memlint.errors import MemlintError, Unreadable
from memlint.fixes.fix import Piece
from memlint.fixes.index_file import with_lines
from memlint.fixes.outline import Addition, Outline, insert_after
from memlint.rules.integrity.vanished import RULE, vanished_index_lines, vanished_records
from memlint.rules.rule import MEMORY
from memlint.store.archive import Record, read_archive
from memlint.store.index_file import header_of
from memlint.store.links import Resolver
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown
from memlint.text.language import folded
from memlint.text.stamps import bare_text
from memlint.text.terms import terms

COLD = "cold"

_PULL_REQUEST = r"(?i)(?<![a-z0-9])PR ?[#№-]? ?(\d+)"
_KEEP_FILE = "<!-- memlint: ignore-file duplicate-repo-path -->"


class Hit(NamedTuple):
    snapshot: Snapshot
    record: Record  # of a cold entry: made up on the spot, with no id and the kind `cold`


def search(snapshots: list[Snapshot], query: str) -> tuple[list[Hit], list[str]]:
    """The hits, best first, and what could not be read. Pieces with every word are preferred to those with some."""
    hits, faults = [], []
    for snapshot in snapshots:
        learn_secrets(snapshot)
        records, unread = read_archive(snapshot)
        hits += [
            Hit(snapshot, record)
            for record in (*vanished_records(snapshot), *reversed(records), *_cold_records(snapshot))
        ]
        faults += unread
    phrase, wanted = _folded(query), set(terms(query))
    if exact := [hit for hit in hits if hit.record.id == phrase or not phrase]:
        return exact, faults
    if numbers := pull_requests(query):
        hits = [hit for hit in hits if numbers & pull_requests(_in_context(hit.record))]
        if not terms(re.sub(_PULL_REQUEST, " ", phrase)):
            return sorted(hits, key=lambda hit: not numbers & pull_requests(hit.record.text)), faults
    found = [wanted.intersection(terms(_in_context(hit.record))) for hit in hits]
    rarity = {term: math.log(1 + len(hits) / (1 + sum(term in own for own in found))) for term in wanted}
    scored = []
    for hit, own in zip(hits, found, strict=True):
        verbatim = _has_phrase(_folded(_in_context(hit.record)), phrase)
        if verbatim or (own and 2 * len(own) >= len(wanted)):
            # A word in the text itself counts twice as much as one in a heading.
            counted = [*sorted(own), *sorted(own.intersection(terms(hit.record.text)))]
            scored.append(((verbatim, own == wanted, round(sum(rarity[term] for term in counted), 6)), hit))
    scored.sort(key=lambda pair: pair[0], reverse=True)
    has_number = any(map(str.isdigit, phrase))
    best = [hit for (verbatim, _, _), hit in scored if verbatim] if has_number else []
    return best or [hit for (verbatim, whole, _), hit in scored if verbatim or whole] or [
        hit for _, hit in scored
    ], faults


def pull_requests(text: str) -> set[str]:
    """The numbers that the text names as `PR#10`, `PR #10` or `PR 10`."""
    return set(re.findall(_PULL_REQUEST, text))


def _in_context(record: Record) -> str:
    """The text below its headings and lead-in. A full stop between them keeps a phrase from running across."""
    return " .\n".join([*record.section, "" if record.kind == "note" else record.lead_in, record.text])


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
        if record.kind == "note":
            return _plan_whole_note(snapshot, record, content)
        note = Note(snapshot.store, name, content or b"", snapshot.today)
        data = _with_record(note, record).document.data
    except Unreadable as error:
        raise MemlintError(f"cannot restore to {place}: {error.cause}") from None
    return Plan.replacing(snapshot, {name: data})


def _plan_whole_note(snapshot: Snapshot, record: Record, present: bytes | None) -> Plan:
    """The note's own bytes, and its line in each index that had one and has none now."""
    try:
        data = record.text.encode(record.lead_in or "utf-8")
    except (LookupError, ValueError):
        raise MemlintError(f"cannot restore {record.id}: its record is damaged") from None
    if present and present.strip() and present != data:
        raise MemlintError(f"cannot restore {record.id}: {record.file} exists, and would be overwritten")
    files = {record.file: data}
    after = snapshot.with_changes(files)
    # If the note was archived more than once, the line of the same day is its own.
    records = sorted(read_archive(snapshot)[0], key=lambda other: (other.date == record.date, other.date), reverse=True)
    if record.rule == RULE:
        records = list(vanished_index_lines(snapshot))
    resolver = Resolver(after)

    def leads_to_note(index: Note) -> bool:
        return any(resolver.listed_target(link, index.name) == record.file for link in index.links)

    indexes = list(filter(None, map(after.note, after.with_role(Role.INDEX, Role.COLD_INDEX))))
    wiped = {r.file for r in records if r.rule == record.rule == RULE and after.content(r.file) is None}
    indexes += [Note(snapshot.store, name, b"", snapshot.today) for name in sorted(wiped)]
    for index in indexes:
        if leads_to_note(index) or obstacle_to_writing(snapshot.store, index.name):
            continue
        own = (r for r in records if (r.file, r.rule, r.kind) == (index.name, record.rule, "entry"))
        if line := next((r for r in own if leads_to_note(index.with_bytes(r.text.encode(errors="replace")))), None):
            section = _below_title(index.document, line.section)
            files[index.name] = with_lines(index.document, [((section, line.lead_in), line.text)]).data
    return Plan.replacing(snapshot, files)


def _below_title(document: Document, section: tuple[str, ...]) -> tuple[str, ...]:
    return section[1:] if document.title and section and section[0].startswith("# ") else section


def _folded(text: str) -> str:
    return " ".join(folded(normalize("NFKC", text).casefold()).split())


def _has_phrase(text: str, phrase: str) -> bool:
    """`PR#1` is not in `PR#12`."""
    ends_in_digit = phrase[-1].isdigit()
    return any(not (ends_in_digit and rest[:1].isdigit()) for rest in text.split(phrase)[1:])


def _cold_records(snapshot: Snapshot) -> Iterator[Record]:
    """The lines of the cold index, and the entries of the notes that they lead to."""
    resolver = Resolver(snapshot)
    for index in snapshot.with_role(Role.COLD_INDEX):
        linked = {resolver.resolve(link, index) for link in snapshot.links(index)}
        for name in (index, *(name for name in snapshot.with_role(Role.NOTE) if name in linked)):
            note = snapshot.note(name)
            for entry in note.document.entries if note else ():
                yield Record("", "", name, entry.section, Piece.of(entry).lead_in, "", COLD, entry.text)


def _home(snapshot: Snapshot, record: Record) -> str:
    """The file to restore to. The archive may come from someone else's clone, so its name is checked."""
    name = record.file
    is_plain = (
        "\0" not in name and name == posixpath.normpath(name) and not name.startswith(("/", "..")) and "\\" not in name
    )
    if not is_plain or snapshot.store.role(name) not in MEMORY:
        raise MemlintError(f"cannot restore {record.id}: `{name}` is not a note of this store")
    if record.kind in ("file", "note") or snapshot.content(name) is not None:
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
    section = _below_title(document, tuple(line for line in record.section if line.startswith("#")))
    if header_of(Block(Kind.TABLE, 0, record.lead_in)):  # A mark above a row would break its table.
        is_there = record.text in document.text.split("\n")
        return (
            note if is_there else note.with_bytes(with_lines(document, [((section, record.lead_in), record.text)]).data)
        )
    present = {wording(block.text) for block in document.blocks}
    blocks = Document.from_text(f"\n.\n\n{record.text}").blocks[1:]
    if all(wording(block.text) in present for block in blocks):
        return note
    # The mark goes above each block but a heading, which it would part from its section.
    starts = [
        block.start - 4
        for above, block in zip([None, *blocks], blocks, strict=False)
        if block.kind is not Kind.HEADING and KEEP_MARK not in (block.text, above and above.text)
    ]
    marked = apply_edits(record.text, [Edit(start, start, f"{KEEP_MARK}\n") for start in starts])
    if cut := _cut_from(record, document):
        return edited(note, [Edit(cut.start, cut.end, marked)])
    if note.working_memory and blocks and blocks[0].kind is Kind.HEADING:
        end = len(document.text[: note.working_memory[1]].rstrip("\n"))
        return edited(note, [Edit(end, end, f"\n\n{marked}")])
    return edited(note, Outline(document).add([Addition(section, record.lead_in, marked)]))


def _cut_from(record: Record, document: Document) -> Block | None:
    """What stayed of an entry that only lost its metrics. The whole entry takes its place."""
    if record.rule != "pr-metrics":
        return None
    entries = (entry for entry in document.entries if entry.section == record.section)
    rests = [entry for entry in entries if is_cut_from(entry.text, record.text)]
    return max(rests, key=lambda entry: len(entry.text), default=None)
