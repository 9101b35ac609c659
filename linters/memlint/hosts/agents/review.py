"""The findings that one write brought into a file."""

from collections import Counter
from datetime import date

from memlint.document.source import decode
from memlint.engine.checking import check_store, selection_for
from memlint.engine.findings import Finding, in_order
from memlint.engine.options import Options
from memlint.errors import Unreadable
from memlint.hosts.agents.earlier_text import Fields, earlier_text
from memlint.store.discovery import Target
from memlint.store.locator import Locator
from memlint.store.paths import name_in, shown
from memlint.store.snapshot import Snapshot
from memlint.store.store import Store

# An agent writes a note and what links to it in two steps, so between them these would cry wolf.
_PREMATURE = ("orphan-file", "dangling-wikilink")
_ACROSS_FILES = "repeated-elsewhere"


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
    found = _findings(snapshot, name, _rules(snapshot))
    if not (found and earlier.strip()):
        return found
    before = source.mark + earlier.replace("\n", source.newline).encode(source.encoding, "replace")
    known = _findings(snapshot.with_changes({name: before}), name, tuple({finding.rule for finding in found}))
    return _brought_in(found, known, _new_lines(earlier, source.text))


def _rules(snapshot: Snapshot) -> tuple[str, ...]:
    """The store's own choice, and copies in other files wherever it looks for copies at all."""
    names = [name for name in selection_for(snapshot, Options()).names if name not in _PREMATURE]
    if "similar-entry" in names and _ACROSS_FILES not in snapshot.store.settings.ignore:
        names.append(_ACROSS_FILES)
    return tuple(names)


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


def _brought_in(found: list[Finding], known: list[Finding], new_lines: set[int]) -> list[Finding]:
    """Those that were not there before, and those that the new lines made worse."""
    unmatched = Counter(finding.key for finding in known)
    amounts = {finding.key: finding.amount for finding in known}
    touched = {finding for finding in found if not new_lines.isdisjoint(range(finding.line, finding.end_line + 1))}
    new = []
    for finding in sorted(found, key=touched.__contains__):  # Of two alike, the one on old lines is the known one.
        unmatched[finding.key] -= 1
        if unmatched[finding.key] < 0 or (finding in touched and finding.amount > amounts[finding.key]):
            new.append(finding)
    return in_order(new)
