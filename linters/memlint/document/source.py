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
    """Read a text file, or raise `Unreadable` with the cause. A guessed legacy encoding is named, never used."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", _unmarked_encoding(data)))
    try:
        original = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        from memlint.document.legacy_encodings import explain

        raise explain(data, encoding, len(mark) + error.start) from None
    if original.count("\0") > max(8, len(original) // 10):
        raise Unreadable("binary data, not text", "Restore the note, or exclude the file.")
    text = original
    if "\r" in text:
        text = re.sub(_LONG_LINE_END, "\n", text) if "\n" in text else text.replace("\r", "\n")
    if len(text) > limits.FILE_LINES and text.count("\n") > limits.FILE_LINES:
        raise Unreadable(f"more lines than the limit of {limits.FILE_LINES:,}", "Split the file, or exclude it.")
    return Source(text, original, encoding, mark)


def _unmarked_encoding(data: bytes) -> str:
    """UTF-16 without a mark shows as zero bytes on one side of every pair."""
    if b"\0" in data and len(data) % 2 == 0:
        sample = data[:4096]
        even, odd = sample[0::2].count(0), sample[1::2].count(0)
        if max(even, odd) > max(3, len(sample) // 40) and min(even, odd) * 8 <= max(even, odd):
            return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"
