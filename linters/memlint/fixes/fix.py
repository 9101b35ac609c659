"""What a rule proposes. The engine applies a fix whole or not at all."""

from collections.abc import Iterable
from typing import NamedTuple

from memlint.document.blocks import Block, Kind
from memlint.document.frontmatter import field_lines
from memlint.document.source import Edit
from memlint.document.yaml_reader import FieldSpan


class Piece(NamedTuple):
    """Text that leaves a note, for the archive."""

    kind: str  # `entry`, `heading`, `section`, `field` or `file`
    text: str
    section: tuple[str, ...] = ()
    lead_in: str = ""
    reason: str = ""  # why a review took it

    @classmethod
    def of(cls, block: Block) -> "Piece":
        kind = "heading" if block.kind is Kind.HEADING else "entry"
        return cls(kind, block.text, block.section, block.lead_in.text if block.lead_in else "")

    @classmethod
    def of_field(cls, text: str, place: FieldSpan) -> "Piece":
        return cls("field", text[slice(*field_lines(text, place))].rstrip("\n"))


class FileEdit(NamedTuple):
    """Edits to another file of the store. One that does not exist counts as empty, and is created."""

    name: str
    edits: tuple[Edit, ...]
    trades_with: str | None = None  # the file that it takes text from, or gives text to


class Fix(NamedTuple):
    edits: tuple[Edit, ...] = ()
    drop: tuple[Block, ...] = ()  # removed with their blank lines, and with the headings that this empties
    pieces: tuple[Piece, ...] = ()
    others: tuple[FileEdit, ...] = ()  # only store rules may set this and the next
    delete_file: bool = False
    plain_encoding: bool = False  # save as UTF-8 with LF and no byte-order mark
    certain: bool = False  # a removal that is safe with no one watching
    reparses: bool = False  # repairs damage that hid the structure: goes first, and may turn code into prose
    waits: bool = False  # applied once no other fix is left
    spares: frozenset[int] = frozenset()  # the starts of entries that stay even if all that they introduce is dropped

    @classmethod
    def editing(cls, start: int, end: int, text: str = "") -> "Fix":
        return cls(edits=(Edit(start, end, text),))

    @classmethod
    def archiving(cls, blocks: Iterable[Block], certain: bool = False) -> "Fix":
        drop = tuple(blocks)
        return cls(drop=drop, pieces=tuple(map(Piece.of, drop)), certain=certain)
