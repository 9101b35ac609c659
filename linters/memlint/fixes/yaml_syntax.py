"""Diagnose and repair a frontmatter block that does not parse as its writer meant."""

import re
from collections.abc import Iterator
from functools import reduce
from itertools import takewhile
from typing import Any, NamedTuple

from memlint.document.document import Document
from memlint.document.frontmatter import KEY, ODD_KEY, USUAL_KEYS, Fences
from memlint.document.source import Edit
from memlint.document.yaml_reader import read_fields
from memlint.fixes.fix import Fix
from memlint.fixes.yaml_values import flow_list, quoted, reads_as, split_comment, split_list, united_list, unquoted
from memlint.text.dates import read_date

_HOLD_KEYS = ("metadata", "source")

LIST_KEYS = ("tags", "related", "aliases")
_BLOCK_HEADER = r"(?:[&!]\S++ ++)*+[|>][\d+-]{0,2}"
_EARLIEST_WINS = ("created",)
_LATEST_WINS = ("updated", "modified", "last_accessed")


class Flaw(NamedTuple):
    offset: int
    message: str


class Diagnosis(NamedTuple):
    flaws: list[Flaw]
    fix: Fix | None  # None if the block would still not parse


def diagnose(document: Document, schema: Any) -> Diagnosis:
    """What is wrong with the block, and one fix for all of it."""
    frontmatter, text = document.frontmatter, document.text
    if frontmatter is None:
        return Diagnosis([], None)
    fences, stacked = frontmatter.fences, frontmatter.stacked
    lines = lines_of(text, fences)
    flaws, edits = _repair_lines(lines, schema), []
    if not fences.closed:
        flaws.insert(0, Flaw(fences.start, "the frontmatter has no closing `---`"))
        edits.append(Edit(fences.end, fences.end, "---\n" if _joined(lines).endswith("\n") else "\n---\n"))
    for start in fences.indented:
        flaws.append(Flaw(start, "the `---` has a stray indent"))
        if not (stacked and start == fences.inner_end):  # That line goes anyway.
            edits.append(Edit(start, text.index("-", start)))
    if stacked:
        second = lines_of(text, stacked)
        flaws += _repair_lines(second, schema)
        if conflicts := _conflicting_keys(lines, second):
            keys = ", ".join(f"`{key}`" for key in conflicts)
            return Diagnosis([*flaws, Flaw(stacked.start, f"a second frontmatter block disagrees on {keys}")], None)
        flaws.append(Flaw(stacked.start, "a second frontmatter block stands below the first"))
        lines += second
        list(_repair_duplicates(lines))
        between = text[fences.end : stacked.start].strip()
        edits += [
            Edit(fences.inner_end, stacked.inner_start),
            Edit(stacked.end, stacked.end, between and f"{between}\n"),
        ]
    if fault := read_fields(_joined(lines)).fault:
        position = 0
        culprit = next((line for line in lines if (position := position + len(line.text)) > fault.offset), lines[-1])
        others = [flaw for flaw in flaws if flaw.offset != culprit.offset]
        return Diagnosis(sorted([*others, Flaw(culprit.offset, f"not valid YAML: {fault.cause}")]), None)
    return Diagnosis(sorted(flaws), Fix(edits=(*_line_edits(lines), *edits)))


class Line:
    """A line under repair. `text` is what it is to become, with its line end; empty if it goes."""

    def __init__(self, offset: int, text: str) -> None:
        self.offset = offset
        self.original = self.text = text

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip(" \t\u00a0\u3000"))]

    @property
    def key(self) -> str | None:
        match = re.compile(KEY).match(self.text, len(self.indent))
        return match[2] if match else None

    @property
    def value_start(self) -> int:
        """After `key: ` or `- `."""
        match = re.compile(KEY).match(self.text, len(self.indent)) or re.match(r"\s*- ", self.text)
        end = match.end() if match else 0
        return len(self.text) - len(self.text[end:].lstrip(" \t"))

    @property
    def value(self) -> str:
        return self.text[self.value_start :].strip()

    @property
    def is_filler(self) -> bool:
        return not self.text.strip() or self.text.lstrip().startswith("#")

    def reindent(self, indent: str) -> None:
        self.text = indent + self.text[len(self.indent) :]


def _repair_lines(lines: list[Line], schema: Any) -> list[Flaw]:
    def rejected() -> bool:
        return read_fields(_joined(lines)).fault is not None

    flaws = list(_repair_colons(lines)) if rejected() else []
    flaws += _repair_indents(lines, schema, rejected())
    for repair in (_repair_values, _repair_duplicates):
        flaws += repair(lines) if rejected() else ()
    return flaws


def lines_of(text: str, fences: Fences) -> list[Line]:
    inner = text[fences.inner_start : fences.inner_end]
    return [Line(fences.inner_start + match.start(), match[0]) for match in re.finditer(r".+\n?|\n", inner)]


def _joined(lines: list[Line]) -> str:
    return "".join(line.text for line in lines)


def _line_edits(lines: list[Line]) -> list[Edit]:
    """An edit for each changed line. Line ends stay out of them, so that they keep their bytes."""
    edits = []
    for line in lines:
        if line.text != line.original:
            same_end = int(line.text.endswith("\n") and line.original.endswith("\n"))
            edits.append(
                Edit(line.offset, line.offset + len(line.original) - same_end, line.text[: len(line.text) - same_end])
            )
    return edits


def _top_level_fields(lines: list[Line]) -> list[list[Line]]:
    """Each key at the margin, with the lines that belong to it."""
    fields: list[list[Line]] = []
    for line in lines:
        if not line.indent and (line.key or re.match(ODD_KEY, line.text)):
            fields.append([line])
        elif fields and line.text.strip() and line.text[0] != "#":
            fields[-1].append(line)
    return fields


def _anchors_in(lines: list[Line]) -> set[str]:
    return set(re.findall(r"(?<![^\s\[{,])&([^\s\[\]{},]+)", _joined(lines)))


def _is_valid(text: str, anchors: set[str]) -> bool:
    """Whether some fields are YAML on their own, given the anchors that the rest of their block sets."""
    used = [f"&{name} x" for name in re.findall(r"\*([^\s\[\]{},]+)", text) if name in anchors]
    return read_fields(f"(anchors): [{', '.join(used)}]\n{text}" if used else text).fault is None


def _valid_lines(lines: list[Line]) -> set[Line]:
    """The lines of the fields that are valid YAML on their own, which no repair should change."""
    anchors = _anchors_in(lines)
    return {line for field in _top_level_fields(lines) if _is_valid(_joined(field), anchors) for line in field}


def _repair_colons(lines: list[Line]) -> Iterator[Flaw]:
    """Repair full-width colons and missing spaces, in a block that YAML rejects."""
    valid = _valid_lines(lines)
    for line in lines:
        match = re.match(KEY, line.text)
        if match and (not line.indent or (match[2] in USUAL_KEYS and line not in valid)) and " " not in match[2]:
            wide, tight = match[0].endswith("："), bool(line.text[match.end() : match.end() + 1].strip(" \t\n"))
            if wide or tight:
                line.text = f"{match[0][:-1]}:{' ' * tight}{line.text[match.end() :].lstrip(chr(0xA0) + chr(0x3000))}"
                cause = "a full-width colon" if wide else "a colon with no space after it"
                yield Flaw(line.offset, f"`{match[2]}` is followed by {cause}")


def _repair_indents(lines: list[Line], schema: Any, rejected: bool) -> Iterator[Flaw]:
    """Repair stray indents. If YAML accepts the block, only a known key that is missing at the margin moves there."""
    valid = _valid_lines(lines) if rejected else set(lines)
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
                list(_repair_colons([line]))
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


def _repair_values(lines: list[Line]) -> Iterator[Flaw]:
    anchors = _anchors_in(lines)
    for first, *rest in _top_level_fields(lines):
        if not first.key or _is_valid(_joined([first, *rest]), anchors):
            continue
        if not re.fullmatch(r"(?:[&!]\S++ *+)*+", split_comment(first.value)[0]):
            yield from _repair_value(first, rest, anchors)
        else:
            yield from _repair_nested(rest, anchors)


def _repair_nested(lines: list[Line], anchors: set[str]) -> Iterator[Flaw]:
    position = 0
    while position < len(lines):
        line = lines[position]
        position += 1
        if line.value_start and line.value and not line.is_filler:
            depth = line.value_start if line.key is None else len(line.indent) + 1
            below = list(takewhile(lambda other: len(other.indent) >= depth, lines[position:]))  # noqa: B023
            if below and _is_valid(
                _joined([line, *below]) if line.key else f"key:\n{_joined([line, *below])}", anchors
            ):
                position += len(below)
            else:
                yield from _repair_value(line, [], anchors)


def _repair_value(line: Line, wrapped: list[Line], anchors: set[str]) -> Iterator[Flaw]:
    raw = line.value
    opening = "key: " if line.key else "key:\n- "
    if _is_valid(f"{opening}{raw}\n{_joined(wrapped)}", anchors) or re.fullmatch(_BLOCK_HEADER, split_comment(raw)[0]):
        return
    is_structure = r"\s*+(?:- |#)" + (r"|\s" if raw[0] in "[{" else "")
    if any(other.key is None and re.match(is_structure, other.text) for other in wrapped):
        return
    value, comment = split_comment(" ".join([raw, *(other.text.strip() for other in wrapped)]))
    # In a value that was never YAML, a `#` is surely a comment only if it is set off, or follows the closing quote.
    if unquoted(value + comment) is not None or not (comment.startswith("  ") or unquoted(value) is not None):
        value, comment = value + comment, ""
    if line.key in LIST_KEYS and not value.startswith("[["):
        repaired, cause = flow_list(split_list(value)), "is not a well-formed list"
    else:
        repaired, cause = quoted(unquoted(value) or value), _why_rejected(value, bool(wrapped))
    line.text = f"{line.text[: line.value_start]}{repaired}{comment}\n"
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


def _conflicting_keys(first: list[Line], second: list[Line]) -> list[str]:
    """The keys to which two blocks give different values."""
    values = {field[0].key: _meaning(field) for field in _top_level_fields(first)}
    values.pop(None, None)  # Odd keys have no name here; the parser finds those that clash.
    return [str(f[0].key) for f in _top_level_fields(second) if values.get(f[0].key, _meaning(f)) != _meaning(f)]


def _repair_duplicates(lines: list[Line]) -> Iterator[Flaw]:
    """Lists are united and dates compared. Otherwise readers take the last value, so the other becomes a comment."""
    anchors = _anchors_in(lines)
    by_key: dict[str | None, list[list[Line]]] = {}
    for field in _top_level_fields(lines):
        by_key.setdefault(field[0].key, []).append(field)
    for key, fields in by_key.items():
        if key and len(fields) > 1 and not _is_valid("".join(map(_joined, fields)), anchors):  # `1` and `"1"` differ.
            yield from (Flaw(field[0].offset, f"`{key}` is set twice") for field in fields[1:])
            reduce(_keep_one, _with_lists_united(fields))


def _with_lists_united(fields: list[list[Line]]) -> list[list[Line]]:
    """The fields of one key that remain, once the last list of texts holds the items of all."""
    lists, items = [], []
    for field in fields:
        if isinstance(value := _meaning(field), list) and value and all(isinstance(item, str) for item in value):
            lists.append(field)
            items += value
    if len({_joined(field) for field in lists}) > 1:
        key = lists[-1][0].key
        for field in lists:
            remarks = [split_comment(line.text)[1].strip() for line in field]
            for line, remark in zip(field, remarks, strict=True):
                line.text = remark and f"{remark}\n"
        lists[-1][0].text = f"{key}: {united_list(items)}\n{lists[-1][0].text}"
    return [field for field in fields if field[0].key]


def _keep_one(earlier: list[Line], later: list[Line]) -> list[Line]:
    key, old, new = earlier[0].key, _meaning(earlier), _meaning(later)
    dates = [read_date(value) if isinstance(value, str) else None for value in (old, new)]
    kept, other, as_comment = later, earlier, " #" in _joined(earlier)
    if old == new or not new:
        kept, other, as_comment = earlier, later, " #" in _joined(later)
    elif dates[0] and dates[1] and key in _EARLIEST_WINS + _LATEST_WINS:
        if (dates[0] < dates[1]) == (key in _EARLIEST_WINS):
            kept, other = earlier, later
    else:
        as_comment = as_comment or bool(old)
    for line in other:
        line.text = f"# {line.text}" if as_comment and line.text else ""
    return kept


def _meaning(field: list[Line]) -> object:
    fields = read_fields(_joined(field))
    return _joined(field) if fields.fault else next(iter(fields.values.values()), "")
