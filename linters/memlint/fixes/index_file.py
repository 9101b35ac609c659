"""Add lines to an index and remove them, also lines for the notes that it does not reach."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence

from memlint.document.blocks import Block, Kind, is_item
from memlint.document.document import Document
from memlint.document.secrets import find_credentials
from memlint.document.source import Edit
from memlint.fixes.fix import FileEdit, Fix
from memlint.fixes.outline import (
    Addition,
    Outline,
    insert_after,
    left_empty,
    removal_edits,
    section_of,
)
from memlint.store.index_file import header_of, limit_of, measure, rows_of
from memlint.store.note import Note, field, type_of
from memlint.store.snapshot import Snapshot
from memlint.store.visibility import may_hold, visibilities

Section = tuple[tuple[str, ...], str]  # the headings above a line but for the title, and its lead-in or table header

_LINE_CHARACTERS = 150
_SHORTEST_HOOK = 60
_TITLE_CHARACTERS = 80


def list_orphans(snapshot: Snapshot, index: Note, names: list[str]) -> tuple[list[str], Fix]:
    """Give each of these notes a line in the index. Returns those whose lines fit, and one fix that adds them.

    A line quotes its note, so a note that is more private than the index gets none.
    """
    seen = visibilities(snapshot.store, [index.name, *names])
    names = [name for name in names if may_hold(seen[index.name], seen[name])]
    limit, cold = limit_of(index.store, index.name), index.profile.cold_index
    names = sorted(names, key=lambda name: name != cold)[: limit.lines if limit else None]
    sections = _sections_by_type(index.document)
    notes = filter(None, (snapshot.note(name) for name in names if name != cold))
    lines = {note.name: (sections.get(type_of(note), sections[""]), index_line(note, index.name)) for note in notes}
    names = [name for name in names if name in lines or name == cold]

    def with_first(count: int) -> Document:
        document = with_lines(index.document, (lines[name] for name in names[:count] if name != cold))
        return with_pointer(document, cold) if cold and cold in names[:count] else document

    def overflows(last: int) -> bool:
        return bool(limit and measure(with_first(last + 1), limit, index.settings.index_size_unit).cut is not None)

    count = bisect_left(range(len(names)), True, key=overflows)
    return names[:count], Fix(others=(FileEdit(index.name, edits_between(index.document, with_first(count))),))


def index_section(document: Document, block: Block) -> Section:
    return section_of(document, block), block.lead_in.text if block.lead_in else ""


def with_lines(document: Document, lines: Iterable[tuple[Section, str]]) -> Document:
    """Add each line at the end of its section."""
    groups: dict[Section, list[str]] = {}
    for section, text in lines:
        groups.setdefault(section, []).append(text)
    additions = []
    for (headings, lead_in), texts in groups.items():
        are_rows = bool(header_of(Block(Kind.TABLE, 0, lead_in)))
        text = "".join(("\n" if are_rows or is_item(text) else "\n\n") + text for text in texts).lstrip("\n")
        additions.append(Addition(headings, lead_in, text))
    return document.edited(Outline(document, tight=True).add(additions)) if additions else document


def without_lines(document: Document, blocks: Sequence[Block]) -> Document:
    """Remove the lines, and the headings and lead-ins that have nothing left under them."""
    starts = {block.start for block in blocks}
    whole, cuts = [block for block in blocks if block.is_entry], list[Edit]()
    for table in document.blocks if len(whole) < len(blocks) else ():
        rows = rows_of(table)
        going = [row for row in rows if row.start in starts]
        if going and len(going) == len(rows):
            whole.append(table)
        else:
            cuts += [Edit(row.start - 1, row.end) for row in going]
    return document.edited(cuts + (removal_edits(document, [*whole, *left_empty(document, whole)]) if whole else []))


def with_pointer(document: Document, cold_index: str) -> Document:
    """The link to the cold index stands at the top, where it loads however long the index grows."""
    pointer = f"Older notes are listed in [{cold_index}]({cold_index})."
    return document.edited([insert_after(document, document.title, pointer)])


def edits_between(old: Document, new: Document) -> tuple[Edit, ...]:
    """The difference line by line, so that the lines that stay keep their bytes, line ends included."""
    before, after = old.text.splitlines(keepends=True)[::-1], new.text.splitlines(keepends=True)[::-1]
    surplus = Counter(before)
    surplus.subtract(after)
    edits: list[tuple[int, int, list[str]]] = []
    position = 0
    while before or after:
        if before and after and before[-1] == after[-1]:
            position += len(before.pop())
            after.pop()
            continue
        start, _, added = edits.pop() if edits and edits[-1][1] == position else (position, position, [])
        is_new = bool(after and after[-1].strip() and surplus[after[-1]] < 0)
        if before and not is_new and (not after or not before[-1].strip() or surplus[before[-1]] > 0):
            surplus[before[-1]] -= 1
            position += len(before.pop())
        else:
            surplus[after[-1]] += 1
            added.append(after.pop())
        edits.append((start, position, added))
    return tuple(Edit(start, end, "".join(added)) for start, end, added in edits)


def _sections_by_type(document: Document) -> dict[str, Section]:
    """Where a line goes, by the note's type: under a heading of that name, else with the index's untyped lines."""
    sections: dict[str, Section] = {}
    for block in document.blocks:
        if block.kind is Kind.HEADING and block is not document.title and block.title:
            sections.setdefault(block.title.lower().split()[0].removesuffix("s"), index_section(document, block))
    has_loose_lines = any(e.kind is Kind.ITEM and index_section(document, e) == ((), "") for e in document.entries)
    sections[""] = ((), "") if has_loose_lines or not sections else sections.get("other", (("## Other",), ""))
    return sections


def index_line(note: Note, index: str) -> str:
    heading = note.document.title.title if note.document.title else ""
    declared = field(note, "name") or field(note, "title") or heading
    title = plain_line(declared, _TITLE_CHARACTERS) or plain_line(note.stem, 255)
    path = posixpath.relpath(note.name, posixpath.dirname(index) or ".")
    link = f"- {link_to(title, path)}"
    room = max(_SHORTEST_HOOK, _LINE_CHARACTERS - len(link) - 3)
    hook = plain_line(field(note, "description") or field(note, "summary"), room)
    return f"{link} — {hook}" if hook else link


def link_to(title: str, path: str) -> str:
    target = re.sub(r"""[\x00-\x20()<>\[\]%#"'`:$~\\]""", lambda match: f"%{ord(match[0]):02X}", path)
    return f"[{title.replace('[', '(').replace(']', ')')}]({target})"


def plain_line(text: str, length: int) -> str:
    """One short line that holds no secret, and no markup that could link to, or hide, anything."""
    if find_credentials(text):
        return ""
    text = " ".join(re.sub(r"<!--|\[\[|\]\]|[\x00-\x1f\ud800-\udfff]", " ", text).replace("](", "] (").split())
    if len(text) > length:
        cut = text[: length - 1]
        text = f"{cut.rpartition(' ')[0] if ' ' in cut[length // 2 :] else cut}…"
    return text.replace("`", "") if text.count("`") % 2 else text
