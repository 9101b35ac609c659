"""Read a file, decode it, and edit its text.

Everything above this module sees LF line ends and no byte-order mark. An edit is mapped back onto
the original, so the bytes that it does not touch stay as they were, mixed line ends included.
"""

import json
import os
import re
import stat
from bisect import bisect_left
from collections.abc import Iterable
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from memlint import errors, units
from memlint.errors import Unreadable
from memlint.system.encoding import encoding_of

_LONG_LINE_END = r"\r\r?\n"
_STRAY_ZEROS = 8
_SAVE_AGAIN = "Save all of it as UTF-8, restore it from git, or exclude it."


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class CodeEdit(Edit):
    """An edit that changes code on purpose. The engine refuses any other edit that does."""

    __slots__ = ()


class Source(NamedTuple):
    """A decoded file: `text` has LF line ends, and `original` has those of the file."""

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
        """The bytes of the file after edits to `text`."""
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


def read_text(path: str) -> str | None:
    """A file in any Unicode encoding, as text with LF line ends. None if it is missing; may raise `Unreadable`."""
    data = read_bytes(path)
    return None if data is None else decode(data).text


def read_bytes(path: str, limit: int = errors.FILE_BYTES) -> bytes | None:
    """None if there is no such file. Raises `Unreadable`, before reading, for a pipe or a file past the limit."""
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode) and not os.access(path, os.R_OK):
            raise Unreadable("a folder that cannot be read", "Check its permissions, or exclude it.")
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("not a regular file", "Remove it, or exclude it.")
        if status.st_size > limit:
            cause = f"{units.size(status.st_size)} is past the limit of {units.size(limit)}; not read"
            raise Unreadable(cause, "Split the file, or exclude it.")
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(path):
            raise Unreadable(
                "a link to a file that does not exist", "Remove the link, or restore its target."
            ) from None
        return None
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}", "Check the file's permissions and links.") from None


def decode(data: bytes) -> Source:
    """Read text in the encoding that its byte-order mark names, or else UTF-8. Raises `Unreadable` with the place."""
    mark, encoding = encoding_of(data)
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
    if len(text) > errors.FILE_LINES and text.count("\n") > errors.FILE_LINES:
        raise Unreadable(f"more lines than the limit of {errors.FILE_LINES:,}", "Split the file, or exclude it.")
    return Source(text, original, encoding, mark)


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


def common_prefix_length(one: Iterable[object], other: Iterable[object]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def parse_json(text: str) -> Any:
    """Raises `json.JSONDecodeError` for bad syntax, and `Unreadable` past the nesting limit."""
    too_deep = Unreadable(f"the JSON nests past the limit of {errors.NESTING} levels", "Flatten it.")
    try:
        value = json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 100 else float(digits))
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(errors.NESTING + 1):
        holders = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [child for holder in holders for child in holder]):
            return value
    raise too_deep
