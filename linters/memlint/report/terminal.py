"""Colour, width, and text that is safe to print."""

import re
from typing import NamedTuple

from memlint.document.secrets import redact

_CONTROLS = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


class Style(NamedTuple):
    colour: bool = False
    width: int = 120

    def paint(self, text: str, *looks: str) -> str:
        return f"\x1b[{';'.join(_CODES[look] for look in looks)}m{text}\x1b[0m" if self.colour and text else text


def printable(text: str) -> str:
    """One line, with control characters spelt out, so that a note or a file name cannot drive the terminal."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, lambda match: match[0].encode("unicode_escape").decode(), text)


def safe(text: str) -> str:
    """Any number of lines, with no secret and no control character."""
    return "\n".join(map(printable, redact(text).split("\n")))


def columns(text: str) -> int:
    """How wide a terminal draws it."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def clipped(text: str, width: int) -> str:
    if len(text) <= width and columns(text) <= width:
        return text
    text = text[: max(0, width - 1)]
    while text and columns(text) >= width:
        text = text[:-1]
    return f"{text}…"


def table(rows: list[list[str]]) -> list[str]:
    """The first column aligned left and the others right. Cells must be printable and unpainted."""
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pads = [" " * (width - columns(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [row[0] + pads[0], *(pad + cell for pad, cell in zip(pads[1:], row[1:], strict=True))]
        lines.append("  ".join(cells).rstrip())
    return lines
