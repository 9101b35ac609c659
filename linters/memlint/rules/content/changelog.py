"""Entries that record work instead of what was learned."""

from collections.abc import Iterator

from memlint.classify.changelog import EntryKind, Score, Verdict, is_lead_in, judge_entries, score_entries
from memlint.classify.evidence import cues
from memlint.classify.lists import units
from memlint.classify.model import shipped
from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Block, Entry
from memlint.fixes.fix import Fix
from memlint.rules.rule import ERROR, WARNING, Problem, Tier, note_rule
from memlint.store.note import Note, once_per_note
from memlint.store.profiles import Role
from memlint.store.suppressions import Suppressions

_RECEIPTS_ALLOWED = 10
_LONGEST_RECEIPT = 220
_KEEP_THE_LESSON = "Keep only the lesson: the cause, rule or gotcha. Git already has the history."


@note_rule("content", ERROR, Tier.COMPACT, twin="likely-changelog")
def changelog_dump(note: Note) -> Iterator[Problem]:
    """An entry only records work done.

    Git already has that history, and it buries what the agent needs. A fitted model decides, and spares an entry that
    gives a cause, a rule, a workaround or an open problem. Unless it has a stamp, the entry itself must say that work
    was finished. A list of parallel items is one finding, and goes whole or stays whole. Logs are exempt. The fix moves
    the entry to the archive; an `opencode` note keeps its PR number.

    ## Flagged
    ```markdown repos/app.md
    - [2026-03-04, PR#12] Added the export button and updated the README.
    ```

    ## Fixed
    ```markdown repos/app.md
    Receipts: PR#12
    ```
    """
    return _problems(note, EntryKind.DUMP, "the entry only records work done")


@note_rule("content", WARNING, Tier.AGGRESSIVE, doubtful=True, twin="changelog-dump")
def likely_changelog(note: Note) -> Iterator[Problem]:
    """An entry probably only records work done.

    This is `changelog-dump` with less certainty, so the finding is doubtful. The fix never removes code, an index line
    that leads to a note, a line that the next one refers to, or part of a list.

    ## Flagged
    ```markdown
    - Added the export button to the cart page.
    ```
    """
    return _problems(note, EntryKind.LIKELY, "the entry seems only to record work done")


@note_rule("content", WARNING, Tier.COMPACT)
def repeated_receipt(note: Note) -> Iterator[Problem]:
    """A note holds more than ten "nothing durable" receipts.

    A receipt shows that a PR was read for lessons. The fix folds them into one line, such as `Receipts: PR#12 PR#15`.

    ## Flagged
    ```markdown repos/app.md
    - [2026-03-04, PR#12] Nothing durable.
    … 10 more such lines
    ```

    ## Fixed
    ```markdown repos/app.md
    Receipts: PR#12
    ```
    """
    short = [entry for entry in note.document.entries if len(entry.text) < _LONGEST_RECEIPT and "#" in entry.text]
    if len(short) <= _RECEIPTS_ALLOWED or note.is_log:
        return
    receipts = [entry for entry in short if is_receipt(entry) and not entry.introduces]
    if len(receipts) > _RECEIPTS_ALLOWED:
        first = receipts[_RECEIPTS_ALLOWED]
        message = f"{len(receipts):,} receipts say only that a PR left nothing durable"
        fix = Fix.archiving(receipts, certain=True)
        yield Problem(first.start, first.end, message, "Fold them into one line of PR numbers.", fix, key="")


def _problems(note: Note, kind: EntryKind, message: str) -> Iterator[Problem]:
    verdicts = changelog_entries(note)
    fix = None
    for entry, verdict in verdicts.items():
        if verdict.kind is kind:
            if not verdict.removes:
                fix = None
            elif entry is verdict.removes[0]:  # The items of a list share one fix.
                fix = Fix.archiving(verdict.removes, certain=verdict.certain)
            found = ", ".join(cues(entry))
            said = f"{message} (cues: {found})" if found else message
            list_start = verdict.removes[0].start if len(verdict.removes) > 1 else None
            yield Problem(entry.start, entry.end, said, _KEEP_THE_LESSON, fix, list_start=list_start)


@once_per_note
def entry_scores(note: Note) -> dict[Entry, Score]:
    """The score of every entry outside the declared logs. `review` asks about those in an inferred one."""
    entries = [entry for entry in note.document.entries if not note.in_declared_log(entry)]
    return score_entries(entries, shipped()) if entries else {}


@once_per_note
def changelog_entries(note: Note) -> dict[Entry, Verdict]:
    """The entries that are, or may be, changelog."""
    scores = {} if note.is_log else entry_scores(note)
    pinned = {entry for entry in scores if lists_a_note(note, entry)}
    # A list must not take along the item that its owner has marked.
    suppressions = Suppressions.of(note)
    apart = {entry for entry in scores if suppressions.marks(None, (entry.start, entry.end))}
    return judge_entries(scores, shipped(), pinned, apart) if scores else {}


def is_removable(note: Note, entry: Entry) -> bool:
    """Whether the entry can go without harm to what stays."""
    if verdict := changelog_entries(note).get(entry):
        return verdict.kind is EntryKind.DUMP or len(verdict.removes) == 1
    return not (entry.has_code or lists_a_note(note, entry) or is_lead_in(entry) or entry in _steps(note))


@once_per_note
def _steps(note: Note) -> set[Entry]:
    return {entry for unit in units(note.document.entries) if len(unit) > 1 for entry in unit}


def lists_a_note(note: Note, entry: Block) -> bool:
    return note.role in (Role.INDEX, Role.COLD_INDEX) and (".md" in entry.text or "[[" in entry.text)
