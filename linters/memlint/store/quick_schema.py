"""Accept plainly valid data without importing jsonschema, which costs more than a whole run on one file.

jsonschema stays the authority: any keyword that is not known here, and any doubt, goes to it.
A property test holds that this never accepts what it rejects.
"""

import re
from collections.abc import Callable
from typing import Any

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


def surely_valid(schema: Any, value: Any) -> bool:
    if isinstance(schema, bool):
        return schema
    for keyword, argument in schema.items():
        if keyword not in _ANNOTATIONS:
            applies_to, holds = _KEYWORDS.get(keyword, (object, None))
            if isinstance(value, applies_to) and not (holds and holds(argument, value, schema)):
                return False
    return True


def is_iso_date(text: str) -> bool:
    if len(text) != 10 or text[4] != "-" or text[7] != "-" or not (text[:4] + text[5:7] + text[8:]).isdecimal():
        return False
    year, month, day = int(text[:4]), int(text[5:7]), int(text[8:])
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    days = (31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
    return text.isascii() and year > 0 and 1 <= month <= 12 and 1 <= day <= days[month - 1]


def _has_type(names: str | list[str], value: Any, _: Any) -> bool:
    return any(type(value) in _TYPES.get(name, ()) for name in ([names] if isinstance(names, str) else names))


def _others_valid(extra: Any, value: dict[str, Any], schema: Any) -> bool:
    return all(surely_valid(extra, item) for key, item in value.items() if key not in schema.get("properties", ()))


# Per keyword, the kind of value that it constrains, and a test of (argument, value, schema).
_KEYWORDS: dict[str, tuple[Any, Callable[[Any, Any, Any], bool] | None]] = {
    "type": (object, _has_type),
    "enum": (object, lambda options, value, _: isinstance(value, str) and value in options),
    "anyOf": (object, lambda options, value, _: any(surely_valid(option, value) for option in options)),
    "format": (str, lambda name, value, _: name == "date" and is_iso_date(value)),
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
