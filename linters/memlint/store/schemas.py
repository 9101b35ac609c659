"""Load JSON Schemas, and check data against them.

jsonschema is slow to import, so `surely_valid` first checks the common keywords. Whatever it cannot accept goes to
jsonschema. A property test holds that it never accepts what jsonschema rejects.
"""

import json
import os
import re
from collections.abc import Callable
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from memlint.document.source import parse_json, read_text
from memlint.document.yaml_reader import Bare, Path
from memlint.errors import MemlintError, Unreadable
from memlint.system.paths import shown

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_ANNOTATIONS = frozenset({"$schema", "$id", "$comment", "title", "description", "default", "examples"})


class Violation(NamedTuple):
    path: Path  # of the value; for a missing or unknown key, of that key
    keyword: str
    schema: Any  # the part of the schema that the value breaks
    message: str  # in plain words


def violations(schema: Any, value: Any) -> list[Violation]:
    if surely_valid(schema, value):
        return []
    from memlint.store.schema_errors import explain

    return [Violation(*row) for row in explain(schema, value)]


def load(source: str) -> Any:
    """A built-in schema by name, or the user's by absolute path."""
    if not os.path.isabs(source):
        return built_in(source)
    try:
        status = os.stat(source)
    except OSError as error:
        raise MemlintError(f"{shown(source)}: cannot read the schema: {error.strerror}") from None
    return _own_schema(source, status.st_mtime_ns, status.st_size)


@cache
def built_in(name: str) -> Any:
    with open(os.path.join(folder(), f"{name}.json"), encoding="utf-8") as file:
        return json.load(file)


def folder() -> str:
    """Where `schemas/` is installed. `importlib.resources` would add a fifth to the time of a small run."""
    return str(__import__("memlint.schemas", fromlist=["__path__"]).__path__[0])


@cache
def _own_schema(path: str, *_version: int) -> Any:
    from memlint.store.schema_errors import fault_in_schema

    try:
        schema = parse_json(read_text(path) or "")
        fault = fault_in_schema(schema)
    except Unreadable as error:
        fault = error.cause
    except json.JSONDecodeError as error:
        fault = f"not valid JSON: {error.msg} (line {error.lineno})"
    if fault:
        raise MemlintError(f"{shown(path)}: cannot use the schema: {fault}")
    return schema


def typed(value: Any, schema: Any) -> Any:
    """Frontmatter as JSON data. `1.10` and `true` stay text wherever the schema asks for text."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, Bare):
        resolved = value.typed()
        wants_text = schema.get("type") == "string" or str(value) in schema.get("enum", ())
        return str(value) if wants_text and value else resolved
    if isinstance(value, list):
        return [typed(item, schema.get("items")) for item in value]
    if isinstance(value, dict):
        by_key = schema.get("properties", {})
        return {key: typed(item, by_key.get(key)) for key, item in value.items()}
    return value


def surely_valid(schema: Any, value: Any) -> bool:
    if isinstance(schema, bool):
        return schema
    for keyword, argument in schema.items():
        if keyword not in _ANNOTATIONS:
            applies_to, holds = _KEYWORDS.get(keyword, (object, None))
            if isinstance(value, applies_to) and not (holds and holds(argument, value, schema)):
                return False
    return True


def _is_iso_date(text: str) -> bool:
    """`fromisoformat` alone also takes `20260102` and week dates."""
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _has_type(names: str | list[str], value: Any, _: Any) -> bool:
    return any(type(value) in _TYPES.get(name, ()) for name in ([names] if isinstance(names, str) else names))


def _others_valid(extra: Any, value: dict[str, Any], schema: Any) -> bool:
    return all(surely_valid(extra, item) for key, item in value.items() if key not in schema.get("properties", ()))


# Per keyword, the kind of value that it constrains, and a test of (argument, value, schema).
_KEYWORDS: dict[str, tuple[Any, Callable[[Any, Any, Any], bool] | None]] = {
    "type": (object, _has_type),
    "enum": (object, lambda options, value, _: isinstance(value, str) and value in options),
    "anyOf": (object, lambda options, value, _: any(surely_valid(option, value) for option in options)),
    "format": (str, lambda name, value, _: name == "date" and _is_iso_date(value)),
    "pattern": (str, lambda pattern, value, _: re.search(pattern, value) is not None),
    "minLength": (str, lambda least, value, _: len(value) >= least),
    "minimum": (int | float, lambda least, value, _: value >= least),
    "maximum": (int | float, lambda most, value, _: value <= most),
    "items": (list, lambda item, value, _: not isinstance(item, list) and all(surely_valid(item, v) for v in value)),
    "required": (dict, lambda keys, value, _: isinstance(keys, list) and all(key in value for key in keys)),
    "properties": (dict, lambda by_key, value, _: all(surely_valid(by_key.get(k, True), v) for k, v in value.items())),
    "additionalProperties": (dict, _others_valid),
    "dependentRequired": (dict, lambda needs, value, _: all(n in value for k in value for n in needs.get(k, ()))),
}
