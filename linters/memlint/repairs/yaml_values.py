"""Mend frontmatter values that YAML rejects, and keys that are set twice."""

import re
from collections.abc import Iterator
from functools import reduce
from itertools import takewhile

from memlint.document.dates import date_or_none
from memlint.document.frontmatter import read_fields
from memlint.repairs.yaml_lines import Flaw, Line, anchors_in, is_valid, joined, top_level_fields
from memlint.repairs.yaml_text import flow_list, quoted, reads_as, split_comment, split_list, united_list, unquoted

LIST_KEYS = ("tags", "related", "aliases")
_BLOCK_HEADER = re.compile(r"(?:[&!]\S++ ++)*+[|>][\d+-]{0,2}")
_EARLIEST_WINS = ("created",)
_LATEST_WINS = ("updated", "modified", "last_accessed")


def mend_values(lines: list[Line]) -> Iterator[Flaw]:
    anchors = anchors_in(lines)
    for first, *rest in top_level_fields(lines):
        if not first.key or is_valid(joined([first, *rest]), anchors):
            continue
        if not re.fullmatch(r"(?:[&!]\S++ *+)*+", split_comment(first.value)[0]):
            yield from _mend_value(first, rest, anchors)
        else:
            yield from _mend_nested(rest, anchors)


def _mend_nested(lines: list[Line], anchors: set[str]) -> Iterator[Flaw]:
    position = 0
    while position < len(lines):
        line = lines[position]
        position += 1
        if line.value_start and line.value and not line.is_filler:
            depth = line.value_start if line.key is None else len(line.indent) + 1
            below = list(takewhile(lambda other: len(other.indent) >= depth, lines[position:]))  # noqa: B023
            if below and is_valid(joined([line, *below]) if line.key else f"key:\n{joined([line, *below])}", anchors):
                position += len(below)
            else:
                yield from _mend_value(line, [], anchors)


def _mend_value(line: Line, wrapped: list[Line], anchors: set[str]) -> Iterator[Flaw]:
    raw = line.value
    opening = "key: " if line.key else "key:\n- "
    if is_valid(f"{opening}{raw}\n{joined(wrapped)}", anchors) or _BLOCK_HEADER.fullmatch(split_comment(raw)[0]):
        return
    is_structure = r"\s*+(?:- |#)" + (r"|\s" if raw[0] in "[{" else "")
    if any(other.key is None and re.match(is_structure, other.text) for other in wrapped):
        return
    value, comment = split_comment(" ".join([raw, *(other.text.strip() for other in wrapped)]))
    # In a value that was never YAML, a `#` is surely a comment only if it is set off, or follows the closing quote.
    if unquoted(value + comment) is not None or not (comment.startswith("  ") or unquoted(value) is not None):
        value, comment = value + comment, ""
    if line.key in LIST_KEYS and not value.startswith("[["):
        mended, cause = flow_list(split_list(value)), "is not a well-formed list"
    else:
        mended, cause = quoted(unquoted(value) or value), _why_rejected(value, bool(wrapped))
    line.text = f"{line.text[: line.value_start]}{mended}{comment}\n"
    for other in wrapped:
        other.text = ""
    yield Flaw(line.offset, f"the value of `{line.key}` {cause}" if line.key else f"this list item {cause}")


def _why_rejected(value: str, wrapped: bool) -> str:
    if value[0] in "\"'":
        return "has a quote or backslash that YAML cannot read"
    if not value[0].isalnum() and reads_as(value[:2]) != value[:2]:
        return f"starts with {'a backtick' if value[0] == '`' else f'`{value[0]}`'}, so it needs quotes"
    if ": " in value or value.endswith(":"):
        return "holds an unquoted `: `"
    return "goes on over a line that is not indented" if wrapped else "needs quotes"


def conflicting_keys(first: list[Line], second: list[Line]) -> list[str]:
    """The keys to which two blocks give different values."""
    values = {field[0].key: _meaning(field) for field in top_level_fields(first)}
    values.pop(None, None)  # Odd keys have no name here; the parser finds those that clash.
    return [str(f[0].key) for f in top_level_fields(second) if values.get(f[0].key, _meaning(f)) != _meaning(f)]


def mend_duplicates(lines: list[Line]) -> Iterator[Flaw]:
    """Lists are united and dates compared. Otherwise readers take the last value, so the other becomes a comment."""
    anchors = anchors_in(lines)
    by_key: dict[str | None, list[list[Line]]] = {}
    for field in top_level_fields(lines):
        by_key.setdefault(field[0].key, []).append(field)
    for key, fields in by_key.items():
        if key and len(fields) > 1 and not is_valid("".join(map(joined, fields)), anchors):  # `1` and `"1"` differ.
            yield from (Flaw(field[0].offset, f"`{key}` is set twice") for field in fields[1:])
            reduce(_keep_one, _with_lists_united(fields))


def _with_lists_united(fields: list[list[Line]]) -> list[list[Line]]:
    """The fields of one key that remain, once the last list of texts holds the items of all."""
    lists, items = [], []
    for field in fields:
        if isinstance(value := _meaning(field), list) and value and all(isinstance(item, str) for item in value):
            lists.append(field)
            items += value
    if len({joined(field) for field in lists}) > 1:
        key = lists[-1][0].key
        for field in lists:
            remarks = [split_comment(line.text)[1].strip() for line in field]
            for line, remark in zip(field, remarks, strict=True):
                line.text = remark and f"{remark}\n"
        lists[-1][0].text = f"{key}: {united_list(items)}\n{lists[-1][0].text}"
    return [field for field in fields if field[0].key]


def _keep_one(earlier: list[Line], later: list[Line]) -> list[Line]:
    key, old, new = earlier[0].key, _meaning(earlier), _meaning(later)
    dates = [date_or_none(value) if isinstance(value, str) else None for value in (old, new)]
    kept, other, as_comment = later, earlier, " #" in joined(earlier)
    if old == new or not new:
        kept, other, as_comment = earlier, later, " #" in joined(later)
    elif dates[0] and dates[1] and key in _EARLIEST_WINS + _LATEST_WINS:
        if (dates[0] < dates[1]) == (key in _EARLIEST_WINS):
            kept, other = earlier, later
    else:
        as_comment = as_comment or bool(old)
    for line in other:
        line.text = f"# {line.text}" if as_comment and line.text else ""
    return kept


def _meaning(field: list[Line]) -> object:
    fields = read_fields(joined(field))
    return joined(field) if fields.fault else next(iter(fields.values.values()), "")
