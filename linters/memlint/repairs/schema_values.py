"""Repair a value that breaks the schema, where only one meaning is possible."""

import re
from typing import Any

from memlint.document.dates import BadDate, parse_date
from memlint.document.edits import Edit
from memlint.document.frontmatter import Frontmatter, field_lines
from memlint.errors import nearest_name
from memlint.repairs.fix import Fix
from memlint.repairs.yaml_text import flow_list, quoted, scalar, set_value, split_list
from memlint.store.note import Note
from memlint.store.schemas import Violation

_SYNONYMS = {
    "high": ("высокая", "высокий", "高", "critical", "highest"),
    "medium": ("средняя", "средний", "中", "med", "normal"),
    "low": ("низкая", "низкий", "低", "lowest"),
}


def repair(note: Note, frontmatter: Frontmatter, violation: Violation) -> tuple[str, Fix | None]:
    """The message, sharpened where more is known, and the fix if there is one."""
    path, text = violation.path, note.document.text
    if violation.keyword == "required":
        return _missing_key(note, frontmatter, violation)
    if path not in frontmatter.places or frontmatter.places[path].tag or not isinstance(violation.schema, dict):
        return violation.message, None
    place = frontmatter.places[path]
    value: Any = frontmatter.values
    for step in path:
        value = value[step]
    raw, kind = text[place.start : place.end], violation.schema.get("type")
    kind = kind[0] if isinstance(kind, list) and kind[1:] == ["null"] else kind
    mended = None
    if not raw and len(path) == 1 and kind != "array" and path[0] not in note.schema.get("required", ()):
        needed = any(path[0] in keys for keys in note.schema.get("dependentRequired", {}).values())
        has_comment = "#" in text[slice(*field_lines(text, place))]
        return violation.message, None if needed or has_comment else Fix.editing(*field_lines(text, place))
    if isinstance(value, str):
        if violation.keyword == "enum":
            mended = _option(note, str(path[-1]), value, violation.schema["enum"])
        elif violation.schema.get("format") == "date" and value:
            try:
                mended = parse_date(value).isoformat()
            except BadDate as cause:
                return f"{violation.message}, and this one {cause}", None
        elif kind == "array":
            mended = flow_list(split_list(value) if raw.lower() not in ("~", "null") else [])
        elif kind in ("integer", "number", "boolean") and re.fullmatch(r"\d{1,18}|true|false", value):
            mended = str(value)
    elif kind == "string" and "\n" not in raw and raw[0] in "[{" and isinstance(path[-1], str):
        mended = quoted(raw)
    if mended is None or mended == raw or isinstance(path[-1], int):
        return violation.message, None
    return violation.message, Fix(edits=(set_value(text, place, mended),))


def _option(note: Note, key: str, value: str, options: list[Any]) -> str | None:
    word = value.strip(" \"'.*`").casefold()
    if key == "importance":
        word = note.settings.importance_scale.get(word.removesuffix(".0"), word)
        word = next((level for level, synonyms in _SYNONYMS.items() if word in synonyms), word)
    fitting = [option for option in options if isinstance(option, str) and option.casefold() == word]
    return scalar(fitting[0]) if len(fitting) == 1 else None


def _missing_key(note: Note, frontmatter: Frontmatter, violation: Violation) -> tuple[str, Fix | None]:
    if len(violation.path) > 1:
        return violation.message, None
    key, document = str(violation.path[0]), note.document
    for other in frontmatter.values:
        if other.casefold() == key.casefold() and (place := frontmatter.places.get((other,))):
            start = document.text.index(other, place.key_start)
            return f"{violation.message}; `{other}` has the wrong letter case", Fix.editing(
                start, start + len(other), key
            )
    if misspelt := nearest_name(
        key, [other for other in frontmatter.values if other not in note.schema.get("properties", ())]
    ):
        return f"{violation.message}; is `{misspelt}` meant to be it?", None
    at_margin = all(document.text[frontmatter.places.get((k,), (1,))[0] - 1] == "\n" for k in frontmatter.values)
    if key in ("title", "name") and at_margin:
        title = document.title.title if key == "title" and document.title else ""
        position = frontmatter.fences.inner_start
        return violation.message, Fix(edits=(Edit(position, position, f"{key}: {scalar(title or note.stem)}\n"),))
    return violation.message, None
