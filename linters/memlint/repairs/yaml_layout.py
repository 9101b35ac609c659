"""Mend where frontmatter lines stand: colons, tabs, stray indents, and keys swallowed by the value above."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from memlint.document.fences import KEY, USUAL_KEYS
from memlint.repairs.yaml_lines import Flaw, Line, valid_lines
from memlint.repairs.yaml_text import reads_as, split_comment

_HOLD_KEYS = ("metadata", "source")


def mend_colons(lines: list[Line]) -> Iterator[Flaw]:
    """Only for a block that YAML rejects."""
    valid = valid_lines(lines)
    for line in lines:
        match = KEY.match(line.text)
        if match and (not line.indent or (match[2] in USUAL_KEYS and line not in valid)) and " " not in match[2]:
            wide, tight = match[0].endswith("："), bool(line.text[match.end() : match.end() + 1].strip(" \t\n"))
            if wide or tight:
                line.text = f"{match[0][:-1]}:{' ' * tight}{line.text[match.end() :].lstrip(chr(0xA0) + chr(0x3000))}"
                cause = "a full-width colon" if wide else "a colon with no space after it"
                yield Flaw(line.offset, f"`{match[2]}` is followed by {cause}")


def mend_indents(lines: list[Line], schema: Any, rejected: bool) -> Iterator[Flaw]:
    """In a block that YAML accepts, only a known key that is missing at the margin is moved there."""
    valid = valid_lines(lines) if rejected else set(lines)
    required = set((schema or {}).get("required", ())).union(*(schema or {}).get("dependentRequired", {}).values())
    known = (schema or {}).get("properties", {})
    filled = [line for line in lines if not line.is_filler]
    absent = set(known or (USUAL_KEYS if rejected else ())) - {line.key for line in filled if not line.indent}
    parent: Line | None = None
    sibling: Line | None = None
    parent_ends = False
    for number, line in enumerate(filled):
        key = line.key
        if line.indent and key:
            stray = line not in valid and (parent is None or (parent_ends and (key in absent or _is_field_name(line))))
            rest = list(takewhile(lambda other: other.indent, filled[number : number + 20]))
            if stray or (
                parent
                and key in absent
                and (line not in valid or _may_leave(parent, rest, known, required))
                and _is_swallowed(parent, rest, known, absent)
            ):
                valid.difference_update(rest)
                line.reindent("")
                list(mend_colons([line]))
                inside = f", so YAML reads it as part of `{parent.key}`" if parent and not stray else ""
                yield Flaw(line.offset, f"`{key}` has a stray indent{inside}")
        if not line.indent:
            if key:
                parent, sibling, parent_ends = line, None, _is_complete(line.value)
        elif (
            rejected
            and line not in valid
            and not (parent and parent.value.startswith(("|", ">")) and line.indent[0] == " ")
        ):
            if line.indent.strip(" "):
                line.reindent(line.indent.replace("\t", "  ").replace("\u3000", "  ").replace("\u00a0", " "))
                yield Flaw(line.offset, "the line is indented with a tab or another character that is not a space")
            if key and parent and not parent.value:
                if sibling and line.indent != sibling.indent and _is_flat(sibling, line):
                    line.reindent(sibling.indent)
                    yield Flaw(line.offset, f"`{key}` is not aligned with `{sibling.key}`")
                sibling = line


def _is_flat(sibling: Line, line: Line) -> bool:
    """A key cannot nest under one that has a value, nor stand less than a level left of it."""
    difference = len(line.indent) - len(sibling.indent)
    return _is_complete(sibling.value) and _is_field_name(line) and difference >= -1


def _is_field_name(line: Line) -> bool:
    return bool(re.match(r"\s*[a-z][A-Za-z0-9_-]*:(?:\s|$)", line.text))


def _is_complete(value: str) -> bool:
    """Whether a value ends on its own line, so that nothing indented can belong to it."""
    value = split_comment(value)[0]
    if value[:1] in "[{\"'" and value:
        return reads_as(value) is not None or value[-1] in "]}\"'"
    return bool(value) and not re.fullmatch(r"[|>][\d+-]{0,2}|[&!]\S+", value)


def _may_leave(parent: Line, rest: list[Line], known: dict[str, Any], required: set[str]) -> bool:
    """Lines that are valid where they stand leave only a field of the schema, and only if one of them is required."""
    is_open = not split_comment(parent.value)[0] or parent.value.startswith(">")
    return parent.key in known and is_open and any(line.key in required for line in rest)


def _is_swallowed(parent: Line, rest: list[Line], known: dict[str, Any], absent: set[Any]) -> bool:
    """The indented lines from here on are all missing keys, under a key that takes no keys."""
    shape = known.get(parent.key or "", {})
    takes_keys = isinstance(shape, dict) and (shape.get("type") == "object" or not ({"type", "enum"} & set(shape)))
    if parent.key in _HOLD_KEYS or (takes_keys and not parent.value and (known or parent.key not in USUAL_KEYS)):
        return False
    return all(line.key in absent for line in rest)
