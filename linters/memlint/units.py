"""Sizes and counts, as people write and read them."""

import re

_BYTES_IN = {"": 1, "k": 1024, "m": 1024 * 1024}


def parse_size(value: int | str) -> int:
    """Bytes in `102400`, `"100KB"` or `"1.5 MiB"`. A kilobyte is 1,024 bytes."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([km])i?)?b?", str(value).strip().lower())
    if not match:
        raise ValueError(f"`{value}` is not a size; write it as 14000 or 14KB")
    return int(float(match[1]) * _BYTES_IN[match[2] or ""])


def size(count: int) -> str:
    if abs(count) < 1024:
        return f"{count} B"
    if abs(count) < 1024 * 1024:
        return f"{count / 1024:.1f} KB"
    return f"{count / 1024 / 1024:,.1f} MB"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def utf16_length(text: str) -> int:
    """The length as JavaScript counts it, so an emoji is two."""
    return len(text.encode("utf-16-le", "replace")) // 2
