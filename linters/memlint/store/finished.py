"""Notes that call themselves done or superseded."""

import re
from typing import NamedTuple

from memlint.classify.status import finished_word
from memlint.store.note import PERSONAL_TYPES, Note, field, is_pinned, once_per_note, type_of
from memlint.store.profiles import Role
from memlint.store.suppressions import RuleName, Suppressions
from memlint.text.language import with_words

FINISHED_NOTE = RuleName("finished-note", "stale")
_KEYS = ("description", "title", "summary", "name", "status")


class Finished(NamedTuple):
    """Where a note says so, and by which word."""

    start: int
    end: int
    place: str
    word: str


@once_per_note
def finished(note: Note) -> Finished | None:
    if note.role not in (Role.NOTE, Role.PAGE) or note.is_log or note.is_read_only or is_pinned(note):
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
    """Whether it is finished, and `finished-note` is not silenced there."""
    said = finished(note)
    return said is not None and not Suppressions.of(note).silences(FINISHED_NOTE, (said.start, said.start))


def is_tombstone(note: Note) -> bool:
    """Whether its description or first words say only that it is void, or where its text went."""
    first = next((block.text for block in note.document.blocks if not block.level), "")
    openings = [field(note, "description"), first]
    pattern = with_words(r"\W*+{index: tombstone}")
    return not is_pinned(note) and any(re.match(pattern, text[:300].lower()) for text in openings)
