"""Work out a file's text before or after an agent's tool call, from the call's fields. Texts have LF line ends."""

from collections.abc import Mapping
from typing import Any

Fields = Mapping[str, Any]


def later_text(now: str, arguments: Fields) -> str:
    """The text that the call would leave."""
    if (content := text_in(arguments, "content")) is not None:
        return content
    for edit in _edits(arguments):
        old, new, count = _replacement(edit)
        # A host may match more loosely, so new text without a place counts all the same.
        now = now.replace(old, new, count) if old and old in now else f"{now}\n{new}"
    return now


def earlier_text(now: str, arguments: Fields, response: Fields) -> str | None:
    """The text that the call found. None if it replaced the whole file, and the host does not say what that held."""
    if (original := text_in(response, "originalFile", "before")) is not None:
        return original
    if response.get("type") == "create":
        return ""
    if (unpatched := _without_patch(now, response.get("structuredPatch"))) is not None:
        return unpatched
    edits = _edits(arguments)
    if not edits:
        return None if "content" in arguments else now
    for old, new, count in map(_replacement, reversed(edits)):
        if new:  # Where it stands twice, the later one is taken for the new one: agents mostly append.
            now = old.join(now.rsplit(new, count))
    return now


def _edits(arguments: Fields) -> list[Fields]:
    edits = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
    return [edit for edit in edits if isinstance(edit, dict) and text_in(edit, "new_string", "newString") is not None]


def _replacement(edit: Fields) -> tuple[str, str, int]:
    """An edit as the arguments of `str.replace`."""
    count = -1 if edit.get("replace_all") or edit.get("replaceAll") else 1
    return text_in(edit, "old_string", "oldString") or "", text_in(edit, "new_string", "newString") or "", count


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


def text_in(fields: Fields, *keys: str) -> str | None:
    found = (fields[key] for key in keys if isinstance(fields.get(key), str))
    return next((text.removeprefix("\ufeff").replace("\r\n", "\n") for text in found), None)
