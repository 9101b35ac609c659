"""A file's frontmatter block: its fences, its values as source text, and their places."""

from typing import Any, NamedTuple

from memlint.document.edits import Span, after_line, line_start
from memlint.document.fences import KEY, USUAL_KEYS, Fences, find_fences
from memlint.document.fields import Fault, Fields, Path, Place
from memlint.document.simple_yaml import read_simple


class Frontmatter(NamedTuple):
    fences: Fences
    values: dict[str, Any]  # empty if the block has a fault
    places: dict[Path, Place]
    fault: Fault | None
    stacked: Fences | None  # a second block right below

    @property
    def is_sound(self) -> bool:
        return self.fault is None and self.fences.closed and not self.fences.indented and self.stacked is None

    @property
    def end(self) -> int:
        return (self.stacked or self.fences).end

    def text(self, *path: str) -> str | None:
        """The scalar at `path`, such as `text("metadata", "type")`."""
        value: Any = self.values
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return str(value) if isinstance(value, str) and value else None

    def texts(self, key: str) -> list[str]:
        """The scalars of the list at `key`."""
        value = self.values.get(key)
        return [str(item) for item in value if isinstance(item, str)] if isinstance(value, list) else []


def read_fields(text: str, offset: int = 0) -> Fields:
    """Parse the YAML between the fences. Places count from `offset`."""
    fields = read_simple(text, offset)
    if fields is None:
        from memlint.document.full_yaml import read_full

        fields = read_full(text, offset)
    return fields


def read_frontmatter(text: str) -> Frontmatter | None:
    fences = find_fences(text)
    if fences is None:
        return None
    fields = read_fields(text[fences.inner_start : fences.inner_end], fences.inner_start)
    return Frontmatter(fences, *fields, _stacked(text, fences))


def field_lines(text: str, place: Place) -> Span:
    """The whole lines that a key and its value take."""
    return line_start(text, place.key_start), after_line(text, place.end)


def _stacked(text: str, first: Fences) -> Fences | None:
    second = find_fences(text, first.end) if first.closed else None
    if second is None or not second.closed or second.indented:
        return None
    keys = (KEY.match(line) for line in text[second.inner_start : second.inner_end].split("\n"))
    return second if any(key and key[2] in USUAL_KEYS for key in keys) else None
