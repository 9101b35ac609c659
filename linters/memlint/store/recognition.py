"""Tell whether a folder is the root of a store, from the profiles' markers and evidence."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from memlint.store.globs import first_match, matches, matches_any
from memlint.store.profiles import PROFILES, PROJECT_DOCS, Evidence, Profile

# Folders that no one keeps memory in, whether or not git ignores them.
NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".memlint", ".rag", "node_modules", "__pycache__", ".venv", "site-packages", ".tox"}
)
_CODE_MARKERS = (
    "pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "Gemfile",
    "build.gradle.kts", "composer.json", "CMakeLists.txt", "Makefile", "requirements.txt", "src", "lib",
)  # fmt: skip
_NOTES_TRIED = 200
_MARKED = [(f"**/{marker}", profile) for profile in PROFILES.values() for marker in profile.markers]
_MARKER_GLOBS = tuple(glob for glob, _ in _MARKED)


def marked_profile(folder: str) -> Profile | None:
    """The profile whose stores have a path that ends as this one does."""
    name = folder.replace(os.sep, "/")
    index = first_match(_MARKER_GLOBS, name)
    return None if index is None else _MARKED[index][1]


def may_lead_to_store(folder: str) -> bool:
    """Whether the path ends with the first folders of a marker, as `.claude/projects` does."""
    name = folder.replace(os.sep, "/")
    markers = (marker.split("/") for profile in PROFILES.values() for marker in profile.markers)
    return any(matches("/".join(["**", *parts[:n]]), name) for parts in markers for n in range(1, len(parts)))


def evident_profile(folder: str) -> Profile | None:
    """The profile that the folder's content gives away."""
    return next((p for p in PROFILES.values() if p.evidence and _shows(p.evidence, folder)), None)


def is_shared_folder(folder: str) -> bool:
    """A code project or the home folder, where most Markdown is not memory."""
    if folder == os.path.realpath(os.path.expanduser("~")):
        return True
    return any(os.path.exists(os.path.join(folder, marker)) for marker in _CODE_MARKERS)


def holds_note(path: str, evidence: Evidence) -> bool:
    """Whether this file, or one of the first in this folder, has the fields of the profile's notes."""
    notes = _markdown_under(path) if os.path.isdir(path) else iter([path])
    return any(any(fields <= keys for fields in evidence.fields) for keys in map(_keys, islice(notes, _NOTES_TRIED)))


def _shows(evidence: Evidence, folder: str) -> bool:
    paths = (os.path.join(folder, name) for name in evidence.folders)
    if any(os.path.isdir(path) and not os.path.islink(path) and holds_note(path, evidence) for path in paths):
        return True
    if evidence.layout and _has_path(folder, evidence.layout.split("/")):
        return True
    if not evidence.index_file or not os.path.isfile(index := os.path.join(folder, evidence.index_file)):
        return False
    beside = [
        e for e in children(folder) if e.name.lower().endswith(".md") and e.name.lower() != evidence.index_file.lower()
    ]
    topics = [entry for entry in beside if not matches_any(PROJECT_DOCS, entry.name)][:_NOTES_TRIED]
    if any(holds_note(topic.path, evidence) for topic in topics):
        return True
    listed = _head(index, 65536)
    return not is_shared_folder(folder) and any(topic.name in listed for topic in topics)


def children(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _has_path(folder: str, segments: list[str]) -> bool:
    first, *rest = segments
    if "*" not in first:
        return os.path.isdir(path := os.path.join(folder, first)) and _has_path(path, rest)
    fitting = (entry for entry in children(folder) if matches(first, entry.name))
    if not rest:
        return any(not matches_any(PROJECT_DOCS, entry.name) for entry in fitting)
    return any(entry.is_dir(follow_symlinks=False) and _has_path(entry.path, rest) for entry in fitting)


def _markdown_under(folder: str, depth: int = 4) -> Iterator[str]:
    """Stops at checkouts, of which a `repos/` folder may be full."""
    entries = children(folder)
    if not any(entry.name == ".git" for entry in entries):
        yield from (entry.path for entry in entries if entry.name.lower().endswith(".md"))
        for entry in entries:
            if (
                depth
                and entry.name[0] != "."
                and entry.name not in NEVER_ENTERED
                and entry.is_dir(follow_symlinks=False)
            ):
                yield from _markdown_under(entry.path, depth - 1)


def _head(path: str, size: int) -> str:
    """The start of a regular file, good enough for ASCII words in any encoding."""
    try:
        if os.path.islink(path) or not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return file.read(size).replace(b"\0", b"").decode("utf-8", "ignore").replace("\r", "\n")
    except OSError:
        return ""


def _keys(path: str) -> set[str]:
    head = _head(path, 16384)
    block = head.partition("---")[2].partition("\n---")[0] if "---" in head[:500] else ""
    return {re.split("[:：]", line, maxsplit=1)[0].strip(" \t\"'").lower() for line in block.split("\n")}
