"""A first look at a path that costs no import. It may say yes to any file, but never no to memory.

`store/locator.py` has the last word. The tests hold the two together, so a new profile cannot be missed here.
"""

import os

_SUFFIXES = (".md", ".markdown", ".json")
_MARKED_NAMES = (".omc", "notepads", "memories", ".claude-memory-compiler")
_CATEGORIES = ("repos", "technical", "preferences", "people", "workflows", "snippets", "notes")
_SIGNS = ("MEMORY.md", "USER.md", "SOUL.md", "memory_summary.md", "memlint.toml", ".memlint.toml", "wiki/projects")
_ENTRIES_TRIED = 300


def may_be_memory(path: str) -> bool:
    """`path` is absolute."""
    if not path.lower().endswith(_SUFFIXES):
        return False
    folder = os.path.dirname(path)
    while not _may_be_root(folder):
        parent, name = os.path.split(folder)
        # No store reaches into a hidden folder or another repository.
        if parent == folder or name.startswith(".") or os.path.exists(f"{folder}/.git"):
            return False
        folder = parent
    return True


def _may_be_root(folder: str) -> bool:
    parent, name = os.path.split(folder.lower())
    if name in _MARKED_NAMES or ("memory" in name and name.endswith("bank")):
        return True
    if (name == "memory" or "agent-memory" in parent) and ".claude" in parent:
        return True
    if (name == "memory" and ".gemini" in parent) or parent.endswith(".openclaw"):
        return True
    return (
        any(os.path.exists(f"{folder}/{sign}") for sign in _SIGNS)
        or any(_may_hold_notes(f"{folder}/{category}") for category in _CATEGORIES)
        or b"memlint" in _start_of(f"{folder}/pyproject.toml", -1)
    )


def _may_hold_notes(top: str) -> bool:
    """Many a project has a `notes/` or `workflows/` folder, but without frontmatter or a `repos/HOST/` in it."""
    pending, tried = [top], 0
    while pending:
        try:
            with os.scandir(folder := pending.pop()) as listing:
                entries = list(listing)
        except OSError:
            continue
        if folder.endswith("/repos") and any("." in entry.name and entry.is_dir() for entry in entries):
            return True
        for entry in () if any(entry.name == ".git" for entry in entries) else entries:
            tried += 1
            if tried > _ENTRIES_TRIED or (entry.name.lower().endswith(".md") and _has_fields(entry.path)):
                return True
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
    return False


def _has_fields(path: str) -> bool:
    start = _start_of(path, 16384).lower()
    return b"---" in start and (b"importance" in start or b"summary" in start)


def _start_of(path: str, size: int) -> bytes:
    """Without zero bytes, so that ASCII words show in any Unicode encoding."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(size).replace(b"\0", b"")
    except OSError:
        pass
    return b""
