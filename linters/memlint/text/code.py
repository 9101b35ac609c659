"""Find the code in a piece of Markdown, which is never read as words."""

import re
from bisect import bisect_left

Span = tuple[int, int]

# What is no text, or hides or reorders text.
CONTROL_CHARACTER = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
LIST_MARKER = r"(?:[-*+•]|\d{1,9}[.)])"
PLAIN_CODE = "`[^`]++`"

# A code span ends with its paragraph: at a blank line, or where an item, heading or table row starts.
_PARAGRAPH_BREAK = rf"\n(?=[ \t>]*+(?:\n|(?:{LIST_MARKER}|#{{1,6}})[ \t]|\|.*\|[ \t]*+(?:\n|$)))"
_FENCE_LINE = rf"(?m)^[ \t>]*+(?:{LIST_MARKER}[ \t]++)?(`{{3,}}+|~{{3,}}+)(.*)"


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
        return list(map(re.Match.span, re.finditer(PLAIN_CODE, text)))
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


def fences(text: str) -> list[Span]:
    """The fenced blocks. One that never closes runs to the end.

    The text is a piece of an entry, whose indents no longer show its nesting, so the block scanner cannot read it.
    """
    if "```" not in text and "~~~" not in text:
        return []
    spans = []
    opener, start = "", 0
    for line in re.finditer(_FENCE_LINE, text):
        run, rest = line.groups()
        if not opener:
            if run[0] == "~" or "`" not in rest:
                opener, start = run, line.start(1)
        elif run.startswith(opener) and not rest.strip():
            spans.append((start, line.end()))
            opener = ""
    return [*spans, (start, len(text))] if opener else spans


def replaced(text: str, spans: list[Span], filler: str, *, keep_offsets: bool) -> str:
    """The text with `filler` for each span, or for each character of each span."""
    pieces: list[str] = []
    at = 0
    for start, end in spans:
        pieces += text[at:start], filler * (end - start) if keep_offsets else filler
        at = end
    return "".join(pieces) + text[at:] if pieces else text


def without_code(text: str) -> str:
    """The text with each fence and code span overwritten by backticks, so that offsets still hold."""
    text = replaced(text, fences(text), "\0", keep_offsets=True)
    return replaced(text, code_spans(text), "`", keep_offsets=True).replace("\0", "`")
