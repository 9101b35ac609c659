"""Figures from one run."""

from collections.abc import Iterator
from functools import partial

from memlint.classify.changelog import EntryKind
from memlint.classify.figures import tags_of, tells_of_failure
from memlint.classify.metrics import Clause, find_metrics, is_only_metrics, leans_on_previous
from memlint.document.blocks import Entry, Kind
from memlint.document.frontmatter import Frontmatter
from memlint.document.source import Edit
from memlint.fixes.fix import Fix, Piece
from memlint.rules.content.changelog import changelog_entries, is_removable
from memlint.rules.rule import ERROR, WARNING, Problem, Tier, excerpt, note_rule
from memlint.store.note import Note

_LONGEST_RUN = 16  # words and signs


@note_rule("content", ERROR, Tier.COMPACT)
def pr_metrics(note: Note) -> Iterator[Problem]:
    """A clause gives figures from one run: test counts, coverage or diff size.

    They are wrong after the next commit. Tables, `summary` and `description` are checked too. Targets, failures,
    lengths and evidence for a lesson are allowed, and a figure that is part of a statement is doubtful. The fix cuts a
    tally that is its own sentence, bracket or last item, and archives the original. Any other is a warning, unless the
    entry has a stamp such as `[DATE, PR#N]`.

    ## Flagged
    ```markdown
    - The worker must flush before exit. 245 tests passed.
    ```

    ## Fixed
    ```markdown
    - The worker must flush before exit.
    ```
    """
    entries = note.entries_outside_logs
    for at, entry in enumerate(entries):
        clauses = find_metrics(entry)
        if clauses and not _is_beside_a_failure(entry, entries[max(0, at - 1) : at + 2]):
            yield from _metrics_in_entry(note, entry, clauses)
    yield from _metrics_in_tables(note)
    if note.document.frontmatter and not note.is_log:
        yield from _metrics_in_fields(note, note.document.frontmatter)


def _is_beside_a_failure(entry: Entry, around: list[Entry]) -> bool:
    """In a list of runs, the one that passed is evidence about the one that failed."""
    if len(entry.prose) > _LONGEST_RUN or entry.stamp or entry.kind is not Kind.ITEM:
        return False
    others = [other for other in around if other is not entry and other.context == entry.context]
    return any(len(other.prose) <= _LONGEST_RUN and tells_of_failure(tags_of(other.body)) for other in others)


def _metrics_problem(note: Note, start: int, end: int, is_sure: bool) -> Problem:
    """Only a warning, until it is given a fix."""
    message = f"`{excerpt(note.document, start, end)}` is a figure from one run"
    return Problem(start, end, message, "Drop it: CI has the current figure.", severity=WARNING, doubtful=not is_sure)


def _metrics_in_entry(note: Note, entry: Entry, clauses: list[Clause]) -> Iterator[Problem]:
    verdict = changelog_entries(note).get(entry)
    is_dump = verdict is not None and verdict.kind is EntryKind.DUMP and is_removable(note, entry)
    stamped = entry.stamp is not None
    edits = tuple(Edit(entry.start + cut[0], entry.start + cut[1]) for _, _, cut, _ in clauses if cut)
    fix = Fix(edits, pieces=(Piece.of(entry),)) if edits else Fix()  # Empty: a dump's own fix takes its figures.
    is_sure = all(clause.is_sure for clause in clauses)
    if is_sure and not (edits and is_dump) and is_only_metrics(entry.text) and _can_go_whole(note, entry):
        fix = Fix.archiving([entry], certain=stamped)
    for start, end, cut, is_sure in clauses:
        problem = _metrics_problem(note, entry.start + start, entry.start + end, is_sure)
        is_cut = cut or fix.drop
        yield problem._replace(fix=fix if is_cut or is_dump else None, severity=None if is_cut or stamped else WARNING)


def _can_go_whole(note: Note, entry: Entry) -> bool:
    """A step of a numbered list stays, and so does a line that the next one refers to."""
    following = note.document.text[entry.end : entry.end + 100]
    return is_removable(note, entry) and not entry.is_numbered and not leans_on_previous(following)


def _metrics_in_tables(note: Note) -> Iterator[Problem]:
    for table in note.document.blocks:
        if table.kind is not Kind.TABLE or note.in_log(table):
            continue
        offset, section = table.start, table.section
        for row in table.text.split("\n"):
            for start, end, _, is_sure in find_metrics(Entry.from_text(row, section)):
                yield _metrics_problem(note, offset + start, offset + end, is_sure)
            offset += len(row) + 1


def _metrics_in_fields(note: Note, frontmatter: Frontmatter) -> Iterator[Problem]:
    for key in ("summary", "description"):
        value, place = frontmatter.text(key), frontmatter.places.get((key,))
        if not (value and place):
            continue
        position = place.start
        for start, end, cut, is_sure in find_metrics(Entry.from_text(value)):
            from memlint.fixes.frontmatter import field_without_metrics

            # Quotes and folding can make the value differ from the text that spells it.
            found = note.document.text.find(value[start:end], position, place.end)
            span = (found, found + end - start) if found >= 0 else (place.start, place.end)
            position = span[1] if found >= 0 else position
            problem = _metrics_problem(note, *span, is_sure)
            fix = partial(field_without_metrics, note, frontmatter, key)
            yield problem._replace(fix=fix, severity=None) if cut else problem
