"""Apply fixes to one note in memory, pass after pass, until nothing changes."""

from bisect import bisect_left, insort
from collections import Counter
from typing import NamedTuple

from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Block, Entry
from memlint.document.source import Edit
from memlint.engine.linter import Linter, Proposal, allowed_fix
from memlint.engine.options import Policy
from memlint.errors import Unreadable
from memlint.fixes.fix import Fix, Piece
from memlint.fixes.outline import keep_receipts, left_empty, left_with_none, removal_edits
from memlint.rules.rule import Tier
from memlint.store.note import Note, overlaps
from memlint.store.profiles import Role
from memlint.text.code import Span
from memlint.text.dates import read_date

MAX_PASSES = 200
_MOST_REFUSALS = 20

Removed = tuple[str, Piece]  # with its rule's name
_CHANGES_CODE = "change code"


class Fixed(NamedTuple):
    """A note after some passes, and what they did."""

    note: Note
    removed: list[Removed]
    counts: Counter[str]  # findings fixed, by rule
    complaints: list[str]  # fixes that were dropped, and why

    @classmethod
    def unchanged(cls, note: Note, *complaints: str) -> "Fixed":
        return cls(note, [], Counter(), list(complaints))


class Refused(Exception):
    """These proposals would damage the note."""

    def __init__(self, proposals: list[Proposal], harm: str = "damage the frontmatter") -> None:
        super().__init__()
        self.harm = harm
        self.proposals = proposals


def fix_note(note: Note, linter: Linter, policy: Policy) -> Fixed:
    """Apply the note rules' fixes until none is left. If they never settle, the note is returned unchanged."""
    compacting = policy.compacts(note.name)
    if not (compacting or policy.new_entries):
        policy = policy._replace(tier=Tier.FIX)
    done = Fixed.unchanged(note)
    seen = {hash(note.document.data)}
    for _ in range(MAX_PASSES):
        after = fix_once(done, linter.fixes(done.note, policy), compacting)
        if after.note is done.note:
            return after
        done = after
        if hash(done.note.document.data) in seen:
            return Fixed.unchanged(note, "its fixes undo each other, so none was made")
        seen.add(hash(done.note.document.data))
    return Fixed.unchanged(note, f"its fixes take more than {MAX_PASSES} passes, so none was made")


def fix_once(done: Fixed, proposals: list[Proposal], compacting: bool = False) -> Fixed:
    """One pass: apply the first batch of proposals that changes the note. The rest wait for the next pass."""
    refusals = 0
    while proposals:
        try:
            spent, step = _apply_next_batch(done.note, proposals, compacting)
            if step.note.document.data != done.note.document.data:
                return Fixed(step.note, done.removed + step.removed, done.counts + step.counts, done.complaints)
        except Refused as refusal:
            spent, rule = refusal.proposals, refusal.proposals[0].rule
            if (refusals := refusals + 1) > _MOST_REFUSALS:  # Each costs a parse of the whole note.
                spent = [proposal for proposal in proposals if proposal.rule == rule]
            complaint = f"dropped the `{rule}` fix, which would {refusal.harm}"
            done = done._replace(complaints=list(dict.fromkeys([*done.complaints, complaint])))
        tried = set(spent)
        proposals = [proposal for proposal in proposals if proposal not in tried]
    return done


def _apply_next_batch(note: Note, proposals: list[Proposal], compacting: bool) -> tuple[list[Proposal], Fixed]:
    """The batch that was applied, and the result. Raises `Refused`."""
    batch = _next_batch(note, proposals)
    while True:
        try:
            return batch, apply_batch(note, batch, compacting)
        except Refused:
            if len(batch) == 1 or not _is_in_frontmatter(note, batch[0].fix):
                raise
            batch = batch[: len(batch) // 2]  # Halving finds the one bad fix among many.


def _next_batch(note: Note, proposals: list[Proposal]) -> list[Proposal]:
    """Damage goes first, then the encoding, the frontmatter rule by rule, removals, and other edits."""
    ready = [proposal for proposal in proposals if not proposal.fix.waits] or proposals
    if mending := [proposal for proposal in ready if proposal.fix.reparses]:
        return without_overlaps(mending)
    if recoding := [proposal for proposal in ready if proposal.fix.plain_encoding]:
        return recoding
    if in_frontmatter := [proposal for proposal in ready if _is_in_frontmatter(note, proposal.fix)]:
        return without_overlaps([proposal for proposal in in_frontmatter if proposal.rule == in_frontmatter[0].rule])
    return without_overlaps([proposal for proposal in ready if proposal.fix.drop] or ready)


def without_overlaps(proposals: list[Proposal]) -> list[Proposal]:
    """Those that overlap no earlier one."""
    taken: list[Span] = []
    batch = []
    for proposal in proposals:
        spans = [(part.start, max(part.end, part.start + 1)) for part in proposal.fix.drop or proposal.fix.edits]
        if not any(overlaps(taken, *span) for span in spans):
            batch.append(proposal)
            for span in spans:
                insort(taken, span)
    return batch


def _is_in_frontmatter(note: Note, fix: Fix) -> bool:
    body = max(note.document.body_start, 1)
    return any(edit.start < body and edit.end <= body for edit in fix.edits)


def apply_batch(note: Note, batch: list[Proposal], compacting: bool = False) -> Fixed:
    """Apply proposals that do not overlap, and check that code and frontmatter survive. Raises `Refused`."""
    fixes = [proposal.fix for proposal in batch]
    removed = [(proposal.rule, piece) for proposal in batch for piece in proposal.fix.pieces]
    edits = [edit for fix in fixes for edit in fix.edits]
    if dropped := [block for fix in fixes for block in fix.drop]:
        nones = _removable(note, left_with_none(note.document, dropped)) if compacting else []
        spared = frozenset[int]().union(*{fix.spares for fix in fixes})
        nones = [block for block in nones if block.start not in spared]
        empty = _removable(note, left_empty(note.document, dropped + nones, spared)) + nones
        removed += [(batch[0].rule, Piece.of(block)) for block in empty]
        edits += removal_edits(note.document, dropped + empty)
    try:
        after = edited(note, edits)
        if not fixes[0].reparses and (guilty := _changing_code(note, after, edits)):
            raise Refused(_proposals_behind(guilty, batch), _CHANGES_CODE)
        if any(fix.plain_encoding for fix in fixes):
            after = after.with_bytes(after.document.text.encode())
        if note.profile.receipts or any(is_receipt(Entry.from_text(piece.text)) for _, piece in removed):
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
    counts = Counter(proposal.rule for proposal in batch for _ in range(proposal.count))
    return Fixed(after, removed, counts, [])


def _removable(note: Note, blocks: list[Block]) -> list[Block]:
    return [block for block in blocks if allowed_fix(Fix.archiving([block]), note)]


def _changing_code(before: Note, after: Note, edits: list[Edit]) -> list[Edit]:
    from memlint.fixes.verify import edits_that_change_code

    if not edits or before.role is Role.STATE:
        return []
    return edits_that_change_code(before.document, after.document, edits)


def _proposals_behind(edits: list[Edit], batch: list[Proposal]) -> list[Proposal]:
    """The proposals that made these edits. Of several blocks that one edit removes, the last is blamed."""
    own = {proposal: {part.start for part in proposal.fix.drop or proposal.fix.edits} for proposal in batch}
    starts = sorted(set[int]().union(*own.values()))
    blamed = {starts[max(0, bisect_left(starts, max(edit.end, edit.start + 1)) - 1)] for edit in edits}
    return [proposal for proposal in batch if not blamed.isdisjoint(own[proposal])]


def _frontmatter_survives(before: Note, after: Note) -> bool:
    old, new = before.document, after.document
    if old.text[: old.body_start] == new.text[: new.body_start]:
        return True
    from memlint.fixes.verify import frontmatter_survives

    return frontmatter_survives(old, new)


def edited(note: Note, edits: list[Edit] | tuple[Edit, ...]) -> Note:
    return note.with_bytes(note.document.source.edited(edits)) if edits else note


def stamped_today(note: Note) -> Note:
    """With `updated` set to today, in a store whose own tools set it on every edit."""
    if not note.profile.plugin_reader:
        return note
    frontmatter = note.document.frontmatter
    value, today = frontmatter.text("updated") if frontmatter else None, note.today.isoformat()
    place = frontmatter.places.get(("updated",)) if frontmatter else None
    if not (value and place and read_date(value)) or value.startswith(today):
        return note
    if note.document.text[place.start] in "&*":  # An anchored date is shared with other keys.
        return note
    start = note.document.text.find(value, place.start, place.end)
    return edited(note, [Edit(start, start + len(value), today)]) if start >= 0 else note
