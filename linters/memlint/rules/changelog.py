"""The content family: text that records work instead of what was learned."""

from collections.abc import Iterator

from memlint.classify.changelog import Kind, Verdict
from memlint.classify.stamps import is_receipt, is_stamped
from memlint.repairs.fix import Fix
from memlint.rules.model import ERROR, WARNING, Problem, Tier, note_rule
from memlint.rules.verdicts import changelog_entries, is_removable
from memlint.store.note import Note

_RECEIPTS_ALLOWED = 10
_LONGEST_RECEIPT = 220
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
        if verdict.kind is Kind.DUMP and is_removable(note, entry):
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
        removable = is_removable(note, entry)
        if verdict.kind is Kind.LIKELY or not removable:
            message = f"the entry seems only to record work done{_cues(verdict)}"
            yield Problem(
                entry.start, entry.end, message, _KEEP_THE_LESSON, Fix.archiving([entry]) if removable else None
            )


@note_rule("content", WARNING, Tier.COMPACT)
def repeated_receipt(note: Note) -> Iterator[Problem]:
    """A note holds more than ten "nothing durable" receipts.

    A receipt proves that a PR was distilled, so one is never a finding. `compact` folds them into one line,
    `Receipts: PR#12 PR#15 …`, which keeps every number.
    """
    short = [entry for entry in note.document.entries if len(entry.text) < _LONGEST_RECEIPT and "#" in entry.text]
    if len(short) <= _RECEIPTS_ALLOWED:
        return
    receipts = [entry for entry in short if is_receipt(entry.text) and not entry.introduces]
    if len(receipts) > _RECEIPTS_ALLOWED:
        first = receipts[_RECEIPTS_ALLOWED]
        message = f"{len(receipts):,} receipts say only that a PR left nothing durable"
        fix = Fix.archiving(receipts, certain=True)
        yield Problem(first.start, first.end, message, "Fold them into one line of PR numbers.", fix, key="")


def _cues(verdict: Verdict) -> str:
    return f" (cues: {', '.join(verdict.cues)})" if verdict.cues else ""
