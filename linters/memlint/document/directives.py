"""The `<!-- memlint: … -->` comments, and the lines that each one covers."""

import re
from bisect import bisect_left
from typing import NamedTuple

from memlint.document.blocks import Kind
from memlint.document.document import Document

KEEP_MARK = "<!-- memlint: keep -->"
_DIRECTIVE = r"(?is)memlint\s*+[:：]\s*+(ignore-file|ignore|keep)(?![\w-])(.*)"


class Directive(NamedTuple):
    verb: str  # `ignore`, `ignore-file` or `keep`
    names: tuple[str, ...]  # rules or families; none means all
    start: int
    end: int
    first_line: int  # of what it covers
    last_line: int
    is_bare: bool  # it gives no reason

    def covers_any(self, sorted_lines: list[int]) -> bool:
        index = bisect_left(sorted_lines, self.first_line)
        return index < len(sorted_lines) and sorted_lines[index] <= self.last_line


def find_directives(document: Document) -> list[Directive]:
    if "<!--" not in document.text or "memlint" not in document.text.lower():
        return []
    directives = []
    covered_end = 0
    for comment in document.comments:
        if match := re.fullmatch(_DIRECTIVE, comment.text):
            # What follows ` -- ` or a bracket is the writer's reason.
            listed, *reason = re.split(r"\s--?\s|[(—:]", match[2].lstrip(":"), maxsplit=1)
            names = re.findall(r"[\w-]+", listed.lower())
            start, end = comment.start, comment.end
            if block := document.block_at(start):
                if block.kind is not Kind.COMMENT:
                    start, end = (block.start, block.end) if block.is_entry else (start, end)
                else:
                    end = covered_end = covered_end if end < covered_end else _next_block_end(document, start)
            if match[1].lower() == "ignore-file":
                start, end = 0, len(document.text)
            lines = document.line_of(start), document.line_of(end)
            directives.append(Directive(match[1].lower(), tuple(names), comment.start, comment.end, *lines, not reason))
    return directives


def _next_block_end(document: Document, offset: int) -> int:
    blocks, index = document.blocks, document.block_index(offset)
    while index + 1 < len(blocks) and blocks[index].kind is Kind.COMMENT:
        index += 1
    return blocks[index].end
