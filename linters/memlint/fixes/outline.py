"""Add text under a heading, remove blocks, and keep the receipts line."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from memlint.classify.changelog import EntryKind, judge
from memlint.document.blocks import PARTING, Block, Kind, needs_parting, wording
from memlint.document.document import Document
from memlint.document.scanner import scan
from memlint.document.source import Edit, after_line
from memlint.store.index_file import header_of
from memlint.text.language import with_words

_LABEL_CHARACTERS = 60
CONTENT = (Kind.ITEM, Kind.PARAGRAPH, Kind.CODE, Kind.TABLE, Kind.QUOTE, Kind.HTML)
_NO_CONTENT = (Kind.SEPARATOR, Kind.RECEIPTS)
_NONE = r"(?i)[\W_]*+{heading: none}[\W_]*+|(?:[-*+•] )?(?:[–—]|--)|[-*+•] -"
_OPEN_WORK = r"(?i)\b{heading: open work}"

_NUMBER = r"PR#(\d+)"


class Addition(NamedTuple):
    """Text, and where it belongs."""

    section: tuple[str, ...]  # headings as Markdown lines, outermost first, without the title
    lead_in: str  # the paragraph that announces a list, or for table rows, the header
    text: str


class Outline:
    """A document's sections, for adding text to them.

    `lead_ins` adds to those that the blocks know. With `tight`, as in an index, no blank line follows a new heading
    or lead-in.
    """

    def __init__(self, document: Document, lead_ins: Mapping[Block, Block] | None = None, tight: bool = False) -> None:
        lead_ins = lead_ins or {}
        self._document = document
        self._tight = tight
        self._bound = {*lead_ins, *lead_ins.values()}
        self._headings: dict[tuple[str, ...], Block | None] = {(): document.title}
        self._own: dict[Block | None, list[Block]] = {}
        self._children: dict[Block | None, list[Block]] = {}
        self._led: dict[tuple[Block | None, str], list[Block]] = {}  # by heading and the words of the lead-in
        self._tables: dict[tuple[Block | None, str], Block] = {}  # by heading and header
        for block in document.blocks:
            if block.kind is Kind.HEADING:
                self._headings.setdefault(section_key(section_of(document, block)), block)
                if block is not document.title:
                    self._children.setdefault(block.heading or document.title, []).append(block)
            elif block.kind is not Kind.RECEIPTS:
                self._own.setdefault(block.heading, []).append(block)
                if header := header_of(block):
                    self._tables[block.heading, header] = block
                lead_in = lead_ins.get(block, block.lead_in)
                if lead_in or block.kind is Kind.PARAGRAPH:
                    self._led.setdefault((block.heading, wording((lead_in or block).text)), []).append(block)

    def add(self, additions: Iterable[Addition]) -> list[Edit]:
        """The edits that put each text at the end of its section and lead-in. What is missing of those is created."""
        rows: list[Edit] = []
        texts: dict[Block | None, list[str]] = {}  # by the block that they follow
        new_lists: list[tuple[Block | None, list[str]]] = []
        subsections: dict[Block | None, list[Addition]] = {}  # by the heading that exists above them
        for section, lead_in, text in additions:
            heading, missing = self._deepest(section)
            if missing:
                subsections.setdefault(heading, []).append(Addition(missing, lead_in, text))
            elif table := self._tables.get((heading, lead_in)):
                rows.append(Edit(table.end, table.end, f"\n{text}"))
            elif lead_in and (led := self._led.get((heading, wording(lead_in)))):
                texts.setdefault(last_safe_block(self._document, led), []).append(text)
            elif lead_in:
                new_lists.append((self._last_block(heading), self._spaced([lead_in, text])))
            else:
                texts.setdefault(self.last_loose_block(heading), []).append(text)
        for anchor, parts in (*new_lists, *self._new_sections(subsections)):
            texts.setdefault(anchor, []).extend(parts)
        return rows + [insert_after(self._document, anchor, _joined(parts)) for anchor, parts in texts.items()]

    def _new_sections(
        self, subsections: dict[Block | None, list[Addition]]
    ) -> Iterator[tuple[Block | None, list[str]]]:
        """The headings and text of each addition, with the block that they follow."""
        # A section and its last subsection end at one place, where the subsection's text has to come first.
        for heading in sorted(subsections, key=lambda heading: -heading.start if heading else 1):
            parent_level = heading.level if heading and heading is not self._document.title else 0
            for top, group in groupby(subsections[heading], key=lambda addition: addition.section[0]):
                # The text may come from a note that gives the parent another level.
                shift = max(0, parent_level + 1 - _level(top))
                anchor = self._place_for_subsection(heading, _level(top) + shift)
                above: tuple[str, ...] = ()
                for section, lead_in, text in group:
                    new = [line for depth, line in enumerate(section, 1) if section[:depth] != above[:depth]]
                    headings = ["#" * min(shift, 6 - _level(line)) + line for line in new]
                    yield anchor, self._spaced([*headings, *filter(None, [lead_in, text])])
                    above = section

    def _spaced(self, parts: list[str]) -> list[str]:
        return ["\n".join(parts)] if self._tight else parts

    def _deepest(self, section: tuple[str, ...]) -> tuple[Block | None, tuple[str, ...]]:
        """The last heading of `section` that exists, and those below it."""
        key = section_key(section)
        depth = max(depth for depth in range(len(key) + 1) if key[:depth] in self._headings)
        return self._headings[key[:depth]], section[depth:]

    def _last_block(self, heading: Block | None) -> Block | None:
        return last_safe_block(self._document, self._own.get(heading, ())) or heading

    def last_loose_block(self, heading: Block | None) -> Block | None:
        """The last block outside any lead-in's list, since text below such a list would become part of it."""
        own = list(self._own.get(heading, ()))
        while own and self._binds_what_follows(own[-1]):
            own.pop()
        return last_safe_block(self._document, own) or heading

    def _binds_what_follows(self, block: Block) -> bool:
        if self._tight and block.kind is Kind.TABLE:  # An index's loose lines stay above its tables.
            return True
        is_lead_in = block.introduces or (block.is_entry and block.text.endswith((":", "：")))
        return bool(block.lead_in or is_lead_in or block in self._bound or block.kind in (Kind.SEPARATOR, Kind.COMMENT))

    def _place_for_subsection(self, heading: Block | None, level: int) -> Block | None:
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


def insert_after(document: Document, anchor: Block | None, text: str) -> Edit:
    """Insert text below `anchor`, or at the top of the body. A list item joins a list without a gap."""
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


def _joined(texts: Sequence[str]) -> str:
    """Join with blank lines, so that no text becomes part of the list or code above it."""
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


def section_key(headings: Iterable[str]) -> tuple[str, ...]:
    """What makes two sections the same: their words, whatever the level and letter case."""
    return tuple(" ".join(heading.lstrip("#").casefold().split()).rstrip(":：") for heading in headings)


def section_of(document: Document, block: Block) -> tuple[str, ...]:
    """The headings down to a block, or to a heading itself. The title is left out: a note may be retitled."""
    headings = (*block.headings, block) if block.kind is Kind.HEADING else block.headings
    return tuple(heading.as_heading for heading in headings if heading is not document.title)


def _level(heading: str) -> int:
    return len(heading) - len(heading.lstrip("#"))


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


def left_empty(document: Document, dropped: Iterable[Block], spared: frozenset[int] = frozenset()) -> list[Block]:
    """The lead-ins and headings that have nothing under them once `dropped` is gone. The title always stays."""
    gone = set(dropped)
    blocks = document.blocks
    still_leading = {block.lead_in for block in blocks if block not in gone}
    lead_ins = {block.lead_in for block in gone if block.lead_in and block.lead_in not in still_leading}
    emptied = {block for block in lead_ins if _only_announces(block) and block.start not in spared}
    gone |= emptied
    touched = {heading for block in gone if block.kind in CONTENT for heading in block.headings}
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
    touched |= {heading for heading in beside if re.search(with_words(_OPEN_WORK), heading.title)}
    left = [block for block in document.blocks if block not in gone and block.kind not in _NO_CONTENT]
    nones = {block for block in left if block.is_entry and re.fullmatch(with_words(_NONE), block.text.strip())}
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
    return judge(lead_in.text, lead_in.section).kind is EntryKind.DUMP


def _may_touch(before: Block, after: Block) -> bool:
    """Without a blank line, text would join the block above it, and `---` would make that a heading."""
    return before.kind in (Kind.HEADING, Kind.COMMENT) or after.kind in (Kind.ITEM, Kind.HEADING, Kind.COMMENT)


def keep_receipts(before: str, after: Document) -> list[Edit]:
    """Put the numbers that `after` has lost into its receipts line, starting one at the end if need be."""
    lost = set(re.findall(_NUMBER, before)) - set(re.findall(_NUMBER, after.text))
    if not lost:
        return []
    line = next((block for block in after.blocks if block.kind is Kind.RECEIPTS), None)
    numbers = lost | set(re.findall(_NUMBER, line.text) if line else ())
    text = " ".join(["Receipts:", *(f"PR#{number}" for number in sorted(numbers, key=lambda n: (len(n), n)))])
    return [
        Edit(line.start, line.end, text) if line else insert_after(after, last_safe_block(after, after.blocks), text)
    ]
