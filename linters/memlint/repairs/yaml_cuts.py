"""Find the values of which YAML silently drops a part, and write them so that it does not."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memlint.document.edits import Span, line_end, line_start
from memlint.document.fields import Bare, Path, Place
from memlint.document.frontmatter import Frontmatter
from memlint.repairs.fix import Fix
from memlint.repairs.yaml_text import flow_list, quoted, reads_as, split_comment, split_list

_PROSE_KEYS = ("title", "summary", "description", "name")


class Cut(NamedTuple):
    path: Path
    lines: Span
    dropped: Span
    fix: Fix | None


def find_cuts(text: str, frontmatter: Frontmatter, schema: Any) -> Iterator[Cut]:
    block = text[: frontmatter.end]
    shapes = (schema or {}).get("properties", {})
    aliases = set(re.findall(r"[\s,\[{]\*([^\s,\]}]+)", block))
    for path, place in frontmatter.places.items():
        raw, start = block[place.start : place.end], line_start(block, place.key_start)
        is_prose = len(path) == 1 and path[0] in _PROSE_KEYS
        if raw.startswith(("&", "!")):
            # `&mut self` reads as an anchor and the value `self`. Only its writer knows which was meant.
            mark = raw.split()[0]
            is_meant = mark[1:] in aliases if raw[0] == "&" else not place.tag
            if is_prose and not is_meant and _is_plain_text(block, place._replace(start=place.start + len(mark))):
                yield Cut(path, (start, place.end), (place.start, place.start + len(mark)), None)
            continue
        if not block[place.end : place.end + 200].lstrip(" \t").startswith("#") or not _is_plain_text(block, place):
            continue
        whole, _ = split_comment(block[place.start : line_end(block, place.end)])
        tail, end = whole[len(raw) :], place.start + len(whole)
        if not tail or (raw and _is_comment(tail, shapes.get(path[0]))) or _is_in_brackets(block, frontmatter, path):
            continue
        if is_prose or path[0] == "tags" or not _is_remark(raw, tail):
            fix = Fix.editing(place.start, end, " " * (not raw) + _written_whole(path, whole))
            yield Cut(path, (start, end), (place.end, end), fix)


def _is_in_brackets(block: str, frontmatter: Frontmatter, path: Path) -> bool:
    """There, the rest of the line may hold more than this value."""
    holder = frontmatter.places.get(path[:-1])
    start, end = (
        (holder.start, holder.end) if holder else (frontmatter.fences.inner_start, frontmatter.fences.inner_end)
    )
    opens = re.match(r"\s*+(?:[&!]\S++\s++)*+[\[{]", block[start : start + 200])
    return path[0] != "tags" and bool(opens) and block[start:end].rstrip().endswith(("]", "}"))


def _is_remark(raw: str, tail: str) -> bool:
    """In a field that is not prose: `8080 #default`, `active #todo`, or `#fill this in` for a value."""
    is_number = bool(re.match(r"\s*#\d", tail))
    if not raw:
        return not is_number and " " in tail.strip() and " #" not in tail.strip()
    return isinstance(reads_as(raw), Bare) or (" " not in raw and not is_number)


def _is_plain_text(block: str, place: Place) -> bool:
    raw = block[place.start : place.end].lstrip()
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
