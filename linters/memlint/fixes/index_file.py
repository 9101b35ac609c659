"""Add lines to an index and remove them, and list the notes that it does not reach."""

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
from memlint.fixes.outline import insert_after, last_safe_block, left_empty, removal_edits, section_of
from memlint.store.index_file import header_of, limit_of, measure, rows_of
from memlint.store.note import Note, field, type_of
from memlint.store.snapshot import Snapshot

Place = tuple[tuple[str, ...], str]  # the headings above a line but for the title, and its lead-in or table header

_LINE_CHARACTERS = 150
_SHORTEST_HOOK = 60
_TITLE_CHARACTERS = 80


def place_of(document: Document, block: Block) -> Place:
    return section_of(document, block), block.lead_in.text if block.lead_in else ""


def without_lines(document: Document, blocks: Sequence[Block]) -> Document:
    """Headings and lead-ins that have nothing left under them go too; `place_of` keeps them with the line."""
    starts = {block.start for block in blocks}
    whole, cuts = [block for block in blocks if block.is_entry], list[Edit]()
    for table in document.blocks if len(whole) < len(blocks) else ():
        rows = rows_of(table)
        going = [row for row in rows if row.start in starts]
        if going and len(going) == len(rows):
            whole.append(table)
        else:
            cuts += [Edit(row.start - 1, row.end) for row in going]
    return _edited(document, cuts + (removal_edits(document, [*whole, *left_empty(document, whole)]) if whole else []))


def with_lines(document: Document, lines: Iterable[tuple[Place, str]]) -> Document:
    """Each line below the last entry of its place. A place that the index lacks is added at the end."""
    groups: dict[Place, list[str]] = {}
    for place, text in lines:
        groups.setdefault(place, []).append(text)
    anchors = _anchors(document) if groups else {}
    last = last_safe_block(document, document.blocks)
    edits, new_places = [], []
    above: tuple[str, ...] = ()
    for (section, lead_in), texts in groups.items():
        are_rows = bool(header_of(Block(Kind.TABLE, 0, lead_in)))
        text = "".join(("\n" if are_rows or is_item(text) else "\n\n") + text for text in texts).lstrip("\n")
        if are_rows and (table := anchors.get((section, lead_in))):
            edits.append(Edit(table.end, table.end, f"\n{text}"))
        elif (section, lead_in) in anchors:
            edits.append(insert_after(document, anchors[section, lead_in], text))
        elif (section, "") in anchors:
            edits.append(insert_after(document, anchors[section, ""], f"{lead_in}\n{text}"))
        else:
            shared = next((n for n in range(len(section) - 1, 0, -1) if section[:n] == above[:n]), 0)
            new_places.append("\n".join(filter(None, [*section[shared:], lead_in, text])))
            above = section
    if new_places:
        edits.append(insert_after(document, last, "\n\n".join(new_places)))
    return _edited(document, edits)


def with_pointer(document: Document, cold_index: str) -> Document:
    """The link to the cold index stands at the top, where it loads however long the index grows."""
    pointer = f"Older notes are listed in [{cold_index}]({cold_index})."
    return _edited(document, [insert_after(document, document.title, pointer)])


def edits_between(old: Document, new: Document) -> tuple[Edit, ...]:
    """Line by line, so that the lines that stay keep their bytes, line ends included."""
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


def _anchors(document: Document) -> dict[Place, Block | None]:
    """For each place, the block that a new line follows."""
    anchors: dict[Place, Block | None] = {((), ""): document.title}
    unsafe = document.blocks[-1:] if last_safe_block(document, document.blocks) not in document.blocks[-1:] else []
    for block in document.blocks:
        section, lead_in = place_of(document, block)
        if block.kind is Kind.HEADING and block is not document.title:
            anchors[section, ""] = block
        elif block.kind not in (Kind.HEADING, Kind.COMMENT, Kind.SEPARATOR) and not (
            block.introduces or block in unsafe
        ):
            anchors[section, header_of(block) or lead_in] = block
    return anchors


def _edited(document: Document, edits: list[Edit]) -> Document:
    """In the document's own line ends, since they count towards its size."""
    return Document(document.source.edited(edits)) if edits else document


def adopt(snapshot: Snapshot, index: Note, names: list[str]) -> tuple[list[str], Fix]:
    """Those of `names` whose lines fit into the index, and one fix that adds them all."""
    limit, cold = limit_of(index.store, index.name), index.profile.cold_index
    names = sorted(names, key=lambda name: name != cold)[: limit.lines if limit else None]
    places = _places(index.document)
    notes = filter(None, (snapshot.note(name) for name in names if name != cold))
    lines = {note.name: (places.get(type_of(note), places[""]), _line(note, index.name)) for note in notes}
    names = [name for name in names if name in lines or name == cold]

    def with_first(count: int) -> Document:
        document = with_lines(index.document, (lines[name] for name in names[:count] if name != cold))
        return with_pointer(document, cold) if cold and cold in names[:count] else document

    def overflows(last: int) -> bool:
        return bool(limit and measure(with_first(last + 1), limit, index.settings.index_size_unit).cut is not None)

    count = bisect_left(range(len(names)), True, key=overflows)
    return names[:count], Fix(others=(FileEdit(index.name, edits_between(index.document, with_first(count))),))


def _places(document: Document) -> dict[str, Place]:
    """Where a line goes, by the note's type: under a heading of that name, else with the index's untyped lines."""
    places: dict[str, Place] = {}
    for block in document.blocks:
        if block.kind is Kind.HEADING and block is not document.title and block.title:
            places.setdefault(block.title.lower().split()[0].removesuffix("s"), place_of(document, block))
    has_loose_lines = any(e.kind is Kind.ITEM and place_of(document, e) == ((), "") for e in document.entries)
    places[""] = ((), "") if has_loose_lines or not places else places.get("other", (("## Other",), ""))
    return places


def _line(note: Note, index: str) -> str:
    heading = note.document.title.title if note.document.title else ""
    title = _plain(field(note, "name") or field(note, "title") or heading, _TITLE_CHARACTERS) or _plain(note.stem, 255)
    path = posixpath.relpath(note.name, posixpath.dirname(index) or ".")
    target = re.sub(r"""[\x00-\x20()<>\[\]%#"'`:$~\\]""", lambda match: f"%{ord(match[0]):02X}", path)
    link = f"- [{title.replace('[', '(').replace(']', ')')}]({target})"
    room = max(_SHORTEST_HOOK, _LINE_CHARACTERS - len(link) - 3)
    hook = _plain(field(note, "description") or field(note, "summary"), room)
    return f"{link} — {hook}" if hook else link


def _plain(text: str, length: int) -> str:
    """One short line that holds no secret, and no markup that could link to, or hide, anything."""
    if find_credentials(text):
        return ""
    text = " ".join(re.sub(r"<!--|\[\[|\]\]|[\x00-\x1f\ud800-\udfff]", " ", text).replace("](", "] (").split())
    if len(text) > length:
        cut = text[: length - 1]
        text = f"{cut.rpartition(' ')[0] if ' ' in cut[length // 2 :] else cut}…"
    return text.replace("`", "") if text.count("`") % 2 else text
