"""The little Markdown that judging a text needs: where its code is."""

from memlint.classify.patterns import compiled
from memlint.document.blocks import code_spans

Span = tuple[int, int]

_FENCE_LINE = r"(?m)^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?(`{3,}+|~{3,}+)(.*)"


def fences(text: str) -> list[Span]:
    """The fenced blocks. One that never closes runs to the end."""
    if "```" not in text and "~~~" not in text:
        return []
    spans = []
    opener, start = "", 0
    for line in compiled[_FENCE_LINE].finditer(text):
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
