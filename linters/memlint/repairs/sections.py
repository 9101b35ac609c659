"""Add text to the sections of a document, making the headings and lead-ins that are missing."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from memlint.document.blocks import Block, Kind, wording
from memlint.document.document import Document
from memlint.document.edits import Edit
from memlint.repairs.insertion import insert_after, joined, last_safe_block


class Addition(NamedTuple):
    section: tuple[str, ...]  # headings as Markdown lines, outermost first, without the title
    lead_in: str
    text: str


def section_key(headings: Iterable[str]) -> tuple[str, ...]:
    """What makes two sections the same: their words, whatever the level and letter case."""
    return tuple(" ".join(heading.lstrip("#").casefold().split()).rstrip(":：") for heading in headings)


def section_of(document: Document, block: Block) -> tuple[str, ...]:
    """The headings down to a block, or to a heading itself. The title is left out: a note may be retitled."""
    headings = (*block.headings, block) if block.kind is Kind.HEADING else block.headings
    return tuple(heading.as_heading for heading in headings if heading is not document.title)


def place_in_sections(
    document: Document, additions: Iterable[Addition], lead_ins: Mapping[Block, Block] | None = None
) -> list[Edit]:
    """Each goes to the end of its section and lead-in. `lead_ins` adds to those that the blocks know."""
    outline = _Outline(document, lead_ins or {})
    texts: dict[Block | None, list[str]] = {}
    led_texts: list[tuple[Block | None, str]] = []
    # For each heading that exists, what goes below it under new headings.
    subsections: dict[Block | None, list[Addition]] = {}
    for section, lead_in, text in additions:
        heading, missing = outline.deepest(section)
        if missing:
            subsections.setdefault(heading, []).append(Addition(missing, lead_in, text))
        elif lead_in and (led := outline.led.get((heading, wording(lead_in)))):
            texts.setdefault(last_safe_block(document, led), []).append(text)
        elif lead_in:
            led_texts += [(outline.last_block(heading), part) for part in (lead_in, text)]
        else:
            texts.setdefault(outline.last_loose_block(heading), []).append(text)
    for anchor, part in led_texts:
        texts.setdefault(anchor, []).append(part)
    # A section and its last subsection end at one place, where the subsection's text has to come first.
    for heading in sorted(subsections, key=lambda heading: -heading.start if heading else 1):
        for top, group in groupby(subsections[heading], key=lambda addition: addition.section[0]):
            # The two notes may give the parent different levels.
            shift = max(0, heading.level + 1 - _level(top)) if heading and heading is not document.title else 0
            anchor = outline.place_for_subsection(heading, _level(top) + shift)
            texts.setdefault(anchor, []).extend(_with_headings(group, shift))
    return [insert_after(document, anchor, joined(parts)) for anchor, parts in texts.items()]


def _level(heading: str) -> int:
    return len(heading) - len(heading.lstrip("#"))


def _with_headings(additions: Iterable[Addition], shift: int) -> list[str]:
    parts: list[str] = []
    above: tuple[str, ...] = ()
    for section, lead_in, text in additions:
        new = [heading for depth, heading in enumerate(section, 1) if section[:depth] != above[:depth]]
        parts += ["#" * min(shift, 6 - _level(heading)) + heading for heading in new]
        parts += filter(None, [lead_in, text])
        above = section
    return parts


class _Outline:
    def __init__(self, document: Document, lead_ins: Mapping[Block, Block]) -> None:
        self._document = document
        self._bound = {*lead_ins, *lead_ins.values()}
        self._headings: dict[tuple[str, ...], Block | None] = {(): document.title}
        self._own: dict[Block | None, list[Block]] = {}
        self._children: dict[Block | None, list[Block]] = {}
        self.led: dict[tuple[Block | None, str], list[Block]] = {}  # by heading and the words of the lead-in
        for block in document.blocks:
            if block.kind is Kind.HEADING:
                self._headings.setdefault(section_key(section_of(document, block)), block)
                if block is not document.title:
                    self._children.setdefault(block.heading or document.title, []).append(block)
            elif block.kind is not Kind.RECEIPTS:
                self._own.setdefault(block.heading, []).append(block)
                lead_in = lead_ins.get(block, block.lead_in)
                if lead_in or block.kind is Kind.PARAGRAPH:
                    self.led.setdefault((block.heading, wording((lead_in or block).text)), []).append(block)

    def deepest(self, section: tuple[str, ...]) -> tuple[Block | None, tuple[str, ...]]:
        """The last heading of `section` that exists, and those below it."""
        key = section_key(section)
        depth = max(depth for depth in range(len(key) + 1) if key[:depth] in self._headings)
        return self._headings[key[:depth]], section[depth:]

    def last_block(self, heading: Block | None) -> Block | None:
        return last_safe_block(self._document, self._own.get(heading, ())) or heading

    def last_loose_block(self, heading: Block | None) -> Block | None:
        """Below a lead-in's list, text would become part of that list."""
        own = list(self._own.get(heading, ()))
        while own and self._binds_what_follows(own[-1]):
            own.pop()
        return last_safe_block(self._document, own) or heading

    def _binds_what_follows(self, block: Block) -> bool:
        is_lead_in = block.introduces or (block.is_entry and block.text.endswith((":", "：")))
        return bool(block.lead_in or is_lead_in or block in self._bound or block.kind in (Kind.SEPARATOR, Kind.COMMENT))

    def place_for_subsection(self, heading: Block | None, level: int) -> Block | None:
        """The block to follow: the section's last, but above any subsection that would become the new one's parent."""
        document = self._document
        end = document.section_end(heading) if heading and heading is not document.title else len(document.blocks)
        children = self._children.get(heading, [])
        index = bisect_right(children, -level, key=lambda child: -child.level)  # Their levels never rise.
        if index < len(children):
            end = document.block_index(children[index].start)
        while end and document.blocks[end - 1].kind is Kind.RECEIPTS:
            end -= 1
        return last_safe_block(document, document.blocks[max(0, end - 1) : end])
