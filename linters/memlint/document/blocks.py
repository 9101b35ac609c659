"""The blocks of a Markdown body, and its entries: the blocks that each hold one memory."""

import re
from datetime import date
from enum import Enum
from functools import cached_property

from memlint.text.code import LIST_MARKER, Span, code_spans
from memlint.text.stamps import Stamp, split_stamp
from memlint.text.words import Word, prose_words, words

PARTING = "<!-- -->"  # Markdown's way to end a list or indented code

ITEM_MARKER = rf"{LIST_MARKER}(?:[ \t]+|$)|\d{{1,3}}、"
_LONGEST_CONTEXT_LINE = 300

Context = tuple[str, ...]
"""The heading lines above an entry, outermost first, and its lead-in line."""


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

    def __init__(self, kind: Kind, start: int, text: str, level: int = 0, has_code: bool = False) -> None:
        self.kind = kind
        self.start = start
        self.end = start + len(text)
        self.text = text
        self.level = level  # of a heading
        self.has_code = has_code
        self.stamp: Stamp | None = None  # Only an entry has one.
        self.heading: Block | None = None  # the one above; for a heading, its parent
        self.lead_in: Block | None = None  # the paragraph that announces this block
        self.introduces = False  # what follows would lose its meaning without this block

    @property
    def day(self) -> date | None:
        """The day in its stamp."""
        return self.stamp.day if self.stamp else None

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

    @cached_property
    def path(self) -> Context:
        """A heading's own line, after those of the headings above it."""
        above = self.heading.path if self.heading else ()
        return (*above, self.as_heading[-_LONGEST_CONTEXT_LINE:])

    @property
    def last_line(self) -> str:
        return self.text[self.text.rfind("\n") + 1 :]


class Entry(Block):
    """A list item with its children, or a paragraph. Its words are read once, when a rule first asks for them."""

    def __init__(self, kind: Kind, start: int, text: str, has_code: bool = False, file_text: str = "") -> None:
        super().__init__(kind, start, text, 0, has_code)
        self.stamp, body = split_stamp(without_directives(text), file_text)
        self.body = body.rstrip()  # without the list marker, the stamp and memlint's own comments

    @classmethod
    def from_text(cls, text: str, context: Context = ()) -> "Entry":
        """An entry that stands in no file."""
        entry = cls(Kind.ITEM if is_item(text) else Kind.PARAGRAPH, 0, text)
        entry.context = context
        return entry

    @cached_property
    def context(self) -> Context:
        above = self.heading.path if self.heading else ()
        return (*above, self.lead_in.last_line[-_LONGEST_CONTEXT_LINE:]) if self.lead_in else above

    @cached_property
    def prose(self) -> tuple[Word, ...]:
        """The words of the body, with one sign for each piece of code."""
        return prose_words(self.body)

    @cached_property
    def words(self) -> tuple[Word, ...]:
        """The words of the body, those in its code too."""
        is_plain = "`" not in self.body and "\n" not in self.body
        return self.prose if is_plain else words(self.body)

    @property
    def sentences(self) -> list[Span]:
        """Where each sentence lies in the body."""
        from memlint.text.sentences import sentences

        return sentences(self.body)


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
    indent = indent_of(below.text)
    if above.kind is Kind.ITEM:
        return indent >= indent_of(above.text) + 2
    return above.kind is Kind.CODE and indent >= 4 and indent_of(above.text) >= 4


def is_item(text: str) -> bool:
    """Whether the text opens with a list marker."""
    return bool(re.match(ITEM_MARKER, text.lstrip().partition("\n")[0]))


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))
