"""Read YAML into values and their positions."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memlint import errors
from memlint.errors import Unreadable

Path = tuple[str | int, ...]

_TYPED = r"~|null|Null|NULL|true|True|TRUE|false|False|FALSE|-?\d{1,18}(?:\.\d{1,18})?"

# Characters that libyaml refuses or takes for a line end, though they are plain text to every editor.
_ODD = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_KEY = "\0"  # stands in a path while the key itself is read
_STANDARD_TAG = r"tag:yaml\.org,2002:(?:str|int|float|bool|null|timestamp|seq|map)"


class Bare(str):
    """Unquoted text that YAML 1.2 reads as a number, a boolean or null. It stays text unless a schema needs more."""

    def typed(self) -> Any:
        if self[-1:].isdigit():
            return float(self) if "." in self else int(self)
        return {"true": True, "false": False}.get(self.lower())


class FieldSpan(NamedTuple):
    """A key or list item in the file. `start` and `end` enclose the value as written, quotes and brackets too."""

    key_start: int
    start: int
    end: int
    tag: str | None = None  # one that is not YAML's own, as in `!Ref name`


class Fault(NamedTuple):
    offset: int
    cause: str


class Fields(NamedTuple):
    values: dict[str, Any]
    places: dict[Path, FieldSpan]
    fault: Fault | None = None


def read_fields(text: str, offset: int = 0) -> Fields:
    """Parse the YAML between the fences. Positions count from `offset`."""
    import yaml  # Only a file that has frontmatter pays for the import.

    text = readable(text)
    try:
        return _Builder(text, offset, yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))).fields()
    except _Invalid as error:
        index, cause = error.args
    except yaml.MarkedYAMLError as error:
        if re.search("nest|depth|deep", str(error.problem)):  # The parser's own limit, met while it looked ahead.
            raise _too_deep() from None
        if fields := _read_as_yaml_1_2(text, offset):
            return fields
        mark = error.context_mark if "expected" in str(error.problem) and error.context_mark else error.problem_mark
        if error.context and "block" in error.context:
            mark = error.problem_mark
        index, cause = mark.index if mark else 0, _explained(f"{error.context} {error.problem}")
    except (yaml.YAMLError, ValueError):
        index, cause = 0, "it holds a character that YAML does not allow"
    return Fields({}, {}, Fault(offset + max(0, min(index, len(text) - 1)), cause))


def dotted(path: Path) -> str:
    """A path as messages write it: `routes[1].slug`."""
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def readable(text: str) -> str:
    """Replace the characters that libyaml refuses, one for one, so that positions hold."""
    return text if text.replace("\n", "").isprintable() else re.sub(_ODD, "\ufffd", text)


def _read_as_yaml_1_2(text: str, offset: int) -> Fields | None:
    """PyYAML knows YAML 1.1, which lacks such things as anchors in any script, and empty keys."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return _Builder(text, offset, YAML(typ="base", pure=True).parse(text)).fields()
    except (_Invalid, YAMLError, ValueError, OverflowError, AssertionError):
        return None


def _plain_scalar(text: str) -> str:
    return Bare(text) if not text or (len(text) < 40 and re.fullmatch(_TYPED, text)) else text


def _kind(event: Any) -> str:
    """Events are told apart by class name, since each parser has classes of its own."""
    return type(event).__name__


def _too_deep() -> Unreadable:
    return Unreadable(f"the frontmatter nests past the limit of {errors.NESTING} levels", "Flatten it.")


def _explained(problem: str) -> str:
    causes = (
        ("quoted scalar", "a quoted value is not closed, or has a bad escape"),
        ("flow", "a `[` or `{` is not closed properly"),
        ("simple key", "this line is not `key: value`"),
        ("mapping values", "a `: ` stands inside an unquoted value"),
        ("tab", "a tab is used as indentation"),
        ("cannot start any token", "a value starts with a character that needs quotes"),
    )
    return next((words for cue, words in causes if cue in problem), "this line does not fit the lines above it")


class _Invalid(Exception):
    pass


class _Builder:
    """Builds values and their positions from a parser's events."""

    def __init__(self, text: str, offset: int, events: Iterator[Any]) -> None:
        self.text = text
        self.events = events
        self.offset = offset
        self.places: dict[Path, FieldSpan] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, how many values it holds, its depth
        self.count = self.aliased = self.deepest = self.end = 0

    def fields(self) -> Fields:
        next(self.events)
        if _kind(next(self.events)) == "StreamEndEvent":
            return Fields({}, {})
        first = next(self.events)
        value = self._value(first, (), first.start_mark.index)
        if not isinstance(value, dict):
            raise _Invalid(first.start_mark.index, "it is not a set of `key: value` lines")
        for _ in self.events:  # What follows the last value may still be an error.
            pass
        return Fields(value, self.places)

    def _value(self, event: Any, path: Path, key_start: int) -> Any:
        start, count_before, deepest_before, kind = event.start_mark.index, self.count, self.deepest, _kind(event)
        self.count += 1
        self.deepest = 0
        self._reach(len(path))
        value: Any
        if is_alias := kind == "AliasEvent":
            value = self._alias(event, len(path))
        elif kind == "ScalarEvent":
            value = event.value if event.style or event.tag else _plain_scalar(event.value)
            self.end = start + len(self.text[start : event.end_mark.index].rstrip())
        else:
            if event.anchor:  # It may hold an alias of itself, which stays as it is written.
                self.anchors[event.anchor] = f"*{event.anchor}", 1, 0
            value = self._list(path) if kind == "SequenceStartEvent" else self._mapping(path)
        if event.anchor and not is_alias:
            self.anchors[event.anchor] = value, self.count - count_before, self.deepest - len(path)
        self.deepest = max(self.deepest, deepest_before)
        if path:
            tag = None if is_alias or not event.tag or re.fullmatch(_STANDARD_TAG, event.tag) else event.tag
            self.places[path] = FieldSpan(self.offset + key_start, self.offset + start, self.offset + self.end, tag)
        return value

    def _reach(self, depth: int) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > errors.NESTING:
            raise _too_deep()

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise _Invalid(event.start_mark.index, "a value starts with `*` and needs quotes")
        value, count, height = self.anchors[event.anchor]
        self._reach(depth + height)
        self.count += count
        self.aliased += count
        if self.aliased > errors.ALIASED_VALUES:
            limit = f"{errors.ALIASED_VALUES:,} values"
            raise Unreadable(f"the frontmatter's aliases expand past the limit of {limit}", "Write the values out.")
        self.end = event.end_mark.index
        return value

    def _until_end(self) -> Iterator[Any]:
        while _kind(event := next(self.events)) not in ("SequenceEndEvent", "MappingEndEvent"):
            yield event
        if event.end_mark.index > event.start_mark.index:  # a closing bracket
            self.end = event.end_mark.index

    def _list(self, path: Path) -> list[Any]:
        return [self._value(event, (*path, n), event.start_mark.index) for n, event in enumerate(self._until_end())]

    def _key(self, event: Any, path: Path) -> Any:
        if _kind(event) == "ScalarEvent" and not (event.anchor or event.tag or event.style):  # as nearly all are
            self.count += 1
            self.end = event.end_mark.index
            return _plain_scalar(event.value)
        key = self._value(event, (*path, _KEY), event.start_mark.index)
        del self.places[*path, _KEY]
        return key

    def _mapping(self, path: Path) -> dict[str, Any]:
        values: dict[str, Any] = {}
        keys = set()
        for event in self._until_end():
            start: int = event.start_mark.index
            key = self._key(event, path)
            name = str(key) if isinstance(key, str) else self.text[start : self.end]
            if (identity := (name, type(key))) in keys:
                raise _Invalid(start, f"`{name}` is set twice")
            keys.add(identity)
            name = f"{name} ({len(keys)})" if name in values else name  # `1` and `"1"` are two keys.
            values[name] = self._value(next(self.events), (*path, name), start)
        merged = values.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            values = {**other, **values} if isinstance(other, dict) else values
        return values
