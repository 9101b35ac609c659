"""A JSON state file: its values, and where each stands in the text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from memlint.document.credentials import redact
from memlint.document.edits import Span
from memlint.document.fields import Path, dotted
from memlint.errors import Unreadable
from memlint.store.note import Note, once_per_note
from memlint.store.reading import parse_json

_PUNCTUATION = r"[\s,:]*+"


class State:
    """A file that is not JSON has a `fault`, and no values."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._members: dict[Path, dict[str | int, tuple[int, int, int]]] = {}
        self.value: Any = None
        self.fault: tuple[int, str] | None = None  # the offset and the cause
        try:
            self.value = parse_json(text)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting") if text.strip() else "The file is empty"
            self.fault = (
                min(error.pos, max(0, len(text.rstrip()) - 1)),
                f"not valid JSON: {cause[0].lower()}{cause[1:]}",
            )
        except Unreadable as error:
            self.fault = 0, error.cause

    def walk(self) -> Iterator[tuple[Path, Any]]:
        """Every value, outermost first."""
        pending: list[tuple[Path, Any]] = [((), self.value)]
        while pending:
            path, value = pending.pop()
            yield path, value
            if isinstance(value, dict | list):
                members = value.items() if isinstance(value, dict) else enumerate(value)
                pending += reversed([((*path, key), member) for key, member in members])

    def span(self, path: Path) -> Span:
        """A value with its key; for one that is missing, what should hold it. The whole file is (0, 0)."""
        span, opening = (0, 0), len(self._text) - len(self._text.lstrip())
        for depth, key in enumerate(path):
            if path[:depth] not in self._members:
                self._members[path[:depth]] = self._scan(opening)
            if key not in self._members[path[:depth]]:
                break
            start, opening, end = self._members[path[:depth]][key]
            span = start, end
        return span

    def _scan(self, opening: int) -> dict[str | int, tuple[int, int, int]]:
        """For each member of the object or list at `opening`: where it starts, where its value does, and its end."""
        text, skip = self._text, re.compile(_PUNCTUATION).match
        decode = json.JSONDecoder(parse_int=len).raw_decode

        def after_punctuation(position: int) -> int:
            return found.end() if (found := skip(text, position)) else position

        members: dict[str | int, tuple[int, int, int]] = {}
        end = opening + 1
        while text[opening] in "{[" and text[start := after_punctuation(end)] not in "}]":
            key, end = decode(text, start) if text[opening] == "{" else (len(members), start)
            value_start = after_punctuation(end)
            end = decode(text, value_start)[1]
            members[key] = start, value_start, end
        return members


@once_per_note
def state_of(note: Note) -> State:
    return State(note.document.text)


def shown_path(path: Path) -> str:
    """Its keys are the user's text, so they are cut short and show no secret."""
    return dotted(tuple(step if isinstance(step, int) else redact(step)[:60] for step in path))
