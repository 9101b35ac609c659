"""Split a Markdown body into top-level blocks, and find its code blocks.

CommonMark is stricter than the agents who write these files. Where the two differ, this scanner keeps lines together,
so a fix never parts them. A native parser such as pyromark is about as fast, but counts bytes instead of characters,
and its other block bounds would change the fingerprints of findings.
"""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from memlint.document.blocks import ITEM_MARKER, Block, Entry, Kind, indent_of
from memlint.text.code import Span

_HEADING = r"#{1,6}(?=[ \t]|$)"
_FENCE = r"`{3,}+(?!.*`)|~{3,}+"
_RECEIPTS = r"(?:[-*] )?(?:Receipts: PR#\d+|PR#\d+ PR#\d+)(?: PR#\d+)*+\s*"
_TABLE_RULE = r"\|?+ *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|? *+"
_HTML = r"</?(?:details|summary|div|table|p|section|center|img|br|hr|h[1-6]|ul|ol)(?:[\s/>]|$)"
_RAW_HTML = r"<(pre|script|style|textarea)(?:[\s>]|$)"
_MAY_OPEN_BLOCK = frozenset("#-*+•_`~<>|0123456789RP§")
_DEEPEST_QUOTE = 8
_NEEDS_INTRODUCTION = (Kind.ITEM, Kind.CODE, Kind.TABLE, Kind.QUOTE)


class Body(NamedTuple):
    """The result of a scan."""

    blocks: list[Block]
    code: list[Span]  # the lines of each code block, nested ones too
    unclosed_fences: list[Span]  # those of the code blocks that open with a fence which nothing closes


def scan(text: str, start: int = 0) -> Body:
    """The blocks of `text[start:]`."""
    body = _Scanner(text[start:], start).run()
    _link(body.blocks)
    return body


def scan_entries(text: str, separator: str) -> Body:
    """One block for each part between the lines that hold only `separator`, whatever Markdown is in the part."""
    body = Body([], [], [])
    start = 0
    for line in re.finditer(rf"(?m)^[ \t]*+{re.escape(separator)}[ \t]*+$|\Z", text):
        inner = _Scanner(text[start : line.start()], start).run()
        if inner.blocks:
            first, last = inner.blocks[0], inner.blocks[-1]
            kind = Kind.ITEM if first.kind is Kind.ITEM else Kind.PARAGRAPH
            body.blocks.append(Entry(kind, first.start, text[first.start : last.end], bool(inner.code), text))
            body.code.extend(inner.code)
            body.unclosed_fences.extend(inner.unclosed_fences)
        start = line.end()
    return body


def _unquoted(line: str) -> str:
    text = line.lstrip()
    return text[1:].removeprefix(" ") if text.startswith(">") else text


def _is_separator(line: str) -> bool:
    marks = line.replace(" ", "").replace("\t", "")
    return len(marks) >= 3 and marks[0] in "-*_" and not marks.strip(marks[0])


def _is_plain_bullet(line: str) -> bool:
    """Not a separator or a receipts line, and opening no code."""
    return line[-1] not in "- \t0123456789" and "```" not in line and "~~~" not in line and "    " not in line


def _opens(line: str) -> Kind | None:
    """The block that a line without its indent starts, unless that is a paragraph."""
    first = line[0]
    if first not in _MAY_OPEN_BLOCK:
        return None
    if first in "-*_" and line[-1] in "-*_ \t" and _is_separator(line):
        return Kind.SEPARATOR
    if "PR#" in line[:15] and re.fullmatch(_RECEIPTS, line):
        return Kind.RECEIPTS
    if re.match(ITEM_MARKER, line):
        return Kind.ITEM
    if first == "§":  # Alone, it parts Hermes's entries, in a copy of its files too.
        return Kind.HTML if line.rstrip() == first else None
    if first == "#":
        return Kind.HEADING if re.match(_HEADING, line) else None
    if first in "`~":
        return Kind.CODE if re.match(_FENCE, line) else None
    if first == "<":
        if line.startswith("<!--"):
            return Kind.COMMENT
        return Kind.HTML if re.match(_HTML, line) or re.match(_RAW_HTML, line) else None
    return Kind.QUOTE if first == ">" else Kind.TABLE if first == "|" else None


class _Scanner:
    """Each `_…_end` method takes a block's first line and returns the line after its last."""

    def __init__(self, text: str, start: int, depth: int = 0) -> None:
        self.depth = depth  # of quotes
        self.text = text
        self.lines = text.split("\n")
        self.offsets = list(accumulate([len(line) + 1 for line in self.lines], initial=start))
        self.blocks: list[Block] = []
        self.code: list[Span] = []
        self.unclosed_fences: list[Span] = []
        self.unclosed: dict[str, int] = {}  # per fence character, the shortest fence that nothing below closes

    def run(self) -> Body:
        row, lines, count = 0, self.lines, len(self.lines)
        while row < count:
            line = lines[row].lstrip()
            if not line:
                row += 1
                continue
            # Most memory is one-line bullets, one below the other.
            if lines[row][:2] == "- " and row + 1 < count and lines[row + 1][:2] == "- " and _is_plain_bullet(line):
                self.blocks.append(Entry(Kind.ITEM, self.offsets[row], line, False, self.text))
                row += 1
                continue
            code_before = len(self.code)
            kind, end, level = self._block_at(row, line)
            text = "\n".join(lines[row:end])
            has_code = len(self.code) > code_before
            if kind is Kind.ITEM or kind is Kind.PARAGRAPH:
                self.blocks.append(Entry(kind, self.offsets[row], text, has_code, self.text))
            else:
                self.blocks.append(Block(kind, self.offsets[row], text, level, has_code))
            row = end
        return Body(self.blocks, self.code, self.unclosed_fences)

    def _block_at(self, row: int, line: str) -> tuple[Kind, int, int]:
        indent = indent_of(self.lines[row]) if len(line) != len(self.lines[row]) else 0
        if indent >= 4:
            return Kind.CODE, self._indented_code_end(row, 4), 0
        kind = _opens(line)
        if kind is Kind.ITEM:
            return kind, self._item_end(row, indent), 0
        if kind is None:
            return self._paragraph_at(row)
        if kind is Kind.HEADING:
            return kind, row + 1, len(line) - len(line.lstrip("#"))
        if kind is Kind.CODE:
            return kind, self._fence_end(row, line, 0), 0
        if kind is Kind.COMMENT:
            end = self._end_at(row, "-->")
            # `<!-- note --> text` is an entry that starts with a comment.
            after = self.lines[end - 1].rpartition("-->")[2]
            return (kind, end, 0) if end > row + 1 or not after.strip() else self._paragraph_at(row)
        if kind is Kind.HTML:
            return kind, self._html_end(row, line), 0
        if kind is Kind.QUOTE:
            return kind, self._quote_end(row), 0
        return kind, self._table_end(row) if kind is Kind.TABLE else row + 1, 0

    def _paragraph_at(self, first: int) -> tuple[Kind, int, int]:
        row = first + 1
        while row < len(self.lines) and (line := self.lines[row].strip()):
            if line[0] in "-=" and not line.strip(line[0]) and len(line) > 1:
                if row == first + 1:
                    return Kind.HEADING, row + 1, 1 if line[0] == "=" else 2
                return Kind.PARAGRAPH, row + 1, 0
            if row == first + 1 and "|" in line and line[0] in "-:|" and re.fullmatch(_TABLE_RULE, line):
                return Kind.TABLE, self._table_end(first), 0
            kind = _opens(line)
            if kind is Kind.CODE or (kind and indent_of(self.lines[row]) < 4):
                break
            row += 1
        return Kind.PARAGRAPH, row, 0

    def _item_end(self, first: int, indent: int) -> int:
        row = end = first
        text_column = 0
        while row < len(self.lines):
            line = self.lines[row].lstrip()
            if not line:
                row += 1
                continue
            depth = indent_of(self.lines[row]) if len(line) != len(self.lines[row]) else 0
            if "\t" in line:
                line = self.lines[row].expandtabs(4).lstrip()
            if row > first and depth < indent + 2 and (row > end or _opens(line) or self._ends_in_code(end)):
                break
            column = depth
            is_code = row > first and depth >= text_column + 4 and (row > end or self._ends_in_code(end))
            # An indented list or fence after a blank line is meant as one, whatever CommonMark makes of it.
            is_code = is_code and not (re.match(ITEM_MARKER, line) or re.match(_FENCE, line))
            while not is_code and (marker := re.compile(ITEM_MARKER).match(line, column - depth)):
                is_code = marker[0].endswith("     ") and marker.end() < len(line)
                text_column = column = column + (len(marker[0].rstrip()) + 1 if is_code else len(marker[0]))
            if is_code:
                row = self._indented_code_end(row, text_column + 4)
            elif line.startswith(">", column - depth) and column < text_column + 4:
                below = row + 1
                while below < len(self.lines) and self.lines[below].startswith((" ", "\t")):
                    if not self.lines[below].lstrip().startswith(">") or indent_of(self.lines[below]) < indent + 2:
                        break
                    below += 1
                row = self._mark_quoted_code(row, below)
            elif re.compile(_FENCE).match(line, column - depth):
                row = self._fence_end(row, line[column - depth :], indent + 2)
            else:
                row += 1
            end = row
        return end

    def _ends_in_code(self, end: int) -> bool:
        return bool(self.code) and self.code[-1][1] == self.offsets[end] - 1

    def _fence_end(self, first: int, line: str, inside: int) -> int:
        """An unclosed fence runs to the end of the file, or of the list item indented by `inside`."""
        mark = line[0]
        length = len(line) - len(line.lstrip(mark))
        deepest = max(inside, len(self.lines[first].expandtabs(4)) - len(line) if inside else 0) + 3
        if length < self.unclosed.get(mark, length + 1):
            for row in range(first + 1, len(self.lines)):
                closer = self.lines[row].strip()
                if (
                    closer.startswith(mark * length)
                    and not closer.strip(mark)
                    and indent_of(self.lines[row]) <= deepest
                ):
                    return self._mark_code(first, row + 1)
            self.unclosed[mark] = length
        end = self._indented_code_end(first, inside)
        self.unclosed_fences.append(self.code[-1])
        return end

    def _indented_code_end(self, first: int, depth: int) -> int:
        end = first + 1
        for row in range(end, len(self.lines)):
            if self.lines[row].strip():
                if indent_of(self.lines[row]) < depth:
                    break
                end = row + 1
        return self._mark_code(first, end)

    def _mark_code(self, first: int, end: int) -> int:
        self.code.append((self.offsets[first], self.offsets[end] - 1))
        return end

    def _end_at(self, first: int, closer: str) -> int:
        """Up to the line that holds `closer`; just the first line if none does."""
        if closer not in self.unclosed:
            for row in range(first, len(self.lines)):
                if closer in self.lines[row]:
                    return row + 1
            self.unclosed[closer] = 0
        return first + 1

    def _html_end(self, first: int, line: str) -> int:
        raw = re.match(_RAW_HTML, line)
        return self._mark_code(first, self._end_at(first, f"</{raw[1]}>")) if raw else first + 1

    def _quote_end(self, first: int) -> int:
        row = first
        while row < len(self.lines) and (line := self.lines[row].lstrip()):
            if line[0] != ">" and _opens(line):
                break
            row += 1
        return self._mark_quoted_code(first, row)

    def _mark_quoted_code(self, first: int, end: int) -> int:
        """What is inside a quote is scanned as a body of its own."""
        lines = [line.expandtabs(4) for line in self.lines[first:end]]
        inside = "\n".join([lines[0].partition(">")[2].removeprefix(" "), *(_unquoted(line) for line in lines[1:])])
        if self.depth < _DEEPEST_QUOTE and ("    " in inside or "```" in inside or "~~~" in inside or "<" in inside):
            scanner = _Scanner(inside, 0, self.depth + 1)
            unclosed = set(scanner.run().unclosed_fences)
            for span in scanner.code:
                top, bottom = (first + bisect_right(scanner.offsets, offset) for offset in span)
                self._mark_code(top - 1, bottom)
                if span in unclosed:
                    self.unclosed_fences.append(self.code[-1])
        return end

    def _table_end(self, first: int) -> int:
        row = first + 1
        while row < len(self.lines) and "|" in self.lines[row]:
            if _opens(self.lines[row].lstrip()) not in (None, Kind.TABLE) and row > first + 1:
                break
            row += 1
        return row


def _announces(block: Block) -> bool:
    """Whether the last line ends in a colon, or is a bold label that stands in for a heading."""
    line = block.last_line.strip()
    if line.rstrip("*_ ").endswith((":", "：")):
        return True
    return block.kind is Kind.PARAGRAPH and line.startswith("**") and line.find("**", 2) == len(line) - 2


def _link(blocks: list[Block]) -> None:
    """Give each block its heading and lead-in. Comments and receipts lines do not interrupt a list."""
    heading = previous = None
    for block in blocks:
        kind = block.kind
        if kind is Kind.HEADING:
            while heading and heading.level >= block.level:
                heading = heading.heading
            block.heading, heading, previous = heading, block, None
            continue
        block.heading = heading
        if kind is Kind.COMMENT or kind is Kind.RECEIPTS:
            continue
        if previous is None or kind is Kind.SEPARATOR:
            pass
        elif previous.kind is Kind.ITEM:
            if kind is Kind.ITEM:
                block.lead_in = previous.lead_in
            else:
                previous.introduces = kind is Kind.CODE or _announces(previous)
        elif previous.kind is Kind.PARAGRAPH:
            if _announces(previous) and not (kind is Kind.PARAGRAPH and _announces(block)):
                block.lead_in = previous
            previous.introduces = kind in _NEEDS_INTRODUCTION or _announces(previous)
        previous = block
