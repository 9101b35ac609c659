"""Split a Markdown body into top-level blocks, and find its code blocks and code spans.

CommonMark is stricter than the agents who write these files. Where the two differ, this scanner keeps lines together,
so a fix never parts them. A native parser such as pyromark is about as fast, but counts bytes instead of characters,
and its other block bounds would change the fingerprints of findings.
"""

import re
from bisect import bisect_left, bisect_right
from enum import Enum
from itertools import accumulate
from typing import NamedTuple

from memlint.document.source import Span

LIST_MARKER = r"(?:[-*+•]|\d{1,9}[.)])"

# A code span ends with its paragraph: at a blank line, or where an item, heading or table row starts.
_PARAGRAPH_BREAK = rf"\n(?=[ \t>]*+(?:\n|(?:{LIST_MARKER}|#{{1,6}})[ \t]|\|.*\|[ \t]*+(?:\n|$)))"

PARTING = "<!-- -->"  # Markdown's way to end a list or indented code

_MARKER = re.compile(rf"{LIST_MARKER}(?:[ \t]+|$)|\d{{1,3}}、")
PLAIN_CODE = re.compile("`[^`]++`")
_HEADING = re.compile(r"#{1,6}(?=[ \t]|$)")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}+")
_RECEIPTS = r"(?:[-*] )?(?:Receipts: PR#\d+|PR#\d+ PR#\d+)(?: PR#\d+)*+\s*"
_TABLE_RULE = r"\|?+ *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|? *+"
_HTML = r"</?(?:details|summary|div|table|p|section|center|img|br|hr|h[1-6]|ul|ol)(?:[\s/>]|$)"
_RAW_HTML = r"<(pre|script|style|textarea)(?:[\s>]|$)"
_MAY_OPEN_BLOCK = frozenset("#-*+•_`~<>|0123456789RP§")
_DEEPEST_QUOTE = 8


class Kind(Enum):
    HEADING = "heading"
    ITEM = "item"
    PARAGRAPH = "paragraph"
    CODE = "code"
    COMMENT = "comment"
    SEPARATOR = "separator"
    TABLE = "table"
    QUOTE = "quote"
    HTML = "html"
    RECEIPTS = "receipts"


_NEEDS_INTRODUCTION = (Kind.ITEM, Kind.CODE, Kind.TABLE, Kind.QUOTE)


class Block:
    """Whole lines from `start` to `end`, without the last line end. A list item includes its children."""

    __slots__ = ("end", "has_code", "heading", "introduces", "kind", "lead_in", "level", "start", "text")

    def __init__(self, kind: Kind, start: int, text: str, level: int = 0, has_code: bool = False) -> None:
        self.kind = kind
        self.start = start
        self.end = start + len(text)
        self.text = text
        self.level = level  # of a heading
        self.has_code = has_code
        self.heading: Block | None = None  # the one above; for a heading, its parent
        self.lead_in: Block | None = None  # the paragraph that announces this block
        self.introduces = False  # what follows would lose its meaning without this block

    @property
    def is_entry(self) -> bool:
        return self.kind is Kind.ITEM or self.kind is Kind.PARAGRAPH

    @property
    def is_numbered(self) -> bool:
        return self.kind is Kind.ITEM and self.text.lstrip()[0].isdigit()

    @property
    def title(self) -> str:
        """A heading's words, without its marks."""
        line = self.text.partition("\n")[0].strip()
        return line.lstrip("#").strip().removesuffix(" " + "#" * self.level).strip()

    @property
    def as_heading(self) -> str:
        """A heading as a `## Title` line, however it is written."""
        return f"{'#' * self.level} {self.title}"

    @property
    def headings(self) -> "tuple[Block, ...]":
        """The headings above, outermost first."""
        return (*self.heading.headings, self.heading) if self.heading else ()

    @property
    def section(self) -> tuple[str, ...]:
        """The headings above as `## Title` lines, outermost first."""
        return tuple(heading.as_heading for heading in self.headings)

    @property
    def last_line(self) -> str:
        return self.text[self.text.rfind("\n") + 1 :]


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
            body.blocks.append(Block(kind, first.start, text[first.start : last.end], has_code=bool(inner.code)))
            body.code.extend(inner.code)
            body.unclosed_fences.extend(inner.unclosed_fences)
        start = line.end()
    return body


def code_spans(text: str) -> list[Span]:
    """The inline code in one block's text, backticks included. Fenced code must be blanked out first."""
    if "`" not in text:
        return []
    if "\n" not in text:
        return paragraph_code_spans(text)
    spans: list[Span] = []
    offset = 0
    for paragraph in re.split(_PARAGRAPH_BREAK, text):
        spans += [(offset + start, offset + end) for start, end in paragraph_code_spans(paragraph)]
        offset += len(paragraph) + 1
    return spans


def has_odd_backticks(text: str) -> bool:
    """Whether `PLAIN_CODE` may misread a paragraph: a backtick is doubled, escaped or in a comment."""
    return "``" in text or "\\`" in text or "<!--" in text


def paragraph_code_spans(text: str) -> list[Span]:
    """The code spans of one paragraph.

    A run of backticks closes at the next run of its length. One that is escaped or in a comment opens nothing.
    """
    if not has_odd_backticks(text):
        return list(map(re.Match.span, PLAIN_CODE.finditer(text)))
    runs: dict[int, list[int]] = {}  # where they start, by length
    for run in re.finditer("`+", text):
        runs.setdefault(len(run[0]), []).append(run.start())
    spans = []
    position, last_comment_end = 0, text.rfind("-->")
    marks = re.compile(r"\\.|<!--|`+")
    while mark := marks.search(text, position):
        position = mark.end()
        if mark[0] == "<!--" and position <= last_comment_end:
            position = text.index("-->", position) + 3
        elif mark[0][0] == "`":
            closers = runs.get(len(mark[0]), [])
            if (index := bisect_left(closers, position)) < len(closers):
                position = closers[index] + len(mark[0])
                spans.append((mark.start(), position))
    return spans


def without_directives(text: str) -> str:
    return re.sub(r"<!--\s*+memlint:[^<>]*+>", "", text).strip("\n").rstrip() if "<!--" in text else text


def structure(text: str) -> tuple[object, ...]:
    """What `wording` leaves out and two copies must still share: the depth of each child, and the spaces in code."""
    indents = [len(indent.expandtabs(4)) for indent in re.findall(rf"\n([ \t]*+){LIST_MARKER}[ \t]", text)]
    depths = {indent: depth for depth, indent in enumerate(sorted(set(indents)))}
    return (*(depths[indent] for indent in indents), *(text[start:end] for start, end in code_spans(text)))


def wording(text: str) -> str:
    """An entry's words for comparison, without its bullet, ignore comments and the way it is wrapped."""
    words = without_directives(text).split()
    return " ".join(words[1:] if words and words[0] in "-*+•" else words)


def needs_parting(above: Block, below: Block) -> bool:
    """Whether `below` would become part of `above` if only blank lines stood between them."""
    indent = _indent(below.text)
    if above.kind is Kind.ITEM:
        return indent >= _indent(above.text) + 2
    return above.kind is Kind.CODE and indent >= 4 and _indent(above.text) >= 4


def is_item(text: str) -> bool:
    """Whether the text opens with a list marker."""
    return bool(_MARKER.match(text.lstrip().partition("\n")[0]))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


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
    if _MARKER.match(line):
        return Kind.ITEM
    if first == "§":  # Alone, it parts Hermes's entries, in a copy of its files too.
        return Kind.HTML if line.rstrip() == first else None
    if first == "#":
        return Kind.HEADING if _HEADING.match(line) else None
    if first in "`~":
        return Kind.CODE if _FENCE.match(line) else None
    if first == "<":
        if line.startswith("<!--"):
            return Kind.COMMENT
        return Kind.HTML if re.match(_HTML, line) or re.match(_RAW_HTML, line) else None
    return Kind.QUOTE if first == ">" else Kind.TABLE if first == "|" else None


class _Scanner:
    """Each `_…_end` method takes a block's first line and returns the line after its last."""

    def __init__(self, text: str, start: int, depth: int = 0) -> None:
        self.depth = depth  # of quotes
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
                self.blocks.append(Block(Kind.ITEM, self.offsets[row], line))
                row += 1
                continue
            code_before = len(self.code)
            kind, end, level = self._block_at(row, line)
            text = "\n".join(lines[row:end])
            self.blocks.append(Block(kind, self.offsets[row], text, level, len(self.code) > code_before))
            row = end
        return Body(self.blocks, self.code, self.unclosed_fences)

    def _block_at(self, row: int, line: str) -> tuple[Kind, int, int]:
        indent = _indent(self.lines[row]) if len(line) != len(self.lines[row]) else 0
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
            if kind is Kind.CODE or (kind and _indent(self.lines[row]) < 4):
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
            depth = _indent(self.lines[row]) if len(line) != len(self.lines[row]) else 0
            if "\t" in line:
                line = self.lines[row].expandtabs(4).lstrip()
            if row > first and depth < indent + 2 and (row > end or _opens(line) or self._ends_in_code(end)):
                break
            column = depth
            is_code = row > first and depth >= text_column + 4 and (row > end or self._ends_in_code(end))
            # An indented list or fence after a blank line is meant as one, whatever CommonMark makes of it.
            is_code = is_code and not (_MARKER.match(line) or _FENCE.match(line))
            while not is_code and (marker := _MARKER.match(line, column - depth)):
                is_code = marker[0].endswith("     ") and marker.end() < len(line)
                text_column = column = column + (len(marker[0].rstrip()) + 1 if is_code else len(marker[0]))
            if is_code:
                row = self._indented_code_end(row, text_column + 4)
            elif line.startswith(">", column - depth) and column < text_column + 4:
                below = row + 1
                while below < len(self.lines) and self.lines[below].startswith((" ", "\t")):
                    if not self.lines[below].lstrip().startswith(">") or _indent(self.lines[below]) < indent + 2:
                        break
                    below += 1
                row = self._mark_quoted_code(row, below)
            elif _FENCE.match(line, column - depth):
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
                if closer.startswith(mark * length) and not closer.strip(mark) and _indent(self.lines[row]) <= deepest:
                    return self._mark_code(first, row + 1)
            self.unclosed[mark] = length
        end = self._indented_code_end(first, inside)
        self.unclosed_fences.append(self.code[-1])
        return end

    def _indented_code_end(self, first: int, depth: int) -> int:
        end = first + 1
        for row in range(end, len(self.lines)):
            if self.lines[row].strip():
                if _indent(self.lines[row]) < depth:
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
