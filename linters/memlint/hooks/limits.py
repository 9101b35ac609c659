"""Tell which notes are over their size limit, and how far they should come down."""

from collections.abc import Iterable

from memlint.engine.linter import Linter
from memlint.rules.rule import MEMORY
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

_SHARE_OF_LIMIT = 0.75  # leaves room for the next saves


def target_for_limit(snapshot: Snapshot, note: Note, linter: Linter) -> int | None:
    """In bytes; None unless the note is over its own or its host's limit."""
    size, limit = len(note.document.data), note.settings.max_file_size
    if note.size_limit:
        used, allowed = snapshot.characters(note, note.size_limit)
        limit = min(limit, size * allowed // max(used, 1))
    if size > limit and note.role in MEMORY - {Role.COLD_INDEX} and linter.runs("file-size", note):
        return int(limit * _SHARE_OF_LIMIT)
    return None


def oversize_notes(snapshot: Snapshot, names: Iterable[str], linter: Linter) -> dict[str, int]:
    """The target of each of these notes that is over its limit."""
    targets = {}
    for name in sorted(names):
        is_large = len(snapshot.data(name) or b"") > snapshot.store.settings.max_file_size
        note = snapshot.note(name) if is_large or snapshot.store.profile.size_limits else None
        if note and (target := target_for_limit(snapshot, note, linter)):
            targets[name] = target
    return targets
