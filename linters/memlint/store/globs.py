"""Globs over `/`-separated names: `*`, `?`, `[a-z]`, and `**` for any number of folders. Case is ignored.

No regular expression is built from a whole glob, so one from a stranger's config cannot hang a run.
"""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache


def matches(glob: str, name: str) -> bool:
    """Whether `glob` matches the whole of `name`."""
    parts = name.lower().split("/")
    segments = _segments(glob)
    if segments[-1] != "**" and not _fits(segments[-1], parts[-1]):
        return False
    reached = {0}
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {index + 1 for index in reached if index < len(parts) and _fits(segment, parts[index])}
            if not reached:
                return False
    return len(parts) in reached


def matches_any(globs: Iterable[str], name: str) -> bool:
    return any(matches(glob, name) for glob in globs)


def matches_as_in_config(glob: str, name: str) -> bool:
    """As in .gitignore: a glob with no `/` matches at any depth, and a folder's glob matches all inside it."""
    glob = glob.replace("\\", "/").rstrip("/")
    glob = glob.removeprefix("./").lstrip("/") if "/" in glob else f"**/{glob}"
    return matches(f"{glob}/**", name)


@cache
def _segments(glob: str) -> list[str]:
    return glob.lower().split("/")


def _fits(segment: str, part: str) -> bool:
    """Most segments need no pattern, and compiling one costs more than a whole small run of matching."""
    if "?" in segment or "[" in segment:
        return part.startswith(segment.partition("?")[0].partition("[")[0].partition("*")[0]) and fnmatchcase(
            part, segment
        )
    head, star, tail = segment.partition("*")
    if "*" in tail:
        return part.startswith(head) and fnmatchcase(part, segment)
    return part.startswith(head) and part[len(head) :].endswith(tail) if star else part == segment
