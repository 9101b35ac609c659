"""Find what an agent's write brought into a file, and word it as advice."""

from collections import Counter
from datetime import date

from memlint.classify.receipts import is_receipt
from memlint.classify.similarity import LEAST_SHARED
from memlint.document.blocks import Entry, Kind
from memlint.document.source import Edit, decode
from memlint.engine.check import check_store
from memlint.engine.linter import Finding, Linter, in_order
from memlint.engine.new_findings import EarlierFindings, added_lines, marks_of, on_new_entry, pair_up
from memlint.engine.options import Options
from memlint.errors import Unreadable
from memlint.hooks.agent_call import Fields, earlier_text
from memlint.hooks.agent_net import remember
from memlint.hooks.new_entries import CHANGELOG_RULES, bare_reports, changelog_lines
from memlint.report.terminal import clipped, printable, safe
from memlint.rules.rule import ERROR
from memlint.store.discover import Target
from memlint.store.note import Note, Store
from memlint.store.profiles import Role
from memlint.store.recognize import Locator
from memlint.store.search import query_for_stems
from memlint.store.snapshot import Snapshot
from memlint.system.paths import name_in, shown
from memlint.text.terms import terms_of

# An agent writes a note and what links to it in two steps, so after the first these would be false alarms.
_PREMATURE = ("orphan-file", "dangling-wikilink")
# No write to a note brings this on, and it reads the whole project.
_ABOUT_THE_CODE = "stale-name"
_ACROSS_FILES = "repeated-elsewhere"
_SIZE = "file-size"
# For these, new lines mean a new finding. The other rules run again on the earlier text, to see what it had.
_ABOUT_OWN_LINES = (*CHANGELOG_RULES, "pr-metrics", _ACROSS_FILES)
# Following the advice of these may delete an entry.
_REMOVING = (*_ABOUT_OWN_LINES, "duplicate-entry", "similar-entry", "contradiction")

_LINES = 5
_MESSAGE_WIDTH = 300

_MOST_ENTRIES_SEARCHED = 50  # Searching a store for more takes longer than parsing it.


def review(store: Store, locator: Locator, path: str, arguments: Fields, response: Fields, host: str) -> list[Finding]:
    """The findings that a tool call brought into the file at `path`."""
    name = name_in(store.root, path)
    snapshot = Snapshot.of(Target(store, files=(name,)), locator, date.today())
    data = snapshot.data(name)
    if data is None or not snapshot.focus:
        return []
    try:
        source = decode(data)
    except Unreadable:
        return []
    earlier = earlier_text(source.text, arguments, response)
    replaced = {name: earlier.encode(errors="replace")} if earlier and earlier != source.text else {}
    remember(snapshot, replaced)
    snapshot.compare_with("", replaced)
    if earlier is None:
        earlier = _committed_text(snapshot, name)
    if earlier == source.text:
        return []
    new_lines = added_lines(earlier, source.text)
    selected = Linter(store, Options()).selection.names
    rules = tuple(rule for rule in selected if rule not in (*_PREMATURE, _ABOUT_THE_CODE, _ACROSS_FILES))
    found = _findings(snapshot, name, rules)
    if (note := snapshot.note(name)) is not None:
        entries = _entries_on(note, new_lines)
        found += bare_reports(note, entries, found)
        if "similar-entry" in rules:
            dumps = changelog_lines(found)
            lessons = [entry for entry in entries if note.document.line_of(entry.start) not in dumps]
            found += _copies_elsewhere(snapshot, note, lessons)
    here = shown(store.path(name))
    touched = {f for f in found if f.path == here and not new_lines.isdisjoint(range(f.line, f.end_line + 1))}
    touched = {finding for finding in touched if finding.rule != _SIZE}  # Growing further is no news.
    found = in_order([finding for finding in found if finding in touched or finding.rule not in _ABOUT_OWN_LINES])
    to_compare = tuple({finding.rule for finding in found}.difference(_ABOUT_OWN_LINES))
    if to_compare and earlier.strip():
        before = source.mark + earlier.replace("\n", source.newline).encode(source.encoding, "replace")
        found = _only_new(snapshot, found, _findings(snapshot.with_changes({name: before}), name, to_compare), touched)
    if not found or note is None:
        return found
    found = [on_new_entry(snapshot, finding, lambda one: new_lines if one == name else set()) for finding in found]
    found = [finding for finding in found if finding.path == here]
    if too_big := next((finding for finding in found if finding.rule == _SIZE), None):
        from memlint.hooks.agent_size import after_write

        found.remove(too_big)
        found += filter(None, [after_write(snapshot, name, too_big, host)])
    return _with_receipts(note, in_order(found))


def _with_receipts(note: Note, findings: list[Finding]) -> list[Finding]:
    """Add a second line to the help: the receipts to leave if the flagged entries are deleted."""
    lines = {n for f in findings if f.rule in _REMOVING for n in range(f.line, f.end_line + 1)}
    if not (lines and note.profile.receipts):
        return findings
    from memlint.engine.fix_note import edited
    from memlint.fixes.outline import keep_receipts

    document = note.document
    flagged = [Edit(entry.start, entry.end, "") for entry in document.entries if document.line_of(entry.start) in lines]
    if not (edits := keep_receipts(document.text, edited(note, flagged).document)):
        return findings
    has_line = any(block.kind is Kind.RECEIPTS for block in document.blocks)
    where = "in place of the note's receipts line" if has_line else "at the end of the note"
    advice = f"Every PR number must stay in this note. If you remove any, leave this line {where}: "
    advice += edits[0].text.strip()
    return [f._replace(help=f"{f.help}\n{advice}") if f.rule in _REMOVING else f for f in findings]


def advice_text(findings: list[Finding]) -> str:
    if not findings:
        return ""
    shown = _most_important(findings)
    lines = [f"memlint: please correct what you just wrote to {findings[0].path}:"]
    advised = set()
    for finding in shown:
        own_help = finding.help.partition("\n")[0]
        remedy = "" if own_help in advised else f" {own_help}"
        advised.add(own_help)
        lines.append(f"- line {finding.line}, {finding.rule}: {clipped(finding.message, _MESSAGE_WIDTH)}.{remedy}")
    if rest := Counter(finding.rule for finding in findings) - Counter(finding.rule for finding in shown):
        lines.append(f"- and more: {', '.join(f'{count} {rule}' for rule, count in rest.items())}.")
    receipts = dict.fromkeys(line for finding in findings for line in finding.help.split("\n")[1:])
    lines[-1] = " ".join([lines[-1], *receipts])
    return safe("\n".join(map(printable, lines)))


def _most_important(findings: list[Finding]) -> list[Finding]:
    """A secret and the size first, then one of each rule before a second of any, and errors before warnings."""
    seen, ranks = Counter[str](), []
    for finding in findings:
        ranks.append((seen[finding.rule], finding.rule not in ("secret", _SIZE), finding.severity != ERROR))
        seen[finding.rule] += 1
    return [findings[index] for index in sorted(sorted(range(len(findings)), key=ranks.__getitem__)[:_LINES])]


def _only_new(snapshot: Snapshot, found: list[Finding], before: list[Finding], touched: set[Finding]) -> list[Finding]:
    """The findings that were not there before, and those on new lines that got worse."""
    pairs = pair_up(snapshot, found, EarlierFindings(marks_of(snapshot, before), {}), touched)
    return in_order([p.finding for p in pairs if p.earlier is None or (p.is_new and p.finding in touched)])


def _entries_on(note: Note, lines: set[int]) -> list[Entry]:
    """The entries that have one of the lines, but for receipts and logs."""
    line_of = note.document.line_of
    spans = ((entry, range(line_of(entry.start), line_of(entry.end) + 1)) for entry in note.entries_outside_logs)
    return [entry for entry, span in spans if not lines.isdisjoint(span) and not is_receipt(entry)]


def _copies_elsewhere(snapshot: Snapshot, note: Note, entries: list[Entry]) -> list[Finding]:
    """New entries that repeat another note or the project's instructions. An index is meant to repeat its notes."""
    if not entries or note.role not in (Role.NOTE, Role.PAGE, Role.INDEX):
        return []
    name = note.name
    left_out = snapshot.names if note.role is Role.INDEX else snapshot.with_role(Role.INDEX)
    notes = snapshot.with_changes({other: None for other in left_out if other != name})
    return _findings(_narrowed(notes, name, entries), name, (_ACROSS_FILES,))


def _narrowed(snapshot: Snapshot, name: str, entries: list[Entry]) -> Snapshot:
    """The store with the file `name`, and only those others that may hold a copy of one of the entries."""
    if len(entries) > _MOST_ENTRIES_SEARCHED:
        return snapshot
    vocabularies = (set(terms_of(entry.words)) for entry in entries)
    queries = [query_for_stems(terms, spare=int((1 - LEAST_SHARED) * len(terms))) for terms in vocabularies]
    kept = {name, *snapshot.search(snapshot.names, queries)}
    return snapshot.with_changes({other: None for other in snapshot.names if other not in kept})


def _findings(snapshot: Snapshot, name: str, rules: tuple[str, ...]) -> list[Finding]:
    """Those in the file `name`, and those elsewhere that name one of its entries."""
    path = shown(snapshot.store.path(name))
    findings = check_store(snapshot, Options(only=rules, cache=False))
    return in_order([found for found in findings if found.path == path or (found.other and found.other.name == name)])


def _committed_text(snapshot: Snapshot, name: str) -> str:
    try:
        return decode(snapshot.committed.get(name, b"")).text
    except Unreadable:
        return ""
