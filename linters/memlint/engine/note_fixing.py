"""Fix one note to a fixed point, in memory."""

from collections import Counter
from typing import NamedTuple

from memlint.document.blocks import Block
from memlint.engine.applying import Proposal, Refused, Removed, apply_pass
from memlint.engine.guards import allowed_fix
from memlint.engine.options import Policy
from memlint.engine.problems import note_problems
from memlint.engine.selection import Selection
from memlint.repairs.fix import Fix
from memlint.rules.model import Problem, Rule, Tier
from memlint.store.note import Note

MAX_PASSES = 200
_MOST_REFUSALS = 20
# An unattended run stops at this share of the size limit, which leaves room for the next saves.
_UNATTENDED_FILL = 0.75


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
