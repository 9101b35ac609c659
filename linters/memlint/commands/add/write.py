"""Plan one checked entry with the compaction that it calls for, and write both as one transaction."""

import os
from typing import NamedTuple

from memlint.commands.add import fact, route
from memlint.commands.add.entry import count_dumps, findings_on, is_dump_by_itself, is_last_word, rival, same_entry
from memlint.commands.add.place import as_paragraph, entries_in_place, is_narrowed, with_entry
from memlint.commands.add.text import as_item, control_character, split_figures, trimmed, without_marker
from memlint.disk.secrets import learn_secrets
from memlint.document.blocks import Entry, Kind
from memlint.document.secrets import find_credentials, redact
from memlint.document.source import Edit
from memlint.engine.check import check_store
from memlint.engine.fix_note import edited
from memlint.engine.linter import Linter
from memlint.engine.options import Options, Policy
from memlint.engine.plan import Plan, obstacle_to_writing, plan_fixes, plan_from
from memlint.engine.write import write
from memlint.errors import MemlintError
from memlint.fixes.fix import Fix, Piece
from memlint.fixes.outline import keep_receipts
from memlint.hooks.new_entries import CHANGELOG_RULES
from memlint.rules.rule import ERROR, Tier
from memlint.store.finished import finished
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.search import query_for_stems
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown
from memlint.text.terms import terms
from memlint.units import counted

_LIMITS = ("file-size", "index-size", "notepad-size")
_REPORTS_WORK = "Refused: the text reports work done, which git records. Save the lesson, if any."
_MAY_REPORT_WORK = "It reads as changelog: git records work done. If there is a lesson, `memlint undo` and save that."


class Request(NamedTuple):
    text: str
    pr: int | None = None
    replace: bool = False
    force: bool = False


class Outcome(NamedTuple):
    plan: Plan
    message: str
    refused: bool = False
    saved: str = ""  # the new list item


def add(where: route.Destination, request: Request, options: Options) -> Outcome:
    """Write the entry, or only its receipt if it is refused or is there already."""
    store = where.snapshot.store
    learn_secrets(where.snapshot)
    request = request._replace(text=trimmed(request.text))
    if cause := _cause_to_refuse(request.text, where.section or ""):
        return Outcome(Plan.replacing(where.snapshot, {}), f"Refused: {cause}", refused=True)
    if obstacle := obstacle_to_writing(store, where.name):
        raise MemlintError(f"cannot write {shown(store.path(where.name))}: {obstacle}")

    def attempt(current: Snapshot, _busy: frozenset[str]) -> Outcome:
        outcome = _plan(current, where, request)
        if not outcome.plan.changes:
            return outcome
        return outcome._replace(plan=_within_limits(outcome.plan, outcome.saved, options))

    outcome, notices = write(where.snapshot, "memlint add", attempt, started_in=os.getcwd())
    return outcome._replace(plan=outcome.plan._replace(notices=notices + outcome.plan.notices))


def _cause_to_refuse(text: str, section: str) -> str | None:
    """Why not even `--force` saves the text."""
    # A label and its value may stand on two lines.
    if secrets := find_credentials(f"{text}\n{' '.join(text.split())}\n{section}"):
        return f"the text holds {secrets[0].kind}. Say where the secret is kept instead."
    if character := control_character(text + section):
        return f"the text holds {character}, a control character or a byte that is not UTF-8. Take it out."
    return None


def _plan(snapshot: Snapshot, asked: route.Destination, request: Request) -> Outcome:
    where = _for_one_fact(snapshot, asked, request) if asked.fact_prefix else asked
    path, remarks = shown(snapshot.store.path(where.name)), ""
    if route.is_emptied(snapshot, where.name):
        if not request.force:
            advice = "Bring its text back from git or a backup, delete it, or pass --force to start it anew."
            return Outcome(Plan.replacing(snapshot, {}), f"Refused: {path} is empty. {advice}", refused=True)
        remarks = "\nThe note was empty. If it had text, bring that back from git or a backup."
    ready = route.prepared(snapshot, where)
    if (note := ready.note(where.name)) is None:
        raise MemlintError(f"cannot read {path}; `memlint check` on it names the cause")

    def unwritten(message: str, refused: bool = True) -> Outcome:
        outcome = Outcome(Plan.replacing(snapshot, {}), message, refused)
        return _with_receipt(outcome, asked if where.frontmatter else where, request.pr)

    item, in_place = _stamped(note, request.text, request.pr), entries_in_place(note, where)
    if not (request.force or same_entry(in_place, item)):
        if is_dump_by_itself(note, item):
            return unwritten(_REPORTS_WORK)
        text, figures = _without_figures(note, request.text)
        if not text:
            return unwritten("Refused: the text holds only figures from one run.")
        if figures:
            item = _stamped(note, text, request.pr)
            remarks += f"\nDropped the figures from one run: {figures}"

    while twin := same_entry(in_place, item):
        if not request.force and _still_holds(note, where, twin):
            return unwritten(f"Already in {path}.{remarks}", refused=False)
        in_place.remove(twin)  # It does not say this today, so it is no reason to refuse.

    after, entry = _placed(note, where, item)
    findings = [] if request.force else findings_on(ready, after, entry)
    errors = [finding for finding in findings if finding.severity == ERROR]
    if any(finding.rule in CHANGELOG_RULES for finding in findings):
        # Entries are judged by their neighbours too, so a doubtful one can make errors of those beside it.
        if count_dumps(ready, after) > count_dumps(ready, note):
            return unwritten(_REPORTS_WORK)
        remarks += f"\n{_MAY_REPORT_WORK}"
    if errors:
        return unwritten(f"Refused: {errors[0].message} ({errors[0].rule}). {errors[0].help}")
    if (request.replace or not request.force) and (found := rival(ready, after, entry, in_place)):
        old, relation = found
        if not request.replace:
            place = f"{path}:{(snapshot.note(where.name) or note).document.line_of(old.start)}"
            advice = "Pass --replace to update that entry, or --force to keep both."
            return unwritten(f"Refused: the text {relation} {place}\n  {redact(old.text)}\n{advice}")
        plan = _replacing(ready, note, where, old, item)
        if note.profile.one_fact_per_file:
            plan = plan._replace(after=fact.with_new_description(plan.after, note.name, old, item))
        message = f"Replaced an entry in {path}; the old text is in the archive.{remarks}"
        return Outcome(plan._replace(before=snapshot), message, saved=item)
    plan = Plan.replacing(snapshot, {})._replace(after=ready.with_changes({note.name: after.document.data}))
    return Outcome(plan, f"Added to {path}.{remarks}", saved=item)


def _for_one_fact(snapshot: Snapshot, where: route.Destination, request: Request) -> route.Destination:
    """The note that has the fact or its rival, or else a new file."""
    blank = Note(snapshot.store, fact.free_name(snapshot, where.fact_prefix, request.text), b"", snapshot.today)
    text = request.text if request.force else _without_figures(blank, request.text)[0] or request.text
    item, stems = _stamped(blank, text, request.pr), set(terms(text))
    if request.replace or not request.force:
        alike = snapshot.search(where.neighbours, [query_for_stems(stems, spare=(len(stems) + 1) // 2)])
        for note in filter(None, map(snapshot.note, sorted(alike))):
            there = where._replace(name=note.name, section=None, priority=False)
            if not (note.is_read_only or finished(note)) and _has_twin_or_rival(snapshot, note, there, item):
                return there
    frontmatter = fact.frontmatter_for(blank, item, is_pinned=where.priority)
    return where._replace(name=blank.name, priority=False, frontmatter=frontmatter)


def _has_twin_or_rival(snapshot: Snapshot, note: Note, where: route.Destination, item: str) -> bool:
    in_place = entries_in_place(note, where)
    while twin := same_entry(in_place, item):
        if _still_holds(note, where, twin):
            return True
        in_place.remove(twin)
    try:
        after, entry = _placed(note, where, item)
    except MemlintError:  # A note that can take no entry must not keep the fact from a file of its own.
        return False
    return rival(snapshot, after, entry, in_place) is not None


def _still_holds(note: Note, where: route.Destination, twin: Entry) -> bool:
    return not is_narrowed(note, where, twin) and is_last_word(note, twin)


def _without_figures(note: Note, text: str) -> tuple[str, str]:
    return split_figures(text) if Linter(note.store, Options()).runs("pr-metrics", note) else (text, "")


def _with_receipt(outcome: Outcome, where: route.Destination, pr: int | None) -> Outcome:
    """An outcome that writes nothing, with the pull request's number kept in the note all the same."""
    if pr is None or route.is_emptied(outcome.plan.before, where.name):
        return outcome
    ready = route.prepared(outcome.plan.before, where)
    note = ready.note(where.name)
    if note is None or not (edits := keep_receipts(f"PR#{pr}", note.document)):
        return outcome
    plan = outcome.plan._replace(after=ready.with_changes({note.name: edited(note, edits).document.data}))
    message = f"{outcome.message}\nKept the receipt PR#{pr} in {note.shown_path}."
    return outcome._replace(plan=plan, message=message)


def _stamped(note: Note, text: str, pr: int | None) -> str:
    """The text as a list item, with the stamp that the store or the pull request calls for."""
    if pr is not None:
        return as_item(text, f"[{note.today}, PR#{pr}]")
    needs_date = note.profile.receipts and not Entry.from_text(text).stamp
    keeps_marker = not (note.document.separator or note.role is Role.NOTEPAD)
    return as_item(text, f"[{note.today}]" if needs_date else "", keeps_marker)


def _replacing(snapshot: Snapshot, note: Note, where: route.Destination, old: Entry, item: str) -> Plan:
    """The item takes the old entry's place, or goes last if a later entry would overrule it there."""
    if is_last_word(note, old) or old.is_numbered or old.lead_in or note.role is Role.NOTEPAD:
        text = as_paragraph(item) if old.kind is Kind.PARAGRAPH else item
        if note.document.separator:
            text = without_marker(item)
        edits = [Edit(old.start, old.end, text)]
        return plan_from(snapshot, [(note, Fix(tuple(edits), pieces=(Piece.of(old),)))], "add")
    # The item is added first, so that its heading is not removed for being empty.
    after, new = _placed(note, where._replace(section=_section_of(old)), item)
    old = next(entry for entry in after.document.entries if entry.text == old.text and entry is not new)
    return plan_from(snapshot.with_changes({note.name: after.document.data}), [(after, Fix.archiving([old]))], "add")


def _section_of(entry: Entry) -> str | None:
    return " > ".join(heading.title for heading in entry.headings) or None


def _placed(note: Note, where: route.Destination, item: str) -> tuple[Note, Entry]:
    """The note with the item in its place, and the item's block."""
    edits = with_entry(note, where, item)
    after = edited(note, edits)
    for block in after.document.entries:
        if block.start >= edits[0].start and block.text in (item, without_marker(item)):
            return after, block
    path = note.shown_path
    raise MemlintError(f"cannot add to {path}: the text would not be one entry there; `memlint check` may say why")


def _within_limits(plan: Plan, saved: str, options: Options) -> Plan:
    """The plan, compacted as the git hook would if a file that it writes is past its limit."""
    names = tuple(change.name for change in plan.changes if change.is_note)
    view = plan.after.refocused(plan.after.target._replace(files=names, folders=()))
    limits = options._replace(only=_LIMITS, cache=False)
    full = {finding.path for finding in check_store(view, limits) if finding.rule in _LIMITS}
    if not full:
        return plan
    oversize = frozenset(name for name in names if shown(view.store.path(name)) in full)
    policy = Policy(Tier.COMPACT, unattended=True, oversize=oversize)
    compacted = plan_fixes(view, options._replace(cache=False), policy)
    if saved and any(record.text in (saved, without_marker(saved)) for record in compacted.records):
        compacted = Plan.replacing(view, {})  # What was just saved must not go at once.
    notices = plan.notices + compacted.notices
    if compacted.records:
        notices.append(f"archived {counted(len(compacted.records), 'piece')} to make room")
    notices += [
        f"{finding.path}: {finding.message}. {finding.help}"
        for finding in check_store(compacted.after, limits)
        if finding.rule in _LIMITS
    ]
    return compacted._replace(before=plan.before, records=plan.records + compacted.records, notices=notices)
