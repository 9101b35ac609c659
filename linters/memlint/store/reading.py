"""Read a file that may be huge, missing, or not a file at all."""

import json
import os
import stat
from typing import Any

from memlint import limits, units
from memlint.document.source import decode
from memlint.errors import Unreadable


def read_bytes(path: str, limit: int = limits.FILE_BYTES) -> bytes | None:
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


def read_text(path: str) -> str | None:
    """Text with LF line ends, in any Unicode encoding. None and `Unreadable` as for `read_bytes`."""
    data = read_bytes(path)
    return None if data is None else decode(data).text


def parse_json(text: str) -> Any:
    """Raises `json.JSONDecodeError` for bad syntax, and `Unreadable` past the nesting limit."""
    too_deep = Unreadable(f"the JSON nests past the limit of {limits.NESTING} levels", "Flatten it.")
    try:
        value = json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 100 else float(digits))
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(limits.NESTING + 1):
        holders = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [child for holder in holders for child in holder]):
            return value
    raise too_deep
