"""Choose the entries that go so that a note fits its target."""

from bisect import bisect_left
from datetime import date

from memlint.commands.review.edits import RULE, fixes_for
from memlint.commands.review.subjects import Subjects, led_blocks
from memlint.commands.review.verdicts import ARCHIVE, REPEAT, Verdict, Verdicts, decided_ids
from memlint.engine.fix_note import Refused, apply_batch
from memlint.engine.linter import Proposal
from memlint.store.note import Note

REASON = "target"
_ABOVE_ALL = 10  # the worth of an entry that a repeat has named as the one that stays
_UNJUDGED_SHARE = 0.25  # of the target: up to this, entries that nobody has judged take their room from the others


def is_mostly_judged(subjects: Subjects, note: Note, verdicts: Verdicts, target: int) -> bool:
    return _unjudged_bytes(subjects, note, verdicts) <= _UNJUDGED_SHARE * target


def cuts_for(subjects: Subjects, note: Note, verdicts: Verdicts, target: int) -> Verdicts:
    """The verdicts that archive the entries of the lowest worth, as few as make the note fit.

    If that cannot succeed, the note's best lessons must not go for nothing. Then the rated entries alone get the whole
    target, so only what would go in any case goes.
    """
    own = {key: verdicts[key] for key in subjects.by_note[note] if key in verdicts}
    order = _in_order_of_going(subjects, note, own, {one.of for one in verdicts.values() if one.reason == REPEAT})

    def cuts(count: int) -> Verdicts:
        return {key: Verdict(key, ARCHIVE, reason=REASON) for one in order[:count] for key in one.ids}

    def size(count: int) -> int:
        return _size_after(subjects, note, own | cuts(count))

    least = size(len(order))
    if least > target or not is_mostly_judged(subjects, note, own, target):
        target += least
    return cuts(bisect_left(range(len(order)), True, key=lambda count: size(count) <= target))


def _in_order_of_going(subjects: Subjects, note: Note, verdicts: Verdicts, named: set[str]) -> list[Verdict]:
    """The lowest first, and the older among equals. A lead-in goes after all that it introduces, or not at all."""
    ranks: dict[str, tuple[int, date, int]] = {}
    gone = {
        subjects[key].block for one in verdicts.values() for key in (one.ids if one.action == ARCHIVE else one.also)
    }
    ids = {subject.block: key for key, subject in subjects.by_note[note].items()}
    for key, verdict in reversed(verdicts.items()):
        led = [block for block in led_blocks(note).get(subjects[key].block, ()) if block not in gone]
        if verdict.action == ARCHIVE or not verdict.worth or any(ids.get(block) not in ranks for block in led):
            continue
        blocks = [subjects[one].block for one in verdict.ids]
        worth = verdict.worth if named.isdisjoint(verdict.ids) else _ABOVE_ALL
        rank = worth, max(block.day or date.min for block in blocks), max(block.start for block in blocks)
        ranks[key] = max([rank, *(ranks[ids[block]] for block in led)])
    return [verdicts[key] for key in sorted(ranks, key=ranks.__getitem__)]


def _size_after(subjects: Subjects, note: Note, verdicts: Verdicts) -> int:
    """Measured on the result, since receipts stay and emptied headings go."""
    fixes = fixes_for(subjects, note, verdicts.values(), ()).values()
    try:
        after = apply_batch(note, [Proposal(RULE, fix) for fix in fixes], compacting=True).note if fixes else note
    except (Refused, ValueError):  # Planning will find the guilty fix. An estimate serves until then.
        added = sum(len(edit.text.encode()) for fix in fixes for edit in fix.edits)
        return len(note.document.data) + added - sum(len(one.text.encode()) for fix in fixes for one in fix.pieces)
    return len(after.document.data)


def _unjudged_bytes(subjects: Subjects, note: Note, verdicts: Verdicts) -> int:
    decided = decided_ids(verdicts)
    waiting = (one for key, one in subjects.by_note[note].items() if key not in decided)
    return sum(len(one.block.text.encode()) for one in waiting if one.is_open and not one.is_whole_note)
