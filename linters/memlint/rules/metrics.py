"""The content family: figures from one run."""

from collections.abc import Iterator
from functools import partial

from memlint.classify.changelog import Kind
from memlint.classify.metrics import Clause, find_metrics, is_only_metrics
from memlint.classify.stamps import is_stamped
from memlint.document import blocks
from memlint.document.blocks import Block
from memlint.document.edits import Edit
from memlint.document.frontmatter import Frontmatter
from memlint.repairs.fix import Fix, Piece
from memlint.rules.model import ERROR, Problem, Tier, excerpt, note_rule
from memlint.rules.verdicts import changelog_entries, contexts_of, is_removable
from memlint.store.note import Note


@note_rule("content", ERROR, Tier.COMPACT)
def pr_metrics(note: Note) -> Iterator[Problem]:
    """A clause gives figures from one run: test counts, coverage or diff size.

    They are wrong after the next commit. A target or threshold is no finding. Entries, table rows, `summary` and
    `description` are searched. `compact` cuts the clause where the rest still reads whole, and archives the original.

    ## Flagged
    ```markdown
    - The worker must flush before exit, or the last batch is lost. 245 tests passed.
    ```

    ## Fixed
    ```markdown
    - The worker must flush before exit, or the last batch is lost.
    ```
    """
    for entry, context in contexts_of(note).items():
        if clauses := find_metrics(entry.text, context):
            verdict = changelog_entries(note).get(entry)
            is_dump = verdict is not None and verdict.kind is Kind.DUMP and is_removable(note, entry)
            fix = _without_metrics(note, entry, clauses, is_dump)
            for start, end, cut in clauses:
                problem = _metrics_problem(note, entry.start + start, entry.start + end)
                yield problem._replace(fix=fix) if cut or is_dump or (fix and fix.drop) else problem
    yield from _metrics_in_tables(note)
    if note.document.frontmatter and not note.is_log:
        yield from _metrics_in_fields(note, note.document.frontmatter)


def _metrics_problem(note: Note, start: int, end: int) -> Problem:
    message = f"`{excerpt(note.document, start, end)}` is a figure from one run"
    return Problem(start, end, message, "Drop it: CI has the current figure.")


def _metrics_in_tables(note: Note) -> Iterator[Problem]:
    for block in note.document.blocks if "|" in note.document.text else ():
        if block.kind is blocks.Kind.TABLE and not note.in_log(block):
            offset, section = block.start, block.section
            for row in block.text.split("\n"):
                yield from (_metrics_problem(note, offset + a, offset + b) for a, b, _ in find_metrics(row, section))
                offset += len(row) + 1


def _metrics_in_fields(note: Note, frontmatter: Frontmatter) -> Iterator[Problem]:
    for key in ("summary", "description"):
        value, place = frontmatter.text(key), frontmatter.places.get((key,))
        if not (value and place):
            continue
        position = place.start
        for start, end, cut in find_metrics(value):
            from memlint.repairs.shortening import field_without_metrics

            # Quotes and folding can make the value differ from the text that spells it.
            found = note.document.text.find(value[start:end], position, place.end)
            span = (found, found + end - start) if found >= 0 else (place.start, place.end)
            position = span[1] if found >= 0 else position
            fix = partial(field_without_metrics, note, frontmatter, key) if cut else None
            yield _metrics_problem(note, *span)._replace(fix=fix)


def _without_metrics(note: Note, entry: Block, clauses: list[Clause], is_dump: bool) -> Fix | None:
    cuts = [clause.cut for clause in clauses if clause.cut and "](" not in entry.text[slice(*clause.cut)]]
    if not (cuts and is_dump) and is_removable(note, entry) and is_only_metrics(entry.text):
        return Fix.archiving([entry], certain=is_stamped(entry.text))
    if cuts:
        return Fix(tuple(Edit(entry.start + a, entry.start + b) for a, b in cuts), pieces=(Piece.of(entry),))
    return Fix() if is_dump else None  # The dump's own fix takes the figures with it.
