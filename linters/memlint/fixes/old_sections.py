"""Bring a log under its size limit by archiving its oldest sections."""

from datetime import date
from itertools import pairwise

from memlint.document.blocks import Block, Kind
from memlint.document.document import Document
from memlint.fixes.fix import Fix, Piece
from memlint.store.logs import heading_day
from memlint.store.note import Note, overlaps
from memlint.store.suppressions import Suppressions

Section = list[Block]  # a heading and all that stands under it, or one dated entry


def archive_oldest(note: Note, excess: int) -> Fix | None:
    """A fix that frees `excess` bytes, or as many as it can. None if no date tells what is oldest.

    The newest section stays, and so does one with a secret or a `memlint:` comment.
    """
    document = note.document
    secrets = [(secret.start, secret.end) for secret in document.credentials]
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
        excess -= len(document.text[slice(*span)].encode()) + len("\n")
    if not drop:
        return None
    return Fix(drop=tuple(sorted(drop, key=lambda block: block.start)), pieces=tuple(pieces))


def _oldest_first(document: Document) -> list[Section]:
    """Sections of one day are ordered as the log runs, which may be backwards."""
    dated = _dated_sections(document)
    days = [day for day, _ in dated]
    if sum(one > other for one, other in pairwise(days)) > sum(one < other for one, other in pairwise(days)):
        dated.reverse()
    return [section for _, section in sorted(dated, key=lambda pair: pair[0])]


def _dated_sections(document: Document) -> list[tuple[date, Section]]:
    found: list[tuple[date, Section]] = []
    end = 0
    for at, block in enumerate(document.blocks):
        if at < end:
            continue
        if day := heading_day(document, block):
            end = document.section_end(block)
            found.append((day, [one for one in document.blocks[at:end] if one.kind is not Kind.RECEIPTS]))
        elif block.day and not block.introduces:
            found.append((block.day, [block]))
    return found


def _as_piece(document: Document, section: Section) -> Piece:
    """One piece, so that one `--restore` brings the section back."""
    heading, *body = section
    if not body:
        return Piece.of(heading)
    return Piece("section", document.text[body[0].start : body[-1].end], (*heading.section, heading.as_heading))
