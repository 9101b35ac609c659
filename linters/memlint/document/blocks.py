"""The top-level pieces of a Markdown body."""

import re
from bisect import bisect_left
from enum import Enum

from memlint.document.edits import Span

# A code span ends with its paragraph: at a blank line, or where an item, heading or table row starts.
_PARAGRAPH_BREAK = r"\n(?=[ \t>]*+(?:\n|(?:[-*+•]|\d{1,9}[.)]|#{1,6})[ \t]|\|.*\|[ \t]*+(?:\n|$)))"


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


def code_spans(text: str) -> list[Span]:
    """The inline code in one block's text, backticks included. Fenced code must be blanked out first."""
    if "`" not in text:
        return []
    spans: list[Span] = []
    offset = 0
    for paragraph in re.split(_PARAGRAPH_BREAK, text) if "\n" in text else (text,):
        spans += [(offset + start, offset + end) for start, end in paragraph_code_spans(paragraph)]
        offset += len(paragraph) + 1
    return spans


def paragraph_code_spans(text: str) -> list[Span]:
    """A run of backticks closes at the next run of its length. One that is escaped or in a comment opens nothing."""
    if "``" not in text and "\\`" not in text and "<!--" not in text:
        return [span.span() for span in re.finditer("`[^`]++`", text)]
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
    indents = [len(indent.expandtabs(4)) for indent in re.findall(r"\n([ \t]*+)(?:[-*+•]|\d{1,9}[.)])[ \t]", text)]
    depths = {indent: depth for depth, indent in enumerate(sorted(set(indents)))}
    return (*(depths[indent] for indent in indents), *(text[start:end] for start, end in code_spans(text)))


def wording(text: str) -> str:
    """An entry's words for comparison, without its bullet, ignore comments and the way it is wrapped."""
    words = without_directives(text).split()
    return " ".join(words[1:] if words and words[0] in "-*+•" else words)
