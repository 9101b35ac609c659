"""The fixes that carry out verdicts in one note."""

from collections.abc import Iterable

from memlint.commands.review.subjects import Subjects
from memlint.commands.review.verdicts import ARCHIVE, KEEP, REPLACE, Verdict
from memlint.document.source import Edit
from memlint.fixes.fix import Fix, Piece
from memlint.store.note import Note

RULE = "review"  # what the archive gives as the rule


def fixes_for(subjects: Subjects, note: Note, verdicts: Iterable[Verdict], kept: Iterable[str]) -> dict[str, Fix]:
    """By id. A lead-in that is `kept`, or that a verdict keeps, stays even if all that it introduces goes."""
    verdicts = list(verdicts)
    staying = [*kept, *(verdict.id for verdict in verdicts if verdict.action in (KEEP, REPLACE))]
    staying += [key for key, subject in subjects.by_note[note].items() if not subject.is_open]
    spares = frozenset(subjects[key].block.start for key in staying)
    fixes = {}
    for verdict in verdicts:
        first, *others = blocks = [subjects[key].block for key in verdict.ids]
        pieces = tuple(Piece.of(block)._replace(reason=verdict.reason) for block in blocks)
        if verdict.action == ARCHIVE:
            fixes[verdict.id] = Fix(drop=(first,), pieces=pieces, spares=spares)
        elif verdict.action == REPLACE:
            edit = Edit(first.start, first.end, verdict.text)
            fixes[verdict.id] = Fix(edits=(edit,), drop=tuple(others), pieces=pieces, spares=spares)
    return fixes
