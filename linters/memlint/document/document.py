"""One file, parsed once and on demand. Offsets count characters in `text`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from memlint.document.blocks import Block, Entry, Kind
from memlint.document.frontmatter import Frontmatter, read_frontmatter
from memlint.document.known_secrets import known_secrets
from memlint.document.scanner import Body, scan, scan_entries
from memlint.document.secrets import Credential, detect_credentials, redact, with_repeats
from memlint.document.source import Edit, decode
from memlint.text.code import Span, code_spans


class Comment(NamedTuple):
    start: int
    end: int
    text: str  # between the marks, trimmed


class Document:
    """Raises `Unreadable` if the bytes are not text or are past a limit.

    With a `separator`, the file has no frontmatter, and lines that hold only the separator part its entries.
    `is_known_sound`: a check has found these bytes readable and free of secrets, so neither is looked at again.
    """

    def __init__(self, data: bytes, separator: str = "", is_known_sound: bool = False) -> None:
        self.data = data
        self.separator = separator
        self.source = decode(data)
        self.text = self.source.text
        self._credentials: tuple[frozenset[str], list[Credential]] | None = None
        self._is_known_sound = is_known_sound
        if not is_known_sound:
            _ = self.frontmatter  # It has limits too, and callers expect their error here.

    @classmethod
    def from_text(cls, text: str) -> "Document":
        return cls(text.encode())

    def edited(self, edits: Iterable[Edit]) -> "Document":
        """Apply the edits and parse the result. The encoding and line ends stay."""
        edits = list(edits)
        return Document(self.source.edited(edits), self.separator) if edits else self

    @cached_property
    def frontmatter(self) -> Frontmatter | None:
        return None if self.separator else read_frontmatter(self.text)

    @cached_property
    def body_start(self) -> int:
        return self.frontmatter.end if self.frontmatter else 0

    @cached_property
    def _scanned(self) -> Body:
        return scan_entries(self.text, self.separator) if self.separator else scan(self.text, self.body_start)

    @property
    def blocks(self) -> list[Block]:
        return self._scanned.blocks

    @property
    def code_blocks(self) -> list[Span]:
        """The lines of each fenced or indented block, wherever it is nested."""
        return self._scanned.code

    @property
    def unclosed_fences(self) -> list[Span]:
        """The code blocks whose fence never closes: each runs to the end of the file, or of its item or quote."""
        return self._scanned.unclosed_fences

    @cached_property
    def code_spans(self) -> list[Span]:
        """The inline code, backticks included."""
        text = self._without_code_blocks
        return [
            (block.start + start, block.start + end)
            for block in self.blocks
            if "`" in block.text
            for start, end in code_spans(text[block.start : block.end])
        ]

    @cached_property
    def _without_code_blocks(self) -> str:
        frontmatter = [(self.frontmatter.fences.start, self.body_start)] if self.frontmatter else []
        return _overwritten(self.text, frontmatter + self.code_blocks, " ")

    @cached_property
    def entries(self) -> list[Entry]:
        """Top-level list items with their children, and paragraphs."""
        return [block for block in self.blocks if isinstance(block, Entry)]

    @cached_property
    def title(self) -> Block | None:
        """The level-one heading that opens the body."""
        first = next((block for block in self.blocks if block.kind not in (Kind.COMMENT, Kind.SEPARATOR)), None)
        return first if first and first.level == 1 else None

    @cached_property
    def prose(self) -> str:
        """`text` with the frontmatter, code blocks and code spans blanked out, so offsets still hold."""
        # Not blanks, so that a line of code spans does not look empty.
        return _overwritten(self._without_code_blocks, self.code_spans, "\x1a")

    @cached_property
    def comments(self) -> list[Comment]:
        """The HTML comments outside code."""
        found: list[Comment] = []
        position = 0
        while "<!--" in self.text and (start := self.prose.find("<!--", position)) >= 0:
            position = self.prose.find("-->", start + 4) + 3
            if position < 3:
                break
            start = self.prose.rfind("<!--", start, position - 3)
            found.append(Comment(start, position, self.text[start + 4 : position - 3].strip()))
        return found

    @cached_property
    def conflicts(self) -> list[Span]:
        """What a merge left unresolved, outside code. A lone `=======` underlines a heading."""
        found: list[Span] = []
        is_open = False
        if "<<<<<<<" in self.text or ">>>>>>>" in self.text:
            for marker in re.finditer(r"(?m)^(?:<{7}|<{7,8} .*|>{7,8} \S.*)$", self.text):
                if marker.start() < self.body_start or self.prose[marker.start()] != " ":
                    start = found.pop()[0] if is_open and marker[0][0] == ">" else marker.start()
                    found.append((start, marker.end()))
                    is_open = marker[0][0] == "<"
        return found

    @property
    def credentials(self) -> list[Credential]:
        """Its secrets, with the repeats of those that the run knows by now."""
        known = known_secrets()
        if self._credentials is None or self._credentials[0] is not known:
            detected = [] if self._is_known_sound else detect_credentials(self.text)
            self._credentials = known, with_repeats(self.text, detected)
        return self._credentials[1]

    def redacted(self, start: int, end: int) -> str:
        """A range of the text with its secrets replaced, also those that the range cuts through."""
        secrets = self.credentials
        first = bisect_right(secrets, start, key=lambda secret: secret.end)
        last = bisect_left(secrets, end, key=lambda secret: secret.start) if start < end else first
        inside = [Credential(max(0, c.start - start), min(c.end, end) - start, c.kind) for c in secrets[first:last]]
        return redact(self.text[start:end], inside)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n")[:-1])]

    def line_of(self, offset: int) -> int:
        """Counted from 1."""
        return bisect_right(self.line_starts, offset)

    def block_index(self, offset: int) -> int:
        """The place in `blocks` of the last block that starts at or before `offset`; -1 if none does."""
        return bisect_right(self.blocks, offset, key=lambda block: block.start) - 1

    def block_at(self, offset: int) -> Block | None:
        index = self.block_index(offset)
        return self.blocks[index] if index >= 0 and offset <= self.blocks[index].end else None

    def section_end(self, heading: Block) -> int:
        """The place in `blocks` after the last block of a heading's section, subsections included."""
        index = self.block_index(heading.start) + 1
        while index < len(self.blocks) and not 0 < self.blocks[index].level <= heading.level:
            index += 1
        return index


def _overwritten(text: str, spans: list[Span], filler: str) -> str:
    """`text` with `filler` for each character of the spans, except line ends."""
    parts, position = [], 0
    for start, end in spans:
        parts += [text[position:start], "\n".join([filler * len(line) for line in text[start:end].split("\n")])]
        position = end
    return "".join([*parts, text[position:]])
