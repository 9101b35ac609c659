"""Plan one checked entry with the compaction that it calls for, and write both as one transaction."""

from typing import NamedTuple

from memlint.classify.stamps import bare_text, is_stamped
from memlint.commands.add import route
from memlint.commands.add.entry import is_dump, one_line, rival, same_entry, without_figures
from memlint.document.blocks import Block, Kind
from memlint.document.secrets import find_credentials, redact
from memlint.document.source import Edit
from memlint.engine.check import check_store
from memlint.engine.fix_note import edited
from memlint.engine.options import Options, Policy
from memlint.engine.plan import Plan, obstacle_to_writing, plan_fixes, plan_from
from memlint.engine.write import Writer
from memlint.errors import MemlintError
from memlint.fixes.fix import Fix, Piece
from memlint.fixes.outline import keep_receipts
from memlint.rules.rule import Tier
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown
from memlint.units import counted

_LIMITS = ("file-size", "index-size", "notepad-size")


class Request(NamedTuple):
    text: str
    pr: int | None = None
    replace: bool = False
    force: bool = False


class Outcome(NamedTuple):
    plan: Plan
    message: str
    refused: bool = False


def add(where: route.Destination, request: Request, options: Options) -> Outcome:
    """Write the entry, or only its receipt if it is refused or is there already."""
    store = where.snapshot.store
    line = one_line(request.text)
    if secrets := find_credentials(f"{request.text}\n{line}\n{where.section or ''}"):
        message = f"Refused: the text holds {secrets[0].kind}. Say where the secret is kept instead."
        return Outcome(Plan.replacing(where.snapshot, {}), message, refused=True)
    if obstacle := obstacle_to_writing(store, where.name):
        raise MemlintError(f"cannot write {shown(store.path(where.name))}: {obstacle}")
    writer = Writer(where.snapshot, "memlint add")
    while True:
        outcome = _plan(writer.read(), where, request, line)
        plan = _within_limits(outcome.plan, options) if outcome.plan.changes else outcome.plan
        if writer.write(plan):
            return outcome._replace(plan=plan._replace(notices=writer.notices + plan.notices))


def _plan(snapshot: Snapshot, where: route.Destination, request: Request, line: str) -> Outcome:
    path, item = shown(snapshot.store.path(where.name)), _stamped(snapshot, line, request.pr)
    ready = route.prepared(snapshot, where)
    if (note := ready.note(where.name)) is None:
        raise MemlintError(f"cannot read {path}; `memlint check` on it names the cause")

    def unwritten(message: str, refused: bool = True) -> Outcome:
        plan = Plan.replacing(snapshot, {})
        if request.pr is not None and (edits := keep_receipts(f"PR#{request.pr}", note.document)):
            plan = plan._replace(after=ready.with_changes({note.name: edited(note, edits).document.data}))
            message += f"\nKept the receipt PR#{request.pr} in {path}."
        return Outcome(plan, message, refused)

    remark = ""
    if not (request.force or same_entry(note, item)):
        trial, entry = _placed(note, where, item)
        if note.role is Role.NOTEPAD:  # The rules spare its Working Memory, so the item is judged by itself.
            trial = note.with_bytes(item.encode())
            entry = trial.document.entries[0]
        if is_dump(trial, entry):
            return unwritten("Refused: the text reports work done, which git records. Save the lesson, if any.")
        if not (cut := without_figures(trial, entry)):
            return unwritten("Refused: the text holds only figures from one run.")
        if cut != entry.text:
            item, remark = f"- {cut.removeprefix('- ')}", f"\nCut the figures from one run: {cut}"
    if same_entry(note, item):
        return unwritten(f"Already in {path}.", refused=False)
    trial, entry = _placed(note, where, item)
    if (request.replace or not request.force) and (found := rival(note, entry)):
        old = found[0]
        if not request.replace:
            place = f"{path}:{(snapshot.note(where.name) or note).document.line_of(old.start)}"
            advice = "Pass --replace to update that entry, or --force to keep both."
            return unwritten(f"Refused: the text {found[1]} {place}\n  {redact(old.text)}\n{advice}")
        text = item.removeprefix("- ") if old.kind is Kind.PARAGRAPH else item
        fix = Fix(edits=(Edit(old.start, old.end, text),), pieces=(Piece.of(old),))
        plan = plan_from(ready, [(note, fix)], "add")._replace(before=snapshot)
        return Outcome(plan, f"Replaced an entry in {path}; the old text is in the archive.{remark}")
    plan = Plan.replacing(snapshot, {})._replace(after=ready.with_changes({note.name: trial.document.data}))
    return Outcome(plan, f"Added to {path}.{remark}")


def _stamped(snapshot: Snapshot, line: str, pr: int | None) -> str:
    if pr is not None:
        return f"- [{snapshot.today}, PR#{pr}] {line}"
    return f"- [{snapshot.today}] {line}" if route.is_stamped(snapshot) and not is_stamped(line) else f"- {line}"


def _placed(note: Note, where: route.Destination, item: str) -> tuple[Note, Block]:
    """The note with the item in its place, and the item's block."""
    after = edited(note, route.with_entry(note, where, item))
    known = {block.text for block in note.document.entries}
    for block in after.document.entries:
        if bare_text(item) in block.text and block.text not in known:
            return after, block
    path = shown(note.store.path(note.name))
    raise MemlintError(f"cannot add to {path}: the text would not be an entry there; `memlint check` may say why")


def _within_limits(plan: Plan, options: Options) -> Plan:
    """The plan, compacted as the git hook would if a file that it writes is past its limit."""
    names = tuple(change.name for change in plan.changes if change.is_note)
    view = plan.after.refocused(plan.after.target._replace(files=names, folders=()))
    limits = options._replace(select=_LIMITS, cache=False)
    if not any(finding.rule in _LIMITS for finding in check_store(view, limits)):
        return plan
    compacted = plan_fixes(view, options._replace(cache=False), Policy(Tier.COMPACT, unattended=True))
    notices = plan.notices + compacted.notices
    if compacted.records:
        notices.append(f"archived {counted(len(compacted.records), 'piece')} of text to make room")
    notices += [
        f"{finding.path}: {finding.message}; no more can go unattended: run `memlint compact` or `memlint review`"
        for finding in check_store(compacted.after, limits)
        if finding.rule in _LIMITS
    ]
    return compacted._replace(before=plan.before, records=plan.records + compacted.records, notices=notices)
