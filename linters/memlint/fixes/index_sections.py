"""Move whole sections of facts out of an index that overflows, each to a note that the index then lists."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from memlint.document.blocks import Block
from memlint.document.source import Edit
from memlint.fixes.fix import FileEdit, Fix
from memlint.fixes.index_file import link_to, plain_line
from memlint.fixes.yaml_values import scalar
from memlint.store.habits import goes_without_frontmatter
from memlint.store.index_file import IndexLine, index_lines, measure, rows_of, says_done, with_room
from memlint.store.note import Note
from memlint.store.profiles import IndexLimit, Role
from memlint.store.snapshot import Snapshot
from memlint.text.language import with_words

# A section with fewer lines and fewer characters takes hardly more room than its link.
_FEWEST_LINES = 4
_FEWEST_CHARACTERS = 400
_ENTRIES_PER_LINK = 4  # with more links, a section is a part of the index itself
_TITLE_CHARACTERS = 80
_HOOK_CHARACTERS = 110
_STEM_CHARACTERS = 50
# A comment of memlint's, and a reference link or its definition, work only where they are.
_TIED_TO_INDEX = r"(?m)<!--\s*memlint|^ *\[[^\]\n]*+\]:|\s\[[^\[\]\n]++\]\["


class _Section(NamedTuple):
    heading: Block
    blocks: list[Block]  # all below the heading

    @property
    def size(self) -> int:
        return self.blocks[-1].end - self.blocks[0].start


class SectionMover:
    def __init__(self, snapshot: Snapshot, index: Note, limit: IndexLimit) -> None:
        self._snapshot = snapshot
        self._index = index
        self._limit = limit
        self.sections = sorted(self._movable(), key=_priority)

    @cached_property
    def _listings(self) -> list[IndexLine]:
        """The lines that lead to notes. Finding them opens each of those notes."""
        return list(index_lines(self._snapshot, self._index, lambda _: 0))

    def make_room(self) -> Fix:
        """Move sections until the index has room for new lines, or none is left to move."""
        document, snapshot = self._index.document, self._snapshot
        taken = {name.casefold() for name in snapshot.names}
        has_frontmatter = not goes_without_frontmatter(snapshot)
        edits, notes = [], []
        for section in self.sections[: self._limit.lines]:
            title = plain_line(section.heading.title, _TITLE_CHARACTERS)
            name = self._free_name(title, taken)
            taken.add(name)
            topics = plain_line("; ".join(block.title for block in section.blocks if block.level), _HOOK_CHARACTERS)
            start, end = section.blocks[0].start, section.blocks[-1].end
            edits.append(Edit(start, end, " — ".join(filter(None, [f"- {link_to(title, name)}", topics]))))
            text = document.text[section.heading.start : end] + "\n"
            if has_frontmatter:
                description = scalar(" — ".join(filter(None, [title, topics])) or name)
                fields = f"name: {scalar(name.removesuffix('.md'))}\ndescription: {description}\ntype: reference\n"
                text = f"---\n{fields}---\n\n{text}"
            notes.append(FileEdit(name, (Edit(0, 0, text),), trades_with=self._index.name))
            load = measure(document.edited(sorted(edits)), with_room(self._limit), self._index.settings.index_size_unit)
            if load.cut is None:
                break
        return Fix(edits=tuple(sorted(edits)), others=tuple(notes))

    def _movable(self) -> Iterator[_Section]:
        """The outermost sections that may go. Of one that must stay, the subsections still may."""
        document, passed = self._index.document, 0
        for place, heading in enumerate(document.blocks):
            if place < passed or not heading.level or heading is document.title:
                continue
            end = document.section_end(heading)
            section = _Section(heading, document.blocks[place + 1 : end])
            if _is_personal(heading) or "<!--" in heading.text:
                passed = end
            elif section.blocks and self._may_move(section):
                passed = end
                yield section

    def _may_move(self, section: _Section) -> bool:
        document = self._index.document
        start, end = section.heading.start, section.blocks[-1].end
        text = document.text[section.blocks[0].start : end]
        if text.count("\n") + 1 < _FEWEST_LINES and section.size < _FEWEST_CHARACTERS:
            return False
        if re.search(_TIED_TO_INDEX, text) or str(self._index.profile.cold_index) in text:
            return False
        if any(start <= secret.start < end for secret in document.credentials):
            return False
        if any(map(_is_personal, section.blocks)):
            return False
        first, last = (bisect_left(self._listings, at, key=lambda line: line.block.start) for at in (start, end))
        listings = self._listings[first:last]
        entries = sum(len(rows_of(block)) or block.is_entry for block in section.blocks)
        is_list_of_notes = len(listings) * _ENTRIES_PER_LINK > entries
        return not is_list_of_notes and all(line.touched < math.inf for line in listings)

    def _free_name(self, title: str, taken: set[str]) -> str:
        """A name for the new note that no file has, and that the host gives no meaning, as it does `claude.md`."""
        words = re.findall(r"[^\W_]+", re.split(r"(?<=\w) ?[(（]", title)[0].casefold())
        stem = "-".join(words)[:_STEM_CHARACTERS].rstrip("-")
        stems = chain([stem or "notes"], (f"notes-{number}-{stem}".rstrip("-") for number in count(1)))
        store = self._snapshot.store
        return next(
            name
            for name in (f"{one}.md" for one in stems)
            if name not in taken and store.role(name) is Role.NOTE and self._snapshot.content(name) is None
        )


def _is_personal(block: Block) -> bool:
    """Whether a heading or an entry tells what the user wants, which has to load in every session."""
    if block.level or block.introduces:
        return bool(re.search(with_words("{heading: personal}"), block.text[:200].lower()))
    return bool(re.search(with_words("{index: preference}"), block.text.lower()))


def _priority(section: _Section) -> tuple[bool, bool, int]:
    """Sort key: finished work goes first and lessons last. Otherwise the largest, so that few sections move."""
    title = section.heading.title.lower()
    return not says_done(title), bool(re.search(with_words("{index: lasting}"), title)), -section.size
