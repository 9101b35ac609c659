"""The content family, first part: text that records work instead of what was learned."""

from collections.abc import Iterator
from functools import partial

from memlint.classify.changelog import Kind, Verdict, judge
from memlint.classify.metrics import Clause, find_metrics, is_only_metrics
from memlint.classify.stamps import is_receipt, is_stamped
from memlint.document import blocks
from memlint.document.blocks import Block, without_directives
from memlint.document.edits import Edit
from memlint.document.frontmatter import Frontmatter
from memlint.repairs.fix import Fix, Piece
from memlint.rules.model import ERROR, WARNING, Problem, Tier, excerpt, note_rule
from memlint.store.note import Note
from memlint.store.profiles import Role

_RECEIPTS_ALLOWED = 10
_KEEP_THE_LESSON = "Keep only the lesson: the cause, rule or gotcha. Git already has the history."


@note_rule("content", ERROR, Tier.COMPACT)
def changelog_dump(note: Note) -> Iterator[Problem]:
    """An entry only records work done.

    Git has that already, and such entries bury the ones that the agent needs. An entry that also holds a cause,
    rule, constraint or open problem is never a dump, however it starts. The finding names the cues that decided it.
    Logs by design, such as `progress.md`, are exempt. `compact` moves the entry to the archive.

    ## Flagged
    ```markdown repos/app.md
    - [2026-03-04, PR#12] Added the export button and updated the README. Merged to main.
    - Bind mounts hide the image's files.
    ```

    ## Fixed
    ```markdown repos/app.md
    - Bind mounts hide the image's files.

    Receipts: PR#12
    ```
    """
    for entry, verdict in changelog_entries(note).items():
        if verdict.kind is Kind.DUMP and _is_removable(note, entry):
            fix = Fix.archiving([entry], certain=is_stamped(entry.text))
            yield Problem(
                entry.start, entry.end, f"the entry only records work done{_cues(verdict)}", _KEEP_THE_LESSON, fix
            )


@note_rule("content", WARNING, Tier.AGGRESSIVE)
def likely_changelog(note: Note) -> Iterator[Problem]:
    """An entry probably only records work done.

    As `changelog-dump`, but less certain, so only `compact --aggressive` archives it. An entry that holds code, or
    an index line that leads to a note, is at most this warning and is never removed.
    """
    for entry, verdict in changelog_entries(note).items():
        removable = _is_removable(note, entry)
        if verdict.kind is Kind.LIKELY or not removable:
            message = f"the entry seems only to record work done{_cues(verdict)}"
            yield Problem(
                entry.start, entry.end, message, _KEEP_THE_LESSON, Fix.archiving([entry]) if removable else None
            )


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
    for entry, context in _contexts(note).items():
        if clauses := find_metrics(entry.text, context):
            verdict = changelog_entries(note).get(entry)
            is_dump = verdict is not None and verdict.kind is Kind.DUMP and _is_removable(note, entry)
            fix = _without_metrics(note, entry, clauses, is_dump)
            for start, end, cut in clauses:
                problem = _metrics_problem(note, entry.start + start, entry.start + end)
                yield problem._replace(fix=fix) if cut or is_dump or (fix and fix.drop) else problem
    yield from _metrics_in_tables(note)
    if note.document.frontmatter and not note.is_log:
        yield from _metrics_in_fields(note, note.document.frontmatter)


@note_rule("content", WARNING, Tier.COMPACT)
def repeated_receipt(note: Note) -> Iterator[Problem]:
    """A note holds more than ten "nothing durable" receipts.

    A receipt proves that a PR was distilled, so one is never a finding. `compact` folds them into one line,
    `Receipts: PR#12 PR#15 …`, which keeps every number.
    """
    entries = note.document.entries
    if note.document.text.count("#") > _RECEIPTS_ALLOWED:
        receipts = [entry for entry in entries if "#" in entry.text and is_receipt(entry.text) and not entry.introduces]
        if len(receipts) > _RECEIPTS_ALLOWED:
            first = receipts[_RECEIPTS_ALLOWED]
            message = f"{len(receipts):,} receipts say only that a PR left nothing durable"
            fix = Fix.archiving(receipts, certain=True)
            yield Problem(first.start, first.end, message, "Fold them into one line of PR numbers.", fix, key="")


def changelog_entries(note: Note) -> dict[Block, Verdict]:
    """The entries that are, or may be, changelog. One that introduces something stands or falls with that."""
    if "changelog" not in note.memo:
        found = note.memo["changelog"] = {}
        known = note.lasting_memo.setdefault("verdicts", {})
        for entry, context in _contexts(note).items():
            if not _leads(entry):
                key = without_directives(entry.text), context
                verdict = known[key] = known.get(key) or judge(*key)
                if verdict.kind is not Kind.KEEP:
                    found[entry] = verdict
    entries: dict[Block, Verdict] = note.memo["changelog"]
    return entries


def _contexts(note: Note) -> dict[Block, tuple[str, ...]]:
    """Each entry outside the logs, with the headings and lead-in line above it."""
    if "contexts" not in note.memo:
        found = note.memo["contexts"] = {}
        above, context = None, tuple[str, ...]()
        for entry in note.document.entries:
            if not (note.logs and note.in_log(entry)):
                if above != (entry.heading, entry.lead_in):
                    above = entry.heading, entry.lead_in
                    lines = (*entry.section, entry.lead_in.last_line) if entry.lead_in else entry.section
                    context = tuple(line[-300:] for line in lines)
                found[entry] = context
    contexts: dict[Block, tuple[str, ...]] = note.memo["contexts"]
    return contexts


def _is_removable(note: Note, entry: Block) -> bool:
    lists_a_note = note.role in (Role.INDEX, Role.COLD_INDEX) and (".md" in entry.text or "[[" in entry.text)
    return not (entry.has_code or lists_a_note or _leads(entry))


def _leads(entry: Block) -> bool:
    """A stamp makes an entry of its own, even if a list happens to follow it."""
    return entry.introduces and (not is_stamped(entry.text) or entry.text.rstrip("*_ ").endswith((":", "：")))


def _cues(verdict: Verdict) -> str:
    return f" (cues: {', '.join(verdict.cues)})" if verdict.cues else ""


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
    if not (cuts and is_dump) and _is_removable(note, entry) and is_only_metrics(entry.text):
        return Fix.archiving([entry], certain=is_stamped(entry.text))
    if cuts:
        return Fix(tuple(Edit(entry.start + a, entry.start + b) for a, b in cuts), pieces=(Piece.of(entry),))
    return Fix() if is_dump else None  # The dump's own fix takes the figures with it.
