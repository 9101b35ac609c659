"""The rows of an index's tables, as blocks of their own, so that they move between the tiers as list items do."""

from memlint.document.blocks import Block, Kind
from memlint.document.document import Document


def lines_of(index: Document) -> list[Block]:
    """Its entries and table rows, in order."""
    return [line for block in index.blocks for line in ([block] if block.is_entry else rows_of(block))]


def header_of(table: Block) -> str:
    """The line of column names and the rule below it; empty if the block has no such lines."""
    lines = table.text.split("\n", 2)[:2] if table.kind is Kind.TABLE else []
    return "\n".join(lines) if len(lines) == 2 and "-" in lines[1] and not lines[1].strip("|-: \t") else ""


def rows_of(table: Block) -> list[Block]:
    """Each has the header as its lead-in."""
    if not (header := header_of(table)):
        return []
    rows = [Block(Kind.TABLE, table.start, header)]
    for line in table.text.split("\n")[2:]:
        row = Block(Kind.TABLE, rows[-1].end + 1, line)
        row.heading, row.lead_in = table.heading, rows[0]
        rows.append(row)
    return rows[1:]
