"""Apply fixes to one note in memory, pass after pass, until nothing changes."""

from bisect import bisect_left, insort
from collections import Counter
from typing import NamedTuple

from memlint.classify.stamps import is_receipt
from memlint.document.blocks import Block
from memlint.document.dates import date_or_none
from memlint.document.source import Edit, Span
from memlint.engine.linter import allowed_fix, note_problems
from memlint.engine.options import Policy, Selection
from memlint.errors import Unreadable
from memlint.fixes.fix import Fix, Piece
from memlint.fixes.outline import keep_receipts, left_empty, left_with_none, removal_edits
from memlint.rules.rule import Problem, Rule, Tier
from memlint.store.note import Note, overlaps
from memlint.store.profiles import Role

MAX_PASSES = 200
_MOST_REFUSALS = 20
# An unattended run stops at this share of the size limit, which leaves room for the next saves.
_UNATTENDED_FILL = 0.75

Proposal = tuple[str, Fix]  # with its rule's name
Removed = tuple[str, Piece]
_CHANGES_CODE = "change code"


class Fixed(NamedTuple):
    note: Note
    removed: list[Removed]
    counts: Counter[str]  # findings fixed, by rule
    complaints: list[str]  # fixes that were dropped, and why


def fix_note(note: Note, selection: Selection, policy: Policy) -> Fixed:
    """A note whose fixes never settle is returned as it came."""
    if policy.unattended and len(note.document.data) <= note.settings.max_file_size:
        policy = policy._replace(tier=Tier.FIX)
    compacting = policy.tier > Tier.FIX and not policy.unattended
    done = Fixed(note, [], Counter(), [])
    seen = {hash(note.document.data)}
    for _ in range(MAX_PASSES):
        problems = note_problems(done.note, selection, policy.tier)
        proposals = [
            (rule.name, fix) for rule, problem in problems if (fix := wanted_fix(rule, problem, done.note, policy))
        ]
        after = fix_once(done, _only_needed(done.note, proposals) if policy.unattended else proposals, compacting)
        if after.note is done.note:
            return after
        done = after
        if hash(done.note.document.data) in seen:
            return Fixed(note, [], Counter(), ["its fixes undo each other, so none was made"])
        seen.add(hash(done.note.document.data))
    return Fixed(note, [], Counter(), [f"its fixes take more than {MAX_PASSES} passes, so none was made"])


def _only_needed(note: Note, proposals: list[Proposal]) -> list[Proposal]:
    """Of the removals that take judgement, keep the surest, and only enough to get well under the size limit."""
    others = [(rule, fix) for rule, fix in proposals if not (fix.certain and fix.drop)]
    excess = len(note.document.data) - _UNATTENDED_FILL * note.settings.max_file_size
    excess -= sum(len(block.text.encode()) for _, fix in others for block in fix.drop)
    removals, taken = [], set[Block]()
    for rule, fix in sorted(proposals, key=lambda proposal: -proposal[1].confidence):
        if fix.certain and fix.drop and excess > 0:
            removals.append((rule, fix))
            excess -= sum(len(block.text.encode()) for block in fix.drop if block not in taken)
            taken.update(fix.drop)
    return others + removals


def fix_once(done: Fixed, proposals: list[Proposal], compacting: bool = False) -> Fixed:
    """One pass that changes the note, if any of the proposals can."""
    refusals = 0
    while proposals:
        try:
            applied = apply_pass(done.note, proposals, compacting)
            if applied.note.document.data != done.note.document.data:
                counts = done.counts + Counter(rule for rule, _ in applied.proposals)
                return Fixed(applied.note, done.removed + applied.removed, counts, done.complaints)
            spent = applied.proposals
        except Refused as refusal:
            spent = refusal.proposals
            if (refusals := refusals + 1) > _MOST_REFUSALS:  # Each costs a parse of the whole note.
                spent = [proposal for proposal in proposals if proposal[0] == spent[0][0]]
            complaint = f"dropped the `{spent[0][0]}` fix, which would {refusal.harm}"
            done = done._replace(complaints=list(dict.fromkeys([*done.complaints, complaint])))
        ids = {id(fix) for _, fix in spent}
        proposals = [proposal for proposal in proposals if id(proposal[1]) not in ids]
    return done


def wanted_fix(rule: Rule, problem: Problem, note: Note | None, policy: Policy) -> Fix | None:
    fix = allowed_fix(problem, note)
    if fix is None or not (fix.edits or fix.drop or fix.others or fix.delete_file or fix.plain_encoding):
        return None
    return None if policy.unattended and rule.fixed_by is not Tier.FIX and not fix.certain else fix


class Applied(NamedTuple):
    note: Note
    proposals: list[Proposal]  # those that this pass took
    removed: list[Removed]


class Refused(Exception):
    """These proposals would damage the note."""

    def __init__(self, proposals: list[Proposal], harm: str = "damage the frontmatter") -> None:
        super().__init__()
        self.harm = harm
        self.proposals = proposals


def apply_pass(note: Note, proposals: list[Proposal], compacting: bool = False) -> Applied:
    """Take as many as fit together; the rest wait for the next pass. Raises `Refused`."""
    batch = _next_batch(note, proposals)
    while True:
        try:
            return _apply(note, batch, compacting)
        except Refused:
            ids = list(dict.fromkeys(id(fix) for _, fix in batch))
            if len(ids) == 1 or not _is_in_frontmatter(note, batch[0][1]):
                raise
            half = set(ids[: len(ids) // 2])  # Halving finds the one bad fix among many.
            batch = [proposal for proposal in batch if id(proposal[1]) in half]


def _apply(note: Note, batch: list[Proposal], compacting: bool) -> Applied:
    fixes = list({id(fix): (rule, fix) for rule, fix in batch}.values())
    removed = [(rule, piece) for rule, fix in fixes for piece in fix.pieces]
    edits = [edit for _, fix in fixes for edit in fix.edits]
    if dropped := [block for _, fix in fixes for block in fix.drop]:
        nones = _removable(note, left_with_none(note.document, dropped)) if compacting else []
        empty = _removable(note, left_empty(note.document, dropped + nones)) + nones
        removed += [(fixes[0][0], Piece.of(block)) for block in empty]
        edits = removal_edits(note.document, dropped + empty)
    try:
        after = edited(note, edits)
        if not batch[0][1].reparses and (guilty := _changing_code(note, after, edits)):
            raise Refused(_behind(guilty, batch), _CHANGES_CODE)
        if any(fix.plain_encoding for _, fix in fixes):
            after = after.with_bytes(after.document.text.encode())
        if note.profile.receipts or any(is_receipt(piece.text) for _, piece in removed):
            receipts = keep_receipts(note.document.text, after.document)
            without, after = after, edited(after, receipts)
            if _changing_code(without, after, receipts):
                raise Refused(batch, _CHANGES_CODE)
    except Unreadable:
        raise Refused(batch) from None
    # With the text above it gone, a horizontal rule could turn into a fence.
    grew_a_fence = dropped and after.document.frontmatter and not note.document.frontmatter
    if grew_a_fence or not _frontmatter_survives(note, after):
        raise Refused(batch[:1] if dropped else batch)
    return Applied(after, batch, removed)


def _removable(note: Note, blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if allowed_fix(Problem(0, 0, "", "", Fix.archiving([block])), note)]


def _changing_code(before: Note, after: Note, edits: list[Edit]) -> list[Edit]:
    from memlint.fixes.verify import edits_that_change_code

    if not edits or before.role is Role.STATE:
        return []
    return edits_that_change_code(before.document, after.document, edits)


def _behind(edits: list[Edit], batch: list[Proposal]) -> list[Proposal]:
    """The proposals that made these edits. Of several blocks that one edit removes, the last is blamed."""
    starts = sorted({piece.start for _, fix in batch for piece in fix.drop or fix.edits})
    blamed = {starts[max(0, bisect_left(starts, max(edit.end, edit.start + 1)) - 1)] for edit in edits}
    return [(rule, fix) for rule, fix in batch if any(piece.start in blamed for piece in fix.drop or fix.edits)]


def edited(note: Note, edits: list[Edit] | tuple[Edit, ...]) -> Note:
    return note.with_bytes(note.document.source.edited(edits)) if edits else note


def stamped_today(note: Note) -> Note:
    """With `updated` set to today, in a store whose own tools set it on every edit."""
    if not note.profile.plugin_reader:
        return note
    frontmatter = note.document.frontmatter
    value, today = frontmatter.text("updated") if frontmatter else None, note.today.isoformat()
    place = frontmatter.places.get(("updated",)) if frontmatter else None
    if not (value and place and date_or_none(value)) or value.startswith(today):
        return note
    if note.document.text[place.start] in "&*":  # An anchored date is shared with other keys.
        return note
    start = note.document.text.find(value, place.start, place.end)
    return edited(note, [Edit(start, start + len(value), today)]) if start >= 0 else note


def _next_batch(note: Note, proposals: list[Proposal]) -> list[Proposal]:
    """Damage goes first, then the encoding, the frontmatter rule by rule, removals, and other edits."""
    ready = [(rule, fix) for rule, fix in proposals if not fix.waits] or proposals
    if mending := [proposal for proposal in ready if proposal[1].reparses]:
        return _apart(mending)
    if recoding := [proposal for proposal in ready if proposal[1].plain_encoding]:
        return recoding
    if in_frontmatter := [proposal for proposal in ready if _is_in_frontmatter(note, proposal[1])]:
        return _apart([proposal for proposal in in_frontmatter if proposal[0] == in_frontmatter[0][0]])
    return _apart([proposal for proposal in ready if proposal[1].drop] or ready)


def _is_in_frontmatter(note: Note, fix: Fix) -> bool:
    body = max(note.document.body_start, 1)
    return any(edit.start < body and edit.end <= body for edit in fix.edits)


def _apart(proposals: list[Proposal]) -> list[Proposal]:
    """Those that overlap no earlier one."""
    taken: list[Span] = []
    verdicts: dict[int, bool] = {}
    batch = []
    for rule, fix in proposals:
        if id(fix) not in verdicts:
            spans = [(piece.start, max(piece.end, piece.start + 1)) for piece in fix.drop or fix.edits]
            verdicts[id(fix)] = not any(overlaps(taken, *span) for span in spans)
            for span in spans if verdicts[id(fix)] else ():
                insort(taken, span)
        if verdicts[id(fix)]:
            batch.append((rule, fix))
    return batch


def _frontmatter_survives(before: Note, after: Note) -> bool:
    old, new = before.document, after.document
    if old.text[: old.body_start] == new.text[: new.body_start]:
        return True
    from memlint.fixes.verify import frontmatter_survives

    return frontmatter_survives(old, new)
