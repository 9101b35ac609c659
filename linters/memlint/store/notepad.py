"""The parts of a notepad, and the entries of its Working Memory."""

import re
from datetime import date
from typing import NamedTuple

from memlint.document.blocks import Block, Kind, wording
from memlint.store.note import Note, once_per_note
from memlint.store.profiles import NOTEPAD_TEMPLATE
from memlint.text.dates import read_date

PRIORITY_CONTEXT, WORKING_MEMORY, MANUAL = "priority context", "working memory", "manual"
PRIORITY_CHARACTERS = 500
NOTEPAD_BYTES = 8192
WORKING_DAYS = 7

_STAMP = r"(?m)^ {0,3}#{2,3} +(\d{4}-\d\d-\d\d)[ T]\d\d:\d\d"


class WorkingEntry(NamedTuple):
    gap: int  # where the text before it ends
    start: int
    end: int
    text: str  # with its heading as the host would write it
    day: date | None
    is_misplaced: bool  # under the `##` heading that the host's writer leaves behind
    original: int | None = None  # if this is a copy, the start of the entry that stands for it

    def is_old(self, today: date) -> bool:
        return self.day is not None and (today - self.day).days > WORKING_DAYS


def section(note: Note, title: str) -> list[Block]:
    """The blocks of one of the three sections, without comments. All below MANUAL is MANUAL."""
    blocks, current = [], ""
    for block in note.document.blocks:
        heading = block.title.lower() if block.level == 2 else ""
        if re.match(rf"\W*{PRIORITY_CONTEXT}\b", heading):  # People add a remark or a sign to it.
            heading = PRIORITY_CONTEXT
        if heading in (PRIORITY_CONTEXT, WORKING_MEMORY, MANUAL) and current != MANUAL:
            current = heading
        elif current == title and block.kind is not Kind.COMMENT:
            blocks.append(block)
    return blocks


def priority_characters(note: Note) -> int:
    blocks = section(note, PRIORITY_CONTEXT)
    return blocks[-1].end - blocks[0].start if blocks else 0


@once_per_note
def working_entries(note: Note) -> list[WorkingEntry]:
    """The entries of Working Memory in order, dated or not. The template comments belong to none."""
    return _with_originals(_split(note))


def _split(note: Note) -> list[WorkingEntry]:
    if note.working_memory is None:
        return []
    text, (gap, end) = note.document.text, note.working_memory
    groups: list[list[Block]] = [[]]
    for block in (block for block in note.document.blocks if gap <= block.start < end):
        group = groups[-1]
        opens_body = len(group) == 1 and _is_stamp(group[0])
        if (
            _is_stamp(block)
            or (0 < block.level <= 2 and not opens_body)
            or any(map(_is_template, [*group[-1:], block]))
        ):
            marks: list[Block] = []  # An ignore comment above a heading belongs to the next entry.
            while group and group[-1].kind is Kind.COMMENT and "memlint" in group[-1].text:
                marks.insert(0, group.pop())
            groups.append(marks)
        groups[-1].append(block)
    entries = []
    for group in filter(None, groups):
        first = next((block for block in group if block.kind is not Kind.COMMENT), None)
        stop = group[0].start + len(text[group[0].start : min(group[-1].end, end)].rstrip("\n"))
        if first and not re.search(NOTEPAD_TEMPLATE, text[group[0].start : stop]):
            entries.append(_entry(gap, first, text[first.start : stop]))
        gap = stop
    return entries


def _entry(gap: int, first: Block, text: str) -> WorkingEntry:
    """A fence may have swallowed later entries, so the latest stamp inside gives the age."""
    end, is_dated = first.start + len(text), _is_stamp(first)
    days = [read_date(stamp) for stamp in re.findall(_STAMP, text)] if is_dated else []
    is_misplaced = is_dated and first.level == 2
    day = max(filter(None, days)) if days and days[0] else None
    return WorkingEntry(gap, first.start, end, f"#{text.lstrip()}" if is_misplaced else text, day, is_misplaced)


def _with_originals(entries: list[WorkingEntry]) -> list[WorkingEntry]:
    """Of equal entries, the first that the host can read is the original."""
    words = [wording(entry.text) for entry in entries]
    originals: dict[str, int] = {}
    for entry, key in sorted(zip(entries, words, strict=True), key=lambda pair: pair[0].is_misplaced):
        originals.setdefault(key, entry.start)
    pairs = zip(entries, map(originals.__getitem__, words), strict=True)
    return [entry if start == entry.start else entry._replace(original=start) for entry, start in pairs]


def _is_stamp(block: Block) -> bool:
    return block.kind is Kind.HEADING and re.match(_STAMP, block.text) is not None


def _is_template(block: Block) -> bool:
    return block.kind is Kind.COMMENT and re.search(NOTEPAD_TEMPLATE, block.text) is not None
