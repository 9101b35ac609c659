"""Put blocks into a document, in the right section and with the blank lines that they need."""

from collections.abc import Sequence

from memlint.document.blocks import Block, Kind, wording
from memlint.document.document import Document
from memlint.document.edits import Edit


def insert_after(document: Document, anchor: Block | None, text: str) -> Edit:
    """Below `anchor`, or at the top of the body. A list item joins a list without a gap."""
    blocks = document.blocks
    index = document.block_index(anchor.start) + 1 if anchor else 0
    following = blocks[index] if index < len(blocks) else None
    added = Document.from_text(text).blocks
    if anchor is None:
        position = following.start if following else len(document.text)
        lead = "\n" if position and document.text[position - 1] != "\n" else ""
        return Edit(position, position, lead + text + ("\n\n" if following else "\n"))
    first = next((block for block in added if block.kind is not Kind.COMMENT), None)
    joins_list = anchor.kind is Kind.ITEM and first is not None and first.kind is Kind.ITEM
    crowded = following is not None and following.start == anchor.end + 1 and following.kind is not Kind.ITEM
    tail = "\n" if crowded or anchor.end == len(document.text) else ""
    return Edit(anchor.end, anchor.end, ("\n" if joins_list else "\n\n") + text + tail)


def last_safe_block(document: Document, blocks: Sequence[Block]) -> Block | None:
    """The last of `blocks` that text can follow: an unclosed fence would swallow it."""
    if blocks and blocks[-1] is document.blocks[-1] and blocks[-1].has_code:
        probe = Document.from_text(f"{blocks[-1].text}\n\nprobe")
        if probe.blocks[-1].text != "probe":
            return document.blocks[-2] if len(document.blocks) > 1 else None
    return blocks[-1] if blocks else None


def find_section(document: Document, section: Sequence[str]) -> tuple[Block | None, int]:
    """The deepest existing heading on the path `section`, and how many of the path's headings that covers.

    The title is not compared, since the same note may have been retitled.
    """
    skipped = 1 if section and section[0].startswith("# ") and document.title else 0
    wanted = [_section_key(line) for line in section[skipped:]]
    best, depth = document.title, 0
    for block in document.blocks:
        if block.kind is Kind.HEADING and block is not document.title:
            path = [_section_key(h.title) for h in (*block.headings, block) if h is not document.title]
            if len(path) > depth and path == wanted[: len(path)]:
                best, depth = block, len(path)
    return best, depth + skipped


def place_in_section(document: Document, section: Sequence[str], lead_in: str, text: str) -> Edit:
    """Add `text` at the end of its section and lead-in, making whichever of them is missing."""
    heading, depth = find_section(document, section)
    if depth < len(section):
        subtree = document.blocks[: document.section_end(heading)] if heading else document.blocks
        anchor = last_safe_block(document, _without_receipts(subtree))
        return insert_after(document, anchor, "\n\n".join(filter(None, [*section[depth:], lead_in, text])))
    own = _without_receipts([b for b in document.blocks if b.heading is heading and b.kind is not Kind.HEADING])
    if lead_in:
        led = [block for block in own if wording((block.lead_in or block).text) == wording(lead_in)]
        if led:
            return insert_after(document, last_safe_block(document, led), text)
        text = f"{lead_in}\n\n{text}"
    else:  # Below a lead-in's list, it would become part of that list.
        while own and (own[-1].lead_in or own[-1].introduces or own[-1].kind in (Kind.SEPARATOR, Kind.COMMENT)):
            own.pop()
    return insert_after(document, last_safe_block(document, own) or heading, text)


def _without_receipts(blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if block.kind is not Kind.RECEIPTS]


def _section_key(heading: str) -> str:
    return " ".join(heading.lstrip("#").casefold().split()).rstrip(":：")
