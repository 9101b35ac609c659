"""What a review did, as text and as data."""

from collections.abc import Sequence
from typing import Any

from memlint.commands.review.agenda import Agenda
from memlint.commands.review.apply import Missed, Outcome
from memlint.commands.review.verdicts import ARCHIVE, KEEP, REPLACE
from memlint.document.secrets import redact
from memlint.engine.plan import Plan
from memlint.system.paths import shown
from memlint.units import counted, size


def as_lines(outcome: Outcome) -> list[str]:
    sizes = _sizes(outcome)
    lines = [f"{path}: {size(before)} → {size(after)}" for path, before, after in sizes]
    parts = {word: f"{count:,} {word}" for word, count in _totals(outcome).items()}
    if outcome.reasons:
        parts["archived"] += f" ({', '.join(f'{count:,} {reason}' for reason, count in outcome.reasons.most_common())})"
    saved = bytes_saved(outcome)
    return [*lines, f"{', '.join(parts.values())}: {counted(saved, 'byte')} saved.", *map(missed_line, outcome.missed)]


def as_data(outcome: Outcome) -> dict[str, Any]:
    sizes = _sizes(outcome)
    saved = bytes_saved(outcome)
    return {
        "version": 1,
        "summary": {**_totals(outcome), "bytes_saved": saved, "reasons": dict(outcome.reasons)},
        "files": [{"path": path, "before": before, "after": after} for path, before, after in sizes],
        "skipped": list(map(redact, outcome.skipped)),
        "targets_not_met": [missed._asdict() for missed in outcome.missed],
    }


def bytes_saved(outcome: Outcome) -> int:
    return sum(before - after for _, before, after in _sizes(outcome))


def missed_line(missed: Missed) -> str:
    return f"{missed.path} has {size(missed.size)}, so the target of {size(missed.target)} was not met: {missed.cause}."


def oversize_lines(agenda: Agenda, plans: Sequence[Plan]) -> list[str]:
    """The way on for each note that had no target, and is still over its limit."""
    after = {plan.after.store.root: plan.after for plan in plans}
    lines = []
    for note in agenda.subjects.by_note:
        if note not in agenda.targets and agenda.target_for_limit(note):
            now = after[note.store.root].note(note.name) if note.store.root in after else note
            if now and (target := agenda.target_for_limit(now)):
                lines.append(f"{note.shown_path} is over its limit: a model can shorten it, with `--target {target}`.")
    return lines


def _totals(outcome: Outcome) -> dict[str, int]:
    counts = outcome.counts
    return {
        "archived": counts[ARCHIVE],
        "replaced": counts[REPLACE],
        "kept": counts[KEEP],
        "skipped": len(outcome.skipped),
    }


def _sizes(outcome: Outcome) -> list[tuple[str, int, int]]:
    """Each changed note's path, and its bytes before and after."""
    return [
        (shown(plan.before.store.path(change.name)), len(change.before or b""), len(change.after or b""))
        for plan in outcome.plans
        for change in plan.changes
        if change.is_note
    ]
