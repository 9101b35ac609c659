"""Find a new entry's place in its note, and the entries that stand there already."""

import re
from datetime import UTC, datetime

from memlint.classify.claims import names_a_scope
from memlint.commands.add.route import Destination, is_general
from memlint.commands.add.text import without_marker
from memlint.document.blocks import Block, Entry, Kind
from memlint.document.document import Document
from memlint.document.source import Edit
from memlint.errors import MemlintError
from memlint.fixes.outline import Addition, Outline, insert_after, last_safe_block, section_key
from memlint.store import notepad
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.text.phrases import says


def with_entry(note: Note, where: Destination, item: str) -> list[Edit]:
    """The edits that put a list item in its place."""
    document = note.document
    if note.role is Role.NOTEPAD:
        return [_in_notepad(note, where.priority, item)]
    if document.separator:
        return [insert_after(document, last_safe_block(document, document.blocks), without_marker(item))]
    headings = _headings(document)
    has_title = not _has_chapters(document)
    if where.section:
        heading = _named_heading(document, where.section)
    elif where.priority:
        return [insert_after(document, document.title if has_title else None, item)]
    elif all(one is document.title for one in headings):
        return Outline(document).add([Addition((), "", item)])
    else:
        heading = next((one for one in headings if _is_for_any_fact(document, one)), None)
    if heading:
        return [insert_after(document, Outline(document).last_loose_block(heading), item)]
    title = where.section or "Notes"
    if has_title:
        return Outline(document).add([Addition((f"## {title}",), "", item)])
    last = last_safe_block(document, [block for block in document.blocks if block.kind is not Kind.RECEIPTS])
    return [insert_after(document, last, f"# {title}\n\n{item}")]


def entries_in_place(note: Note, where: Destination) -> list[Entry]:
    """The entries that stand in the place asked for, and so may be the same fact as the new one, or its rival."""
    document = note.document
    if note.role is Role.NOTEPAD and where.priority:
        return [block for block in notepad.section(note, notepad.PRIORITY_CONTEXT) if isinstance(block, Entry)]
    if where.section:
        heading = _named_heading(document, where.section)
        return [entry for entry in document.entries if heading and entry.heading is heading]
    retired = {heading for heading in _headings(document) if _is_retired(document, heading)}
    return [entry for entry in document.entries if entry.heading not in retired]


def is_narrowed(note: Note, where: Destination, entry: Block) -> bool:
    """Whether a lead-in, or a heading such as Staging that was not asked for, limits what the entry says."""
    headings = () if where.section else entry.headings
    return bool(entry.lead_in) or any(names_a_scope(one.title) for one in headings if one is not note.document.title)


def _headings(document: Document) -> list[Block]:
    return [block for block in document.blocks if block.kind is Kind.HEADING]


def _is_retired(document: Document, heading: Block | None) -> bool:
    chain = (*heading.headings, heading) if heading else ()
    return any(says(one.title, "heading: retired") for one in chain if one is not document.title)


def _is_for_any_fact(document: Document, heading: Block) -> bool:
    """Whether it is a heading such as Notes, and those above it do not narrow it."""
    if not is_general(heading.title):
        return False
    narrowing = [one for one in heading.headings if not is_general(one.title)]
    return not narrowing or (narrowing == [document.title] and not _has_chapters(document))


def _has_chapters(document: Document) -> bool:
    """With several level-one headings, the first is a section like the others, and no title."""
    return sum(heading.level == 1 for heading in _headings(document)) > 1


def _named_heading(document: Document, title: str) -> Block | None:
    """The heading of `--section`, which may name its parents too: `Staging > Limits`. None if it has to be made."""
    headings = _headings(document)
    found: list[Block] = []
    for key in (section_key([title]), section_key(title.split(" > "))):
        found = found or [one for one in headings if section_key(_titles(one)[-len(key) :]) == key]
    if " > " not in title:
        found = [one for one in found if not _is_retired(document, one.heading)]
    if is_general(title):
        found = [one for one in found if _is_for_any_fact(document, one)]
    found = [one for one in found if one.heading in (None, document.title)] or found
    places = dict.fromkeys(" > ".join(_titles(one)[-2:]) for one in found)
    if len(places) > 1:
        raise MemlintError(f"several headings fit: {'; '.join(places)}; pass --section with one of them")
    return found[0] if found else None


def _titles(heading: Block) -> list[str]:
    return [one.title for one in (*heading.headings, heading)]


def _in_notepad(note: Note, priority: bool, item: str) -> Edit:
    text = note.document.text
    if priority:
        blocks = notepad.section(note, notepad.PRIORITY_CONTEXT)
        if blocks:
            return insert_after(note.document, blocks[-1], item)
        if heading := re.search(rf"(?mi)^## \W*{notepad.PRIORITY_CONTEXT}.*(?:\n<!--.*-->)*", text):
            return Edit(heading.end(), heading.end(), f"\n{item}")
    elif note.working_memory:
        end = len(text[: note.working_memory[1]].rstrip("\n"))
        return Edit(end, end, f"\n\n### {note.today} {datetime.now(UTC):%H:%M}\n{as_paragraph(item)}")
    title = "Priority Context" if priority else "Working Memory"
    raise MemlintError(f"{note.store.path(note.name)}: has no `## {title}` heading; add it above `## MANUAL`")


def as_paragraph(item: str) -> str:
    """The item without its marker, if it is then one paragraph."""
    text = without_marker(item)
    is_paragraph = [block.kind for block in Document.from_text(text).blocks] == [Kind.PARAGRAPH]
    return text if is_paragraph and "\n" not in text else item
