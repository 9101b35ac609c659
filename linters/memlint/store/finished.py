"""Notes that call themselves done or superseded."""

import re
from typing import NamedTuple

from memlint.classify.status import finished_word, may_say_finished
from memlint.store.note import PERSONAL_TYPES, Note, field, is_pinned, once_per_note, type_of
from memlint.store.profiles import Role

_KEYS = ("description", "title", "summary", "name", "status")
_HEAD_BYTES = 3000


class Finished(NamedTuple):
    """Where a note says so, and by which word."""

    start: int
    end: int
    place: str
    word: str


def may_be_finished(data: bytes) -> bool:
    """A quick look at the frontmatter and the title, which spares parsing most notes."""
    head = data[:_HEAD_BYTES]
    if b"\0" in head:  # UTF-16
        return True
    title = re.search(rb"(?m)^(?:\xef\xbb\xbf)?# .*|^=+\r?$", head)
    end = title.end() if title else head.find(b"\n---", 4)
    return may_say_finished(head[: max(end, 0)].decode("utf-8", "ignore"))


@once_per_note
def finished(note: Note) -> Finished | None:
    if note.role not in (Role.NOTE, Role.PAGE) or not may_be_finished(note.document.data):
        return None
    if note.is_log or note.is_read_only or is_pinned(note):
        return None
    document = note.document
    # A preference is never done, though it may be replaced.
    replaced_only = type_of(note) in PERSONAL_TYPES
    for key in _KEYS:
        if word := finished_word(field(note, key), replaced_only):
            line = re.search(rf"(?m)^[ \t]*{key}:.*", document.text[: document.body_start])
            return Finished(*(line.span() if line else (0, 0)), key, word)
    if (title := document.title) and (word := finished_word(title.title, replaced_only)):
        return Finished(title.start, title.end, "title", word)
    return None


def is_retired(note: Note) -> bool:
    """Whether it is finished, and no comment or config excuses it."""
    if finished(note) is None:
        return False
    names = [*note.settings.ignore, *note.ignored]
    for mark in note.directives:
        names += mark.names or ["all"]
    return {"finished-note", "stale", "all"}.isdisjoint(names)
