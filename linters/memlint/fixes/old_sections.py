"""Bring a log under its size limit by archiving its oldest sections."""

import re
from collections.abc import Callable
from itertools import pairwise

from memlint.document.blocks import Block, Kind
from memlint.document.document import Document
from memlint.fixes.fix import Fix, Piece
from memlint.store.logs import heading_day
from memlint.store.note import Note, overlaps
from memlint.store.suppressions import Suppressions
from memlint.text.dates import dates_in

Section = list[Block]  # a heading and all that stands under it, or one dated entry

_DATED_OPENING = 24  # characters
_NUMBERED = r"[^\W\d]++[ #-]*+(\d{1,9})"


def archive_oldest(note: Note, excess: int) -> Fix | None:
    """A fix that frees `excess` bytes, or as many as it can. None if nothing tells what is oldest.

    The newest section stays, and so does one with a secret or a `memlint:` comment.
    """
    document = note.document
    secrets = [(secret.start, secret.end) for secret in document.credentials]
    line_end = "\r\n" if b"\r\n" in document.data else "\n"
    drop: list[Block] = []
    pieces: list[Piece] = []
    for section in _oldest_first(document)[:-1]:
        if excess <= 0:
            break
        span = section[0].start, section[-1].end
        if overlaps(secrets, *span) or Suppressions.of(note).marks(None, span):
            continue
        drop += section
        pieces.append(_as_piece(document, section))
        text = document.text[slice(*span)] + "\n"
        excess -= len(text.replace("\n", line_end).encode())
    if not drop:
        return None
    return Fix(drop=tuple(sorted(drop, key=lambda block: block.start)), pieces=tuple(pieces))


def _oldest_first(document: Document) -> list[Section]:
    """By date, or else by number, as in "Pass 12". Equals are ordered as the log runs, which may be backwards."""
    found = _sections(document, _day) or _sections(document, _number)
    ages = [age for age, _ in found]
    if sum(one > other for one, other in pairwise(ages)) > sum(one < other for one, other in pairwise(ages)):
        found.reverse()
    return [section for _, section in sorted(found, key=lambda pair: pair[0])]


def _sections(document: Document, order_of: Callable[[Document, Block], int | None]) -> list[tuple[int, Section]]:
    """The outermost sections and entries that have a place in the order."""
    found: list[tuple[int, Section]] = []
    end = 0
    for at, block in enumerate(document.blocks):
        if at >= end and (order := order_of(document, block)) is not None:
            end = document.section_end(block) if block.kind is Kind.HEADING else at + 1
            found.append((order, [one for one in document.blocks[at:end] if one.kind is not Kind.RECEIPTS]))
    return found


def _day(document: Document, block: Block) -> int | None:
    day = heading_day(document, block)
    if block.kind is Kind.ITEM and not block.introduces:
        day = block.day or min(dates_in(block.text[:_DATED_OPENING], document.text), default=None)
    return day.toordinal() if day else None


def _number(document: Document, block: Block) -> int | None:
    is_section = block.kind is Kind.HEADING and block is not document.title
    found = re.match(_NUMBERED, block.title) if is_section else None
    return int(found[1]) if found else None


def _as_piece(document: Document, section: Section) -> Piece:
    """One piece, so that one `--restore` brings the section back."""
    heading, *body = section
    if not body:
        return Piece.of(heading)
    return Piece("section", document.text[body[0].start : body[-1].end], (*heading.section, heading.as_heading))
