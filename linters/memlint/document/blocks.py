"""The top-level pieces of a Markdown body."""

import re
from enum import Enum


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


def without_directives(text: str) -> str:
    return re.sub(r"<!--\s*+memlint:[^<>]*+>", "", text).strip("\n").rstrip() if "<!--" in text else text


def wording(text: str) -> str:
    """An entry's words for comparison, without its bullet, ignore comments and the way it is wrapped."""
    words = without_directives(text).split()
    return " ".join(words[1:] if words and words[0] in "-*+•" else words)
