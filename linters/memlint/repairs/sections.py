"""Add text to the sections of a document, making the headings and lead-ins that are missing."""

from collections.abc import Iterable
from typing import NamedTuple

from memlint.document.blocks import Block, Kind, wording
from memlint.document.document import Document
from memlint.document.edits import Edit
from memlint.repairs.insertion import insert_after, last_safe_block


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


def place_in_sections(document: Document, additions: Iterable[Addition]) -> list[Edit]:
    """Each goes to the end of its section and lead-in."""
    outline = _Outline(document)
    texts: dict[Block | None, list[str]] = {}
    # For each heading that exists, what goes below it under new headings.
    subsections: dict[Block | None, list[Addition]] = {}
    for section, lead_in, text in additions:
        heading, missing = outline.deepest(section)
        if missing:
            subsections.setdefault(heading, []).append(Addition(missing, lead_in, text))
        elif lead_in and (led := outline.led.get((heading, wording(lead_in)))):
            texts.setdefault(last_safe_block(document, led), []).append(text)
        elif lead_in:
            texts.setdefault(outline.last_block(heading), []).extend([lead_in, text])
        else:
            texts.setdefault(outline.last_loose_block(heading), []).append(text)
    # A section and its last subsection end at one place, where the subsection's text has to come first.
    for heading in sorted(subsections, key=lambda heading: -heading.start if heading else 1):
        texts.setdefault(outline.end_of_subsections(heading), []).extend(_with_headings(subsections[heading]))
    return [insert_after(document, anchor, "\n\n".join(parts)) for anchor, parts in texts.items()]


def _with_headings(additions: list[Addition]) -> list[str]:
    parts: list[str] = []
    above: tuple[str, ...] = ()
    for section, lead_in, text in additions:
        parts += [heading for depth, heading in enumerate(section, 1) if section[:depth] != above[:depth]]
        parts += filter(None, [lead_in, text])
        above = section
    return parts


class _Outline:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._headings: dict[tuple[str, ...], Block | None] = {(): document.title}
        self._own: dict[Block | None, list[Block]] = {}
        self.led: dict[tuple[Block | None, str], list[Block]] = {}  # by heading and the words of the lead-in
        for block in document.blocks:
            if block.kind is Kind.HEADING:
                self._headings.setdefault(section_key(section_of(document, block)), block)
            elif block.kind is not Kind.RECEIPTS:
                self._own.setdefault(block.heading, []).append(block)
                if block.lead_in or block.kind is Kind.PARAGRAPH:
                    self.led.setdefault((block.heading, wording((block.lead_in or block).text)), []).append(block)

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
        while own and (own[-1].lead_in or own[-1].introduces or own[-1].kind in (Kind.SEPARATOR, Kind.COMMENT)):
            own.pop()
        return last_safe_block(self._document, own) or heading

    def end_of_subsections(self, heading: Block | None) -> Block | None:
        document = self._document
        span = slice(document.block_index(heading.start), document.section_end(heading)) if heading else slice(None)
        return last_safe_block(document, [block for block in document.blocks[span] if block.kind is not Kind.RECEIPTS])
