"""Find the values of which YAML silently drops a part, and write them so that it does not."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memlint.document.edits import Span, line_end, line_start
from memlint.document.fields import Path, Place
from memlint.document.frontmatter import Frontmatter
from memlint.repairs.fix import Fix
from memlint.repairs.yaml_text import flow_list, quoted, reads_as, split_comment, split_list


class Cut(NamedTuple):
    path: Path
    lines: Span
    dropped: Span
    fix: Fix


def find_cuts(text: str, frontmatter: Frontmatter, schema: Any) -> Iterator[Cut]:
    block = text[: frontmatter.end]
    shapes = (schema or {}).get("properties", {})
    uses_aliases = bool(re.search(r"[\s,\[]\*", block))
    for path, place in frontmatter.places.items():
        # `&mut self` reads as an anchor called `mut`, and the value `self`.
        is_anchored = block.startswith("&", place.start) and not uses_aliases
        has_hash = block[place.end : place.end + 200].lstrip(" \t").startswith("#")
        if not (has_hash or is_anchored) or not _is_plain_text(block, place):
            continue
        raw = block[place.start : place.end]
        whole, _ = split_comment(block[place.start : line_end(block, place.end)])
        end = place.start + len(whole)
        if is_anchored:
            dropped = place.start, place.start + len(raw.split()[0])
        elif end > place.end and not (raw and _is_comment(whole[len(raw) :], shapes.get(path[0]))):
            dropped = place.end, end
        else:
            continue
        fix = Fix.editing(place.start, end, " " * (not raw) + _written_whole(path, whole))
        yield Cut(path, (line_start(block, place.key_start), end), dropped, fix)


def _is_plain_text(block: str, place: Place) -> bool:
    raw = block[place.start : place.end]
    is_nested = "\n" in block[place.key_start : place.start] and (":" in raw or raw.startswith("-"))
    return raw[:1] not in tuple("\"'[{|>*") and not is_nested and isinstance(reads_as(raw), str)


def _is_comment(tail: str, shape: Any) -> bool:
    """`#word` is one if it is set off by more than a space, or follows a value of fixed form, such as a date."""
    is_set_off = tail.startswith(("  ", "\t")) and not re.match(r"\s*#\d", tail)
    return is_set_off or (isinstance(shape, dict) and not {"enum", "format"}.isdisjoint(shape))


def _written_whole(path: Path, whole: str) -> str:
    items = split_list(whole)
    if path == ("tags",):
        return flow_list(items)
    if path[0] == "tags" and len(items) == 1:
        return items[0]
    return quoted(" ".join(line.strip() for line in whole.strip().split("\n")))
