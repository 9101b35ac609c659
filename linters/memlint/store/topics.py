"""What a note says about its own standing: its type, and whether it is pinned."""

import posixpath
import re

from memlint.store.note import Note

PERSONAL_TYPES = ("user", "feedback")
PASSING_TYPES = ("project", "reference")


def field(note: Note, key: str) -> str:
    """A scalar of the frontmatter, flat or under `metadata`, even if the block is not valid YAML."""
    frontmatter = note.document.frontmatter
    if frontmatter and frontmatter.fault:
        found = re.search(rf"(?m)^[ \t]*+{key}:(.*)", note.document.text[: frontmatter.end])
        return found[1].strip().strip("\"'") if found else ""
    return (frontmatter and (frontmatter.text(key) or frontmatter.text("metadata", key))) or ""


def type_of(note: Note) -> str:
    """From the frontmatter, else from a name such as `project_shop.md`; empty if neither tells."""
    prefix = re.split("[_-]", posixpath.basename(note.name).lower())[0]
    return field(note, "type").lower() or (prefix if prefix in (*PERSONAL_TYPES, *PASSING_TYPES) else "")


def is_pinned(note: Note) -> bool:
    return field(note, "pinned").lower() not in ("", "false", "no", "off", "0", "null", "~")
