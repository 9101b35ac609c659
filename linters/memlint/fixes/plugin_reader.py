"""What the opencode memory plugin cannot read, and the plain form that it can.

The plugin takes one `key: value` per line at the margin, keeps quotes and comments as part of the value,
and splits `[a, b]` at every comma.
"""

from collections.abc import Iterator
from typing import NamedTuple

from memlint.document.document import Document
from memlint.document.frontmatter import Frontmatter
from memlint.document.source import Edit, after_line, line_end, line_start
from memlint.document.yaml_reader import Bare, FieldSpan
from memlint.fixes.fix import Fix

_FREE_TEXT = ("title", "summary", "source")


class Obstacle(NamedTuple):
    offset: int
    message: str
    fix: Fix | None


def obstacles(document: Document, frontmatter: Frontmatter, keys: dict[str, object]) -> Iterator[Obstacle]:
    """Each thing that the plugin would misread. `keys` are those that it reads."""
    yield from _in_file(document, frontmatter)
    text = document.text
    places = [(key, frontmatter.places[key,]) for key in frontmatter.values if (key,) in frontmatter.places]
    if places and text[places[0][1].key_start - 1] != "\n":
        yield _indented_block(text, frontmatter, places[0][1])
        return
    for key, place in places:
        if key in keys and (cause := _in_value(text, key, place, frontmatter)):
            yield Obstacle(place.key_start, f"`{key}` {cause}", _rewrite(text, key, place, frontmatter))


def _in_file(document: Document, frontmatter: Frontmatter) -> Iterator[Obstacle]:
    source, text, fences = document.source, document.text, frontmatter.fences
    line_ends = "\r" in source.original[: fences.inner_end]
    if line_ends or source.mark or source.encoding != "utf-8":
        cause = "has a byte-order mark" if source.encoding == "utf-8" else f"is {source.encoding[:6].upper()}"
        yield Obstacle(0, f"the file {'has CRLF line ends' if line_ends else cause}", Fix(plain_encoding=True))
    if not text.startswith("---\n"):
        comments = text[: fences.start].strip().strip("\ufeff")
        edits = Edit(0, fences.inner_start, "---\n"), Edit(fences.end, fences.end, comments and f"\n{comments}\n")
        yield Obstacle(fences.start, "the file does not start with exactly `---`", Fix(edits=edits))
    if text[fences.inner_end : fences.end].startswith("."):
        fix = Fix.editing(fences.inner_end, fences.inner_end + 3, "---")
        yield Obstacle(fences.inner_end, "the block is closed by `...`", fix)


def _indented_block(text: str, frontmatter: Frontmatter, first: FieldSpan) -> Obstacle:
    indent = text[line_start(text, first.key_start) : first.key_start]
    edits, position = [], frontmatter.fences.inner_start
    while position < frontmatter.fences.inner_end:
        if text.startswith(indent, position):
            edits.append(Edit(position, position + len(indent)))
        position = after_line(text, position)
    return Obstacle(first.key_start, "the keys are not at the margin", None if indent.strip() else Fix(tuple(edits)))


def _in_value(text: str, key: str, place: FieldSpan, frontmatter: Frontmatter) -> str | None:
    value, raw = frontmatter.values[key], text[place.start : place.end]
    if not raw or isinstance(value, dict):
        return None
    if not text.startswith(f"{key}:", place.key_start):
        return "is not written as plain `key:`"
    if isinstance(value, list):
        if raw[0] != "[" or "\n" in text[place.key_start : place.end]:
            return "is a list on several lines"
        quotes = (text[frontmatter.places[key, number].start] in "\"'" for number in range(len(value)))
        return "has a quoted item" if ('"' in raw or "'" in raw) and any(quotes) else None
    if "\n" in text[place.key_start : place.end] or raw[0] in "|>":
        return "is folded over several lines"
    if raw[0] in "*&!":
        return "uses a YAML alias or tag"
    if key in _FREE_TEXT:
        return None
    if raw[0] in "\"'":
        return "is in quotes"
    return "has a comment on its line" if text[place.end : line_end(text, place.end)].strip() else None


def _rewrite(text: str, key: str, place: FieldSpan, frontmatter: Frontmatter) -> Fix | None:
    from memlint.fixes.yaml_values import flow_list, is_plain_item, reads_as, scalar, set_value

    value = frontmatter.values[key]
    if "\ufffd" in str(value) or any(other.tag for path, other in frontmatter.places.items() if path[0] == key):
        return None
    if isinstance(value, list):
        items = [item.lstrip("#") if key == "tags" else item for item in frontmatter.texts(key)]
        if key == "tags":  # The plugin would split these anyway.
            items = [part.strip().replace(": ", ":").replace(" #", "#") for item in items for part in item.split(",")]
        items = list(filter(None, items))
        if len(frontmatter.texts(key)) < len(value) or not all(map(is_plain_item, items)):
            return None
        mended = flow_list(items)
    else:
        mended = scalar(value) if key in _FREE_TEXT and not isinstance(value, Bare) else value.strip()
        if "\n" in mended or reads_as(mended) is None or (key not in _FREE_TEXT and reads_as(mended) != mended):
            return None
    edit = set_value(text, place, mended)
    end = line_end(text, edit.end)
    comment = text[edit.end : end].strip()
    return Fix.editing(place.key_start, end, f"{key}: {edit.text.lstrip(' ')}" + (comment and f"\n{comment}"))
