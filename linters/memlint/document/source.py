"""Bytes to text and back.

Everything above this module sees LF line ends and no byte-order mark. An edit is mapped back onto
the original, so the bytes that it does not touch stay as they were, mixed line ends included.
"""

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from memlint import limits
from memlint.document.edits import Edit, apply_edits
from memlint.errors import Unreadable

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LONG_LINE_END = r"\r\r?\n"
_STRAY_ZEROS = 8
_SAVE_AGAIN = "Save all of it as UTF-8, restore it from git, or exclude it."


class Source(NamedTuple):
    text: str
    original: str
    encoding: str
    mark: bytes

    @property
    def newline(self) -> str:
        """The line end that most of the file has."""
        if "\n" not in self.original and "\r" in self.original:
            return "\r"
        return "\r\n" if self.original.count("\r\n") * 2 > self.original.count("\n") else "\n"

    def encode(self, text: str) -> bytes:
        """`text` as this file would store it."""
        return text.replace("\n", self.newline).encode(self.encoding)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        newline = self.newline
        places, shifts = [], [0]
        if len(self.original) != len(self.text):
            for match in re.finditer(_LONG_LINE_END, self.original):
                places.append(match.start() - shifts[-1])
                shifts.append(shifts[-1] + len(match[0]) - 1)

        def in_original(offset: int) -> int:
            return offset + shifts[bisect_left(places, offset)]

        mapped = (Edit(in_original(start), in_original(end), text.replace("\n", newline)) for start, end, text in edits)
        return self.mark + apply_edits(self.original, mapped).encode(self.encoding)


def decode(data: bytes) -> Source:
    """Read text in the encoding that its byte-order mark names, or else UTF-8. Raises `Unreadable` with the place."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    try:
        original = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        offset = len(mark) + error.start
        line = data.count("\n".encode(encoding), 0, offset) + 1
        raise Unreadable(f"not valid {encoding.upper()} (line {line}, byte {offset:,})", _SAVE_AGAIN) from None
    if "\0" in original and (original.count("\0") > _STRAY_ZEROS or re.search(r"(?s)\0.?\0", original)):
        line = original.count("\n", 0, original.index("\0")) + 1
        raise Unreadable(f"zero bytes (line {line}): binary data, or UTF-16 with no byte-order mark", _SAVE_AGAIN)
    text = original
    if "\r" in text:
        text = re.sub(_LONG_LINE_END, "\n", text) if "\n" in text else text.replace("\r", "\n")
    if len(text) > limits.FILE_LINES and text.count("\n") > limits.FILE_LINES:
        raise Unreadable(f"more lines than the limit of {limits.FILE_LINES:,}", "Split the file, or exclude it.")
    return Source(text, original, encoding, mark)
