"""The findings that one write brought into a file."""

from collections import Counter
from datetime import date

from memlint.classify.stamps import is_receipt
from memlint.document.source import decode
from memlint.engine.checking import check_store, selection_for
from memlint.engine.findings import Finding, in_order
from memlint.engine.options import Options
from memlint.errors import Unreadable
from memlint.hosts.agents.earlier_text import Fields, earlier_text
from memlint.hosts.agents.shortlist import shortlisted
from memlint.rules.copies import comparable_entries
from memlint.store.discovery import Target
from memlint.store.locator import Locator
from memlint.store.paths import name_in, shown
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.store.store import Store

# An agent writes a note and what links to it in two steps, so between them these would cry wolf.
_PREMATURE = ("orphan-file", "dangling-wikilink")
_ACROSS_FILES = "repeated-elsewhere"
# For these, new lines mean a new finding. The other rules run again on the earlier text, to see what it had.
_ABOUT_OWN_LINES = ("changelog-dump", "likely-changelog", "pr-metrics", _ACROSS_FILES)


def review(store: Store, locator: Locator, path: str, arguments: Fields, response: Fields) -> list[Finding]:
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
    if earlier is None:
        earlier = _committed_text(snapshot, name)
    if earlier == source.text:
        return []
    new_lines = _new_lines(earlier, source.text)
    rules = tuple(rule for rule in selection_for(snapshot, Options()).names if rule not in (*_PREMATURE, _ACROSS_FILES))
    found = _findings(snapshot, name, rules)
    if "similar-entry" in rules and _ACROSS_FILES not in store.settings.ignore:
        found += _copies_elsewhere(snapshot, name, new_lines)
    touched = {f for f in found if not new_lines.isdisjoint(range(f.line, f.end_line + 1))}
    found = in_order([finding for finding in found if finding in touched or finding.rule not in _ABOUT_OWN_LINES])
    doubtful = tuple({finding.rule for finding in found}.difference(_ABOUT_OWN_LINES))
    if not (doubtful and earlier.strip()):
        return found
    before = source.mark + earlier.replace("\n", source.newline).encode(source.encoding, "replace")
    return _brought_in(found, _findings(snapshot.with_changes({name: before}), name, doubtful), touched)


def _copies_elsewhere(snapshot: Snapshot, name: str, new_lines: set[int]) -> list[Finding]:
    """An index is meant to echo its notes, so it is left out."""
    note = snapshot.note(name)
    if note is None or note.role not in (Role.NOTE, Role.PAGE):
        return []
    line_of = note.document.line_of
    spans = ((entry, range(line_of(entry.start), line_of(entry.end) + 1)) for entry in comparable_entries(note))
    entries = [entry.text for entry, lines in spans if not new_lines.isdisjoint(lines) and not is_receipt(entry.text)]
    notes = snapshot.with_changes(dict.fromkeys(snapshot.with_role(Role.INDEX))) if entries else None
    return _findings(shortlisted(notes, name, entries), name, (_ACROSS_FILES,)) if notes else []


def _findings(snapshot: Snapshot, name: str, rules: tuple[str, ...]) -> list[Finding]:
    path = shown(snapshot.store.path(name))
    return in_order(
        [found for found in check_store(snapshot, Options(select=rules, cache=False)) if found.path == path]
    )


def _committed_text(snapshot: Snapshot, name: str) -> str:
    try:
        return decode(snapshot.committed.get(name, b"")).text
    except Unreadable:
        return ""


def _new_lines(earlier: str, now: str) -> set[int]:
    unmatched, numbers = Counter(earlier.split("\n")), set()
    for number, line in enumerate(now.split("\n"), 1):
        unmatched[line] -= 1
        if unmatched[line] < 0:
            numbers.add(number)
    return numbers


def _brought_in(found: list[Finding], known: list[Finding], touched: set[Finding]) -> list[Finding]:
    """Those that were not there before, and those that the new lines made worse."""
    unmatched = Counter(finding.key for finding in known)
    amounts = {finding.key: finding.amount for finding in known}
    new = []
    for finding in sorted(found, key=touched.__contains__):  # Of two alike, the one on old lines is the known one.
        unmatched[finding.key] -= 1
        if unmatched[finding.key] < 0 or (finding in touched and finding.amount > amounts[finding.key]):
            new.append(finding)
    return in_order(new)
