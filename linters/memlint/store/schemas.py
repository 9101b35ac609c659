"""Load JSON Schemas, and check data against them."""

import json
import os
from functools import cache
from typing import Any, NamedTuple

from memlint.document.fields import Bare, Path
from memlint.errors import MemlintError, Unreadable
from memlint.store.paths import shown
from memlint.store.quick_schema import surely_valid
from memlint.store.reading import parse_json, read_text

FRONTMATTER_SCHEMAS = ("opencode", "claude")


class Violation(NamedTuple):
    path: Path  # of the value; for a missing or unknown key, of that key
    keyword: str
    schema: Any  # the part of the schema that the value breaks
    message: str  # in plain words


def folder() -> str:
    """Where `schemas/` is installed. `importlib.resources` would add a fifth to the time of a small run."""
    return str(__import__("memlint.schemas", fromlist=["__path__"]).__path__[0])


@cache
def built_in(name: str) -> Any:
    with open(os.path.join(folder(), f"{name}.json"), encoding="utf-8") as file:
        return json.load(file)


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
def _own_schema(path: str, *_version: int) -> Any:
    from memlint.store.schema_messages import fault_in_schema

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


def violations(schema: Any, value: Any) -> list[Violation]:
    if surely_valid(schema, value):
        return []
    from memlint.store.schema_messages import explain

    return [Violation(*row) for row in explain(schema, value)]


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
