"""Unified diffs that stay quick on very long files and show no secret."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from memlint.document.secrets import redact
from memlint.document.source import decode
from memlint.errors import Unreadable
from memlint.report.terminal import Style, printable

_CONTEXT = 3
# difflib is quadratic on repetitive text, so it only gets stretches up to this many pairs of lines.
_MOST_PAIRS = 250_000
_LOOKS = {"+": "green", "-": "red"}


def file_diff(path: str, before: bytes | None, after: bytes | None, style: Style, keep_cr: bool = False) -> list[str]:
    """`keep_cr` leaves CRLF as it is, for `git apply`; otherwise it is spelt out."""
    name = printable(path).lstrip("/")
    head = [
        f"--- {'/dev/null' if before is None else f'a/{name}'}",
        f"+++ {'/dev/null' if after is None else f'b/{name}'}",
    ]
    lines = [style.paint(line, "bold") for line in head]
    try:
        old, new = _lines(before), _lines(after)
    except Unreadable:
        return [*lines, "Binary files differ"]
    script = list(_edit_script(old, new))
    for old_start, new_start, hunk in _hunks(script):
        counts = [sum(sign != other for sign, _ in hunk) for other in "+-"]
        spans = [f"{start + bool(count)},{count}" for start, count in zip((old_start, new_start), counts, strict=True)]
        lines.append(style.paint(f"@@ -{spans[0]} +{spans[1]} @@", "cyan"))
        for sign, line in hunk:
            text = line.removesuffix("\n")
            cr = "\r" if keep_cr and text.endswith("\r") else ""
            text = sign + printable(text.removesuffix(cr)) + cr
            lines.append(style.paint(text, _LOOKS[sign]) if sign in _LOOKS else text)
            if not line.endswith("\n"):
                lines.append("\\ No newline at end of file")
    return lines if len(lines) > len(head) else [*lines, "Only the encoding or a hidden value differs"]


def _lines(data: bytes | None) -> list[str]:
    source = decode(data or b"")
    mark = "\ufeff" if source.mark and source.encoding == "utf-8" else ""
    *ended, last = redact(mark + source.original).split("\n")
    return [f"{line}\n" for line in ended] + [last] * bool(last)


def _edit_script(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Each line with ` `, `-` or `+`. Lines that occur once on both sides anchor the comparison."""
    anchors = [(-1, -1), *_anchors(old, new), (len(old), len(new))]
    for (i, j), (next_i, next_j) in pairwise(anchors):
        yield from _between_anchors(old[i + 1 : next_i], new[j + 1 : next_j])
        if next_i < len(old):
            yield " ", old[next_i]


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run of unique lines that both sides have in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    place = {line: j for j, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    tails: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((i, place[line]) for i, line in enumerate(old) if line in place):
        length = bisect_left(tails, pair[1], key=lambda tail: tail[1])
        previous[pair] = tails[length - 1] if length else None
        tails[length : length + 1] = [pair]
    chain = tails[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _between_anchors(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    if old and new and len(old) * len(new) <= _MOST_PAIRS:
        for tag, i, old_end, j, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            yield from ((" " if tag == "equal" else "-", line) for line in old[i:old_end])
            yield from (("+", line) for line in new[j:new_end] if tag != "equal")
        return
    j = 0  # Most fixes only remove lines, so look for the new ones in order.
    for line in old:
        kept = j < len(new) and new[j] == line
        j += kept
        yield " " if kept else "-", line
    yield from (("+", line) for line in new[j:])


def _hunks(script: list[tuple[str, str]]) -> Iterator[tuple[int, int, list[tuple[str, str]]]]:
    """The hunks, each with the number of old and new lines before it."""
    ranges: list[list[int]] = []
    for index in (index for index, (sign, _) in enumerate(script) if sign != " "):
        if ranges and index - _CONTEXT <= ranges[-1][1]:
            ranges[-1][1] = index + _CONTEXT + 1
        else:
            ranges.append([max(0, index - _CONTEXT), index + _CONTEXT + 1])
    old = new = position = 0
    for start, end in ranges:
        old += sum(sign != "+" for sign, _ in script[position:start])
        new += sum(sign != "-" for sign, _ in script[position:start])
        position = start
        yield old, new, script[start:end]
