"""Serve the commonest command lines without click, whose import is a quarter of a one-file run.

Anything else, every mistake included, goes to click. A test holds that the two read a line alike.
"""

import os
from typing import Any

# Each command's module in this package. Its function there is `NAME_command`.
COMMANDS = {
    "check": "check",
    "compact": "check",
    "add": "add",
    "archive": "memory",
    "review": "review",
    "undo": "check",
    "recall": "memory",
    "baseline": "check",
    "mirror": "mirror",
    "stats": "memory",
    "context": "memory",
    "setup": "setup",
    "doctor": "setup",
    "hook": "hook",
    "rule": "check",
}

FORMATS = ("text", "json", "github", "sarif")
_FLAGS = ("--no-cache", "--stores-only", "--pre-commit", "--quiet", "--strict")
_OFF: tuple[str, ...] = ("fix", "preview", "show_all", "no_baseline", "declare_mirror", "global_stores")
_OFF += tuple(flag[2:].replace("-", "_") for flag in _FLAGS)
_UNSET = ("select", "ignore", "profile", "config", "today", "since")


def plain_check(arguments: list[str]) -> dict[str, Any] | None:
    """The values that click would pass to `check`, or None if it takes click to tell."""
    if arguments[:1] and arguments[0] in COMMANDS and arguments[0] != "check":
        return None
    values: dict[str, Any] = {**dict.fromkeys(_OFF, False), **dict.fromkeys(_UNSET), "output": "text"}
    paths = []
    words = iter(arguments[1:] if arguments[:1] == ["check"] else arguments)
    for word in words:
        is_option, exists = word.startswith("-"), os.path.lexists(word)
        is_missing_file, is_file_like_option = not (is_option or exists), is_option and exists
        if is_missing_file or is_file_like_option:
            return None
        if word in _FLAGS:
            values[word[2:].replace("-", "_")] = True
        elif word == "--format" and (output := next(words, "")) in FORMATS:
            values["output"] = output
        elif word == "--select" and not values["select"] and (name := next(words, "")).isalpha():
            values["select"] = (name,)
        elif word == "--since" and not (ref := next(words, "-")).startswith("-"):
            values["since"] = ref
        elif is_option:
            return None
        else:
            paths.append(word)
    return {**values, "paths": tuple(paths)}
