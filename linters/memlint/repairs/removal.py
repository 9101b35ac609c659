"""Take blocks out of a document, so that what stays reads and parses as before."""

import re
from collections.abc import Iterable
from itertools import groupby

from memlint.classify.changelog import Kind as Judged
from memlint.classify.changelog import judge
from memlint.document.blocks import Block, Kind
from memlint.document.document import Document
from memlint.document.edits import Edit, after_line
from memlint.document.markdown import PARTING, needs_parting

_LABEL_CHARACTERS = 60
_NO_CONTENT = (Kind.SEPARATOR, Kind.RECEIPTS)
_NONE = (
    r"(?i)[\W_]*+(?:(?:none|nothing|no|nil|n/?a|not applicable|empty)(?: (?:yet|so far|for now|currently))?"
    r"|(?:пока )?(?:нет|нету|ничего|отсутству[ею]т|пусто|н/[дп])|暂?[无無]|[没沒]有|不适用)[\W_]*+"
    r"|(?:[-*+•] )?(?:[–—]|--)|[-*+•] -"
)
_OPEN_WORK = (
    r"(?i)\b(?:pending|to.?do|blocke[rd]|next|remaining|follow.?up|open (?:item|question|task)|in progress"
    r"|осталось|блокер|дальше|следующ|открыты|в работе|не ?заверш)|待办|待处理|未完成|阻塞|下一步|后续|遗留"
)


def left_empty(document: Document, dropped: Iterable[Block]) -> list[Block]:
    """The lead-ins and headings that have nothing under them once `dropped` is gone. The title always stays."""
    gone = set(dropped)
    blocks = document.blocks
    still_leading = {block.lead_in for block in blocks if block not in gone}
    lead_ins = {block.lead_in for block in gone if block.lead_in and block.lead_in not in still_leading}
    emptied = {block for block in lead_ins if _only_announces(block)}
    gone |= emptied
    touched = {heading for block in gone if block.is_entry for heading in block.headings}
    filled: set[Block | None] = set()
    for block in reversed(blocks):
        if block in touched and block not in filled and block is not document.title:
            emptied.add(block)
        elif block not in gone and block.kind not in _NO_CONTENT:
            filled.add(block.heading)
    return sorted(emptied - set(dropped), key=lambda block: block.start)


def left_with_none(document: Document, dropped: Iterable[Block]) -> list[Block]:
    """The lines such as "None" that are all a section has left once `dropped` is gone.

    "Pending: none" belongs to the report beside it, so it goes with that. "Dependencies: none" is a fact, and stays.
    """
    gone = set(dropped)
    touched = {heading for block in gone if block.is_entry for heading in block.headings}
    parents = {block.heading.heading for block in gone if block.is_entry and block.heading} | touched
    beside = (block for block in document.blocks if block.kind is Kind.HEADING and block.heading in parents)
    touched |= {heading for heading in beside if re.search(_OPEN_WORK, heading.title)}
    left = [block for block in document.blocks if block not in gone and block.kind not in _NO_CONTENT]
    nones = {block for block in left if block.is_entry and re.fullmatch(_NONE, block.text.strip())}
    labels = {block.lead_in for block in nones if block.lead_in and _only_announces(block.lead_in)}
    says_more = (
        block for block in left if block.kind is not Kind.HEADING and block not in nones and block not in labels
    )
    hollow = touched - {heading for block in says_more for heading in block.headings} if nones else set()
    return [block for block in left if block in nones and not hollow.isdisjoint(block.headings)]


def _only_announces(lead_in: Block) -> bool:
    if "<!--" in lead_in.text:
        return False
    if len(lead_in.text) <= _LABEL_CHARACTERS and "\n" not in lead_in.text:
        return True
    return judge(lead_in.text, lead_in.section).kind is Judged.DUMP


def removal_edits(document: Document, dropped: Iterable[Block]) -> list[Edit]:
    """One edit per run of neighbouring blocks. Of the gaps before and after a run, one stays, be it a separator."""
    gone, text, blocks = set(dropped), document.text, document.blocks
    edits = []
    for is_gone, group in groupby(enumerate(blocks), key=lambda pair: pair[1] in gone):
        if not is_gone:
            continue
        run = list(group)
        (first_index, first), (last_index, last) = run[0], run[-1]
        before = blocks[first_index - 1] if first_index else None
        after = blocks[last_index + 1] if last_index + 1 < len(blocks) else None
        gap_start = after_line(text, before.end) if before else document.body_start
        end = after_line(text, last.end)
        if document.separator:
            start = before.end if before and not after else first.start
            edits.append(Edit(start, after.start if after else last.end) if before or after else Edit(0, len(text)))
        elif after is None:
            edits.append(Edit(gap_start, len(text)))
        elif before and needs_parting(before, after):
            edits.append(Edit(first.start, last.end, PARTING))
        elif gap_start < first.start or (before is None and not gap_start):
            # A list that loses a heading from its middle should not turn loose, but that is the lesser harm.
            edits.append(Edit(first.start, after.start))
        elif end < after.start or before is None or _may_touch(before, after):
            edits.append(Edit(first.start, end))
        else:
            edits.append(Edit(first.start, end, "\n"))
    return edits


def _may_touch(before: Block, after: Block) -> bool:
    """Without a blank line, text would join the block above it, and `---` would make that a heading."""
    return before.kind in (Kind.HEADING, Kind.COMMENT) or after.kind in (Kind.ITEM, Kind.HEADING, Kind.COMMENT)
