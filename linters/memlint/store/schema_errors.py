"""Validate with jsonschema, and put its errors in plain words."""

import json
import re
from collections.abc import Iterator
from typing import Any

import jsonschema
import referencing
import referencing.exceptions

from memlint.document.secrets import redact
from memlint.document.yaml_reader import Path, dotted
from memlint.errors import MemlintError, did_you_mean

_KINDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a set of keys",
    "null": "empty",
}
_DEMANDS = {
    "minLength": "have at least {} characters",
    "maxLength": "have at most {} characters",
    "minItems": "have at least {} items",
    "maxItems": "have at most {} items",
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be above {}",
    "exclusiveMaximum": "be below {}",
    "multipleOf": "be a multiple of {}",
    "pattern": "match `{}`",
    "const": "be `{}`",
    "format": "be a valid {}",
    "uniqueItems": "not repeat an item",
}


def fault_in_schema(schema: Any) -> str | None:
    if not isinstance(schema, dict):
        return "it is not a JSON object"
    try:
        _validator_class(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        return f"`{'.'.join(map(str, error.absolute_path))}` is not valid JSON Schema"
    outside = re.search(r'"\$(?:dynamicR|r)ef": "([^#"][^"]*)"', json.dumps(schema))
    if outside and "$id" not in json.dumps(schema.get("$defs", {})):
        return f"`$ref` to {outside[1]} points outside the file, and memlint fetches nothing; copy it under `$defs`"
    return None


def explain(schema: Any, value: Any) -> list[tuple[Path, str, Any, str]]:
    """Each violation once, as (path, keyword, subschema, message)."""
    kind = _validator_class(schema)
    # An empty registry cannot retrieve anything, so a `$ref` reaches neither the network nor the disk.
    validator = kind(schema, registry=referencing.Registry(), format_checker=jsonschema.FormatChecker(["date"]))
    try:
        rows = [row for error in validator.iter_errors(value) for row in _rows(error)]
    except referencing.exceptions.Unresolvable as error:
        raise MemlintError(f"the schema's `$ref` to {error.ref} leads nowhere, and memlint fetches nothing") from None
    except RecursionError:
        raise MemlintError("the schema's `$ref`s lead in a circle") from None
    return list({row[0]: row for row in reversed(rows)}.values())[::-1]


def _validator_class(schema: Any) -> Any:
    if not isinstance(schema.get("$schema", ""), str):
        return jsonschema.Draft202012Validator
    return jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)


def _rows(error: Any) -> Iterator[tuple[Path, str, Any, str]]:
    path, keyword, argument, value = tuple(error.absolute_path), error.validator, error.validator_value, error.instance
    known = error.schema.get("properties", {}) if isinstance(error.schema, dict) else {}
    if keyword in ("required", "dependentRequired"):
        needed = argument if keyword == "required" else [need for key in value for need in argument.get(key, ())]
        for key in needed:
            if key not in value:
                yield (*path, key), "required", known.get(key, {}), f"`{dotted((*path, key))}` is missing"
    elif keyword == "additionalProperties":
        patterns = error.schema.get("patternProperties", ())
        for key in value:
            if key not in known and not any(re.search(pattern, key) for pattern in patterns):
                message = f"unknown key `{dotted((*path, key))}`{did_you_mean(key, list(known))}"
                yield (*path, key), keyword, error.schema, message
    elif keyword == "anyOf" and (inner := _of_fitting_type(error.context)):
        yield from _rows(inner[0])
    else:
        subject = f"`{dotted(path)}`" if path else "the top level"
        yield path, keyword or "", error.schema, f"{subject} is {_described(value)}; it must {_demand(error)}"


def _of_fitting_type(errors: list[Any]) -> list[Any]:
    """The errors from those alternatives of an `anyOf` that take a value of this type at all."""
    unfit = {e.relative_schema_path[0] for e in errors if e.validator == "type" and not e.relative_path}
    return [error for error in errors if error.relative_schema_path[0] not in unfit]


def _demand(error: Any) -> str:
    keyword, argument = error.validator, error.validator_value
    if keyword == "enum":
        return f"be {_either([str(option) for option in argument])}"
    if keyword == "type":
        names = [argument] if isinstance(argument, str) else argument
        return f"be {_either([_KINDS.get(name, name) for name in names])}"
    if keyword == "format" and argument == "date":
        return "be a date written YYYY-MM-DD"
    if keyword in ("pattern", "anyOf") and error.schema.get("examples"):
        return f"look like {_either([json.dumps(example) for example in error.schema['examples']])}"
    if keyword == "minLength" and argument == 1:
        return "hold some text"
    if keyword in _DEMANDS:
        return _DEMANDS[keyword].format(argument)
    return f"meet the schema's `{keyword}` rule" if keyword else "be left out"


def _either(options: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(options[:-1]), *options[-1:]]))


def _described(value: Any) -> str:
    if value is None or value == "":
        return "empty"
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a set of keys"
    text = redact(str(value).lower() if isinstance(value, bool) else str(value))
    return f"`{text if len(text) <= 60 else text[:59] + '…'}`"
