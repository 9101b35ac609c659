"""Put blocks into a document, with the blank lines that they need."""

from collections.abc import Sequence

from memlint.document.blocks import Block, Kind
from memlint.document.document import Document
from memlint.document.edits import Edit
from memlint.document.markdown import scan


def insert_after(document: Document, anchor: Block | None, text: str) -> Edit:
    """Below `anchor`, or at the top of the body. A list item joins a list without a gap."""
    blocks = document.blocks
    if document.separator and blocks:
        gap = f"\n{document.separator}\n"
        position = anchor.end if anchor else blocks[0].start
        return Edit(position, position, gap + text if anchor else text + gap)
    index = document.block_index(anchor.start) + 1 if anchor else 0
    following = blocks[index] if index < len(blocks) else None
    added = scan(text).blocks
    if anchor is None:
        position = following.start if following else len(document.text)
        lead = "\n" if position and document.text[position - 1] != "\n" else ""
        return Edit(position, position, lead + text + ("\n\n" if following else "\n"))
    first = next((block for block in added if block.kind is not Kind.COMMENT), None)
    joins_list = anchor.kind is Kind.ITEM and first is not None and first.kind is Kind.ITEM
    # Steps that start from 1 are a procedure of their own.
    joins_list = joins_list and not (anchor.is_numbered and text.startswith(("1.", "1)")))
    crowded = following is not None and following.start == anchor.end + 1 and following.kind is not Kind.ITEM
    tail = "\n" if crowded or anchor.end == len(document.text) else ""
    return Edit(anchor.end, anchor.end, ("\n" if joins_list else "\n\n") + text + tail)


def last_safe_block(document: Document, blocks: Sequence[Block]) -> Block | None:
    """The last of `blocks` that text can follow: an unclosed fence would swallow it."""
    if blocks and blocks[-1] is document.blocks[-1] and blocks[-1].has_code and not document.separator:
        probe = Document.from_text(f"{blocks[-1].text}\n\nprobe")
        if probe.blocks[-1].text != "probe":
            return document.blocks[-2] if len(document.blocks) > 1 else None
    return blocks[-1] if blocks else None
