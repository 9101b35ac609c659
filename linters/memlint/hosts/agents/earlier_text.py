"""Work out what a file held before a tool call, from whatever the host says about that call."""

from collections.abc import Mapping
from typing import Any

Fields = Mapping[str, Any]


def earlier_text(now: str, arguments: Fields, response: Fields) -> str | None:
    """Texts have LF line ends. None if the call replaced the whole file, and the host does not say what it held."""
    if (original := _text(response, "originalFile", "before")) is not None:
        return original
    if response.get("type") == "create":
        return ""
    if (unpatched := _without_patch(now, response.get("structuredPatch"))) is not None:
        return unpatched
    edits = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
    edits = [edit for edit in edits if isinstance(edit, dict) and _text(edit, "new_string", "newString") is not None]
    if not edits:
        return None if "content" in arguments else now
    for edit in reversed(edits):
        now = _without_edit(now, edit)
    return now


def _without_edit(text: str, edit: Fields) -> str:
    """Where the new text stands twice, the later one is taken for the new one: agents mostly append."""
    old, new = _text(edit, "old_string", "oldString") or "", _text(edit, "new_string", "newString")
    if not new:
        return text
    return old.join(text.rsplit(new, -1 if edit.get("replace_all") or edit.get("replaceAll") else 1))


def _without_patch(text: str, hunks: Any) -> str | None:
    """None unless the hunks fit the text."""
    lines = text.split("\n")
    try:
        for hunk in reversed(hunks):
            old, new = ([row[1:].rstrip("\r") for row in hunk["lines"] if row[:1] in marks] for marks in (" -", " +"))
            place = slice(start := max(0, hunk["newStart"] - 1), start + len(new))
            if lines[place] != new:
                return None
            lines[place] = old
    except (TypeError, LookupError, AttributeError):
        return None
    return "\n".join(lines) if hunks else None


def _text(fields: Fields, *keys: str) -> str | None:
    found = (fields[key] for key in keys if isinstance(fields.get(key), str))
    return next((text.removeprefix("\ufeff").replace("\r\n", "\n") for text in found), None)
