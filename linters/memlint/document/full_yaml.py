"""Read any frontmatter from PyYAML's event stream, which keeps positions and lets limits stop it early."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from memlint import limits
from memlint.document.fields import Fault, Fields, Path, Place, plain_scalar
from memlint.errors import Unreadable

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Characters that libyaml refuses or takes for a line end, though they are plain text to every editor.
_ODD = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"


class _Invalid(Exception):
    pass


def readable(text: str) -> str:
    """The same length, so that positions hold."""
    return re.sub(_ODD, "\ufffd", text)


def read_full(text: str, offset: int) -> Fields:
    builder = _Builder(readable(text), offset)
    try:
        return Fields(builder.document(), builder.places)
    except _Invalid as error:
        index, cause = error.args
    except yaml.MarkedYAMLError as error:
        if re.search("nest|depth|deep", str(error.problem)):  # The parser's own limit, met while it looked ahead.
            raise _too_deep() from None
        mark = error.context_mark if "expected" in str(error.problem) and error.context_mark else error.problem_mark
        if error.context and "block" in error.context:
            mark = error.problem_mark
        index, cause = mark.index if mark else 0, _in_plain_words(f"{error.context} {error.problem}")
    except (yaml.YAMLError, ValueError):
        index, cause = 0, "it holds a character that YAML does not allow"
    return Fields({}, {}, Fault(offset + max(0, min(index, len(text) - 1)), cause))


def _too_deep() -> Unreadable:
    return Unreadable(f"the frontmatter nests past the limit of {limits.NESTING} levels", "Flatten it.")


def _in_plain_words(problem: str) -> str:
    causes = (
        ("quoted scalar", "a quoted value is not closed, or has a bad escape"),
        ("flow", "a `[` or `{` is not closed properly"),
        ("simple key", "this line is not `key: value`"),
        ("mapping values", "a `: ` stands inside an unquoted value"),
        ("tab", "a tab is used as indentation"),
        ("cannot start any token", "a value starts with a character that needs quotes"),
    )
    return next((words for cue, words in causes if cue in problem), "this line does not fit the lines above it")


class _Builder:
    def __init__(self, text: str, offset: int) -> None:
        self.text = text
        self.events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self.offset = offset
        self.places: dict[Path, Place] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, how many values it holds, its depth
        self.count = self.aliased = self.deepest = self.end = 0

    def document(self) -> dict[str, Any]:
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            return {}
        first = next(self.events)
        value = self._value(first, (), first.start_mark.index)
        if not isinstance(value, dict):
            raise _Invalid(first.start_mark.index, "it is not a set of `key: value` lines")
        for _ in self.events:  # What follows the last value may still be an error.
            pass
        return value

    def _value(self, event: Any, path: Path, key_start: int) -> Any:
        start, count_before, deepest_before = event.start_mark.index, self.count, self.deepest
        self.count += 1
        self.deepest = 0
        self._reach(len(path))
        value: Any
        is_alias, is_scalar = isinstance(event, yaml.AliasEvent), isinstance(event, yaml.ScalarEvent)
        if is_alias:
            value = self._alias(event, len(path))
        elif event.tag and not event.tag.startswith("tag:yaml.org"):
            raise _Invalid(start, "a value starts with a character that needs quotes")
        elif is_scalar:
            value = event.value if event.style or event.tag else plain_scalar(event.value)
            self.end = start + len(self.text[start : event.end_mark.index].rstrip())
        else:
            value = self._list(path) if isinstance(event, yaml.SequenceStartEvent) else self._mapping(path)
        if event.anchor and not is_alias:
            self.anchors[event.anchor] = value, self.count - count_before, self.deepest - len(path)
        self.deepest = max(self.deepest, deepest_before)
        if path:
            self.places[path] = Place(self.offset + key_start, self.offset + start, self.offset + self.end)
        return value

    def _reach(self, depth: int) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING:
            raise _too_deep()

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise _Invalid(event.start_mark.index, "a value starts with `*` and needs quotes")
        value, count, height = self.anchors[event.anchor]
        self._reach(depth + height)
        self.count += count
        self.aliased += count
        if self.aliased > limits.ALIASED_VALUES:
            limit = f"{limits.ALIASED_VALUES:,} values"
            raise Unreadable(f"the frontmatter's aliases expand past the limit of {limit}", "Write the values out.")
        self.end = event.end_mark.index
        return value

    def _until_end(self) -> Iterator[Any]:
        while type(event := next(self.events)) not in (yaml.SequenceEndEvent, yaml.MappingEndEvent):
            yield event
        if event.end_mark.index > event.start_mark.index:  # a closing bracket
            self.end = event.end_mark.index

    def _list(self, path: Path) -> list[Any]:
        return [self._value(event, (*path, n), event.start_mark.index) for n, event in enumerate(self._until_end())]

    def _mapping(self, path: Path) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key in self._until_end():
            if type(key).__name__ != "ScalarEvent":
                self._value(key, (*path, "?"), 0)  # Limits come before syntax.
                raise _Invalid(key.start_mark.index, "a value starts with a bracket and needs quotes")
            start: int = key.start_mark.index
            if key.value in values:
                raise _Invalid(start, f"`{key.value}` is set twice")
            values[key.value] = self._value(next(self.events), (*path, key.value), start)
        merged = values.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            values = {**other, **values} if isinstance(other, dict) else values
        return values
