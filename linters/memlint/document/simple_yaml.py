"""Read the plainest frontmatter without importing a YAML parser. A property test holds the two equal."""

import re
from typing import Any

from memlint.document.yaml_reader import Fields, Path, Place, plain_scalar

_LINE = re.compile(r"(  )?([A-Za-z_][A-Za-z0-9_-]{0,60}):(?: +|$)")
_INDICATORS = "-?:,[]{}#&*!|>'\"%@` "


def read_simple(text: str, offset: int) -> Fields | None:
    """One-line values, one-line lists and one level of nesting. None for all else, valid or not."""
    values: dict[str, Any] = {}
    places: dict[Path, Place] = {}
    parent = None
    for line in text.removesuffix("\n").split("\n"):
        match = _LINE.match(line)
        if not match or not line.isprintable() or (match[1] and parent is None):
            return None
        key, raw = match[2], line[match.end() :].rstrip(" ")
        start = offset + (match.end() if raw else match.end(2) + 1)
        path: Path = (key,)
        holder = values
        if match[1] and parent is not None:
            path = (parent, key)
            if not values[parent]:
                values[parent] = {}
                places[(parent,)] = places[(parent,)]._replace(start=offset + 2)
            holder = values[parent]
            places[(parent,)] = places[(parent,)]._replace(end=start + len(raw))
        else:
            parent = None if raw else key
        value = _value(raw, start, path, places)
        if value is None or key in holder:
            return None
        holder[key] = value
        places[path] = Place(offset + match.start(2), start, start + len(raw))
        offset += len(line) + 1
    return Fields(values, places)


def _value(raw: str, start: int, path: Path, places: dict[Path, Place]) -> str | list[str] | None:
    if not raw:
        return plain_scalar(raw)
    if raw[0] == '"' == raw[-1] and raw.count('"') == 2 and "\\" not in raw:
        return raw[1:-1]
    if raw[0] != "[" or raw[-1] != "]":
        return plain_scalar(raw) if _is_plain(raw) else None
    items: list[str] = []
    start += 1
    for part in raw[1:-1].split(",") if raw != "[]" else ():
        item = part.strip(" ")
        if not item or not _is_plain(item) or any(mark in item for mark in "[]{}:?"):
            return None
        item_start = start + part.index(item)
        places[(*path, len(items))] = Place(item_start, item_start, item_start + len(item))
        items.append(plain_scalar(item))
        start += len(part) + 1
    return items


def _is_plain(raw: str) -> bool:
    return raw[0] not in _INDICATORS and raw[-1] != ":" and ": " not in raw and " #" not in raw
