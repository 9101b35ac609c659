"""Put blocks into a document, with the blank lines that they need."""

from collections.abc import Sequence
from itertools import pairwise

from memlint.document.blocks import Block, Kind
from memlint.document.document import Document
from memlint.document.edits import Edit
from memlint.document.markdown import PARTING, needs_parting, scan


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
    if added and following and needs_parting(added[-1], following):
        text += f"\n\n{PARTING}"
    if anchor is None:
        position = following.start if following else len(document.text)
        lead = "\n" if position and document.text[position - 1] != "\n" else ""
        return Edit(position, position, lead + text + ("\n\n" if following else "\n"))
    if added and needs_parting(anchor, added[0]):
        text, added = f"{PARTING}\n\n{text}", []
    first = next((block for block in added if block.kind is not Kind.COMMENT), None)
    joins_list = anchor.kind is Kind.ITEM and first is not None and first.kind is Kind.ITEM
    # Steps that start from 1 are a procedure of their own.
    joins_list = joins_list and not (anchor.is_numbered and text.startswith(("1.", "1)")))
    crowded = following is not None and following.start == anchor.end + 1
    crowded = crowded and not (following and following.kind is Kind.ITEM and added and added[-1].kind is Kind.ITEM)
    tail = "\n" if crowded or anchor.end == len(document.text) else ""
    return Edit(anchor.end, anchor.end, ("\n" if joins_list else "\n\n") + text + tail)


def gap_between(above: Block, below: Block) -> str:
    """What keeps two blocks apart that were not neighbours before."""
    if needs_parting(above, below):
        return f"\n\n{PARTING}\n\n"
    return "\n" if above.kind is below.kind is Kind.ITEM and above.is_numbered == below.is_numbered else "\n\n"


def joined(texts: Sequence[str]) -> str:
    """With blank lines between them, and no text taken into the list or code above it."""
    parts = list(texts[:1])
    for (_, above), (text, below) in pairwise((text, scan(text).blocks) for text in texts):
        parts += [PARTING, text] if above and below and needs_parting(above[-1], below[0]) else [text]
    return "\n\n".join(parts)


def last_safe_block(document: Document, blocks: Sequence[Block]) -> Block | None:
    """The last of `blocks` that text can follow: an unclosed fence would swallow it."""
    if blocks and blocks[-1] is document.blocks[-1] and blocks[-1].has_code and not document.separator:
        probe = Document.from_text(f"{blocks[-1].text}\n\nprobe")
        if probe.blocks[-1].text != "probe":
            return document.blocks[-2] if len(document.blocks) > 1 else None
    return blocks[-1] if blocks else None
