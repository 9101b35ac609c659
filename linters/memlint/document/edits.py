"""Replacements of a range of text: the only way in which a note changes."""

from collections.abc import Iterable
from typing import NamedTuple

Span = tuple[int, int]


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class CodeEdit(Edit):
    """An edit that changes code on purpose. The engine refuses any other edit that does."""

    __slots__ = ()


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one place keep their order."""
    parts, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < position:
            raise ValueError("edits overlap")
        parts += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join([*parts, text[position:]])


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """Where the line stops, before its line end."""
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def after_line(text: str, offset: int) -> int:
    """Where the next line starts, or the end of the text."""
    return min(line_end(text, offset) + 1, len(text))
