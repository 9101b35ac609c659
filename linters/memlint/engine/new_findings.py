"""Tell a store's new findings from those that it had before, though lines have moved and files were renamed.

The baseline, `--since` and the agent hook differ only in where the earlier findings come from.
"""

import os
import zlib
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Set
from typing import NamedTuple

from memlint.document.secrets import redact
from memlint.engine.linter import Finding, in_order
from memlint.rules.catalog import RULES
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions
from memlint.system.paths import name_in, shown

_TEXT_LENGTH = 80
_SKETCH_LINES = 8
# A shorter line stands in many files by chance, so finding it in another file does not show a move.
_SHORTEST_MOVED = 16


class Mark(NamedTuple):
    """A finding without its position."""

    name: str  # of its file, in the store
    rule: str
    text: str  # the start of its line, with no secret in it
    key: str
    amount: int


class EarlierFindings(NamedTuple):
    """What a store had before: in its baseline, at a commit, or before an agent's write."""

    marks: list[Mark]
    sketches: dict[str, list[str]]  # by file name: a sample of its lines, to know it under another name


class Pair(NamedTuple):
    """One of today's findings, and the earlier one that it matches."""

    finding: Finding
    now: Mark
    earlier: Mark | None

    @property
    def is_new(self) -> bool:
        return self.earlier is None or self.now.amount > self.earlier.amount


def pair_up(
    snapshot: Snapshot, findings: list[Finding], earlier: EarlierFindings, on_new_lines: Container[Finding] = ()
) -> list[Pair]:
    """Match today's findings with earlier ones, one to one, so a second identical fault is new.

    Of two alike, the first in the file is taken for the old one, unless it is among `on_new_lines`.
    """
    findings = sorted(in_order(findings), key=on_new_lines.__contains__)
    pairing = _Pairing(marks_of(snapshot, findings), earlier.marks)
    pairing.within_files({})
    twin_keys = {finding.key: finding.twin_key for finding in findings}
    pairing.match(lambda mark: (mark.name, twin_keys[mark.key]), lambda mark: (mark.name, mark.key))
    if pairing.unmatched and pairing.unused:
        gone = {name for name in {mark.name for mark in pairing.unused} if snapshot.exists(name) is False}
        sketches = {name: earlier.sketches.get(name, []) for name in gone}
        pairing.within_files(_renames(snapshot, sketches, {mark.name for mark in pairing.unmatched.values()}))
        # A file that was not judged may well still have its finding.
        left = gone.union(snapshot.focus)
        pairing.match(as_moved, lambda mark: as_moved(mark) if mark.name in left else None)
    return [Pair(*pair, pairing.found.get(n)) for n, pair in enumerate(zip(findings, pairing.marks, strict=True))]


def added_lines(earlier: str, now: str) -> set[int]:
    """The numbers of the lines that `earlier` lacks. Of two equal lines, the one amid unchanged text is the old one."""
    old, new = earlier.split("\n"), now.split("\n")
    start = 0
    while start < min(len(old), len(new)) and old[start] == new[start]:
        start += 1
    while start < min(len(old), len(new)) and old[-1] == new[-1]:
        del old[-1], new[-1]
    unmatched, numbers = Counter(old[start:]), set()
    for number, line in enumerate(new[start:], start + 1):
        unmatched[line] -= 1
        if unmatched[line] < 0:
            numbers.add(number)
    return numbers


def on_new_entry(snapshot: Snapshot, finding: Finding, new_lines: Callable[[str], Set[int]]) -> Finding:
    """Move a finding about two entries to the other one, if only that one is new. `new_lines` takes a file's name."""
    if (other := finding.other) is None:
        return finding
    name = name_in(snapshot.store.root, os.path.abspath(finding.path))
    if not new_lines(name).isdisjoint(range(finding.line, finding.end_line + 1)) or not new_lines(other.name):
        return finding
    note = snapshot.note(other.name) if other.name in snapshot.focus else None
    if note is None or Suppressions.of(note).silences(RULES[finding.rule]):
        return finding
    document = note.document
    entry = next((entry for entry in document.entries if document.line_of(entry.start) == other.line), None)
    if entry is None or new_lines(other.name).isdisjoint(range(other.line, (end := document.line_of(entry.end)) + 1)):
        return finding
    first = other._replace(name=name, line=finding.line)
    return finding._replace(
        path=shown(snapshot.store.path(other.name)),
        line=other.line,
        column=1,
        end_line=end,
        message=redact(f"the entry {other.relation} {first.place(other.name)}"),
        help=redact(finding.help.replace(other.place(name), first.place(other.name))),
        quote=("", document.redacted(entry.start, entry.end).partition("\n")[0], ""),
        other=first,
    )


def marks_of(snapshot: Snapshot, findings: list[Finding]) -> list[Mark]:
    names = {path: name_in(snapshot.store.root, os.path.abspath(path)) for path in {found.path for found in findings}}
    return [Mark(names[found.path], found.rule, _text(*found.quote), found.key, found.amount) for found in findings]


def sketches_of(snapshot: Snapshot, names: Iterable[str]) -> dict[str, list[str]]:
    """The lowest checksums are a sample that stays much the same while the file is edited."""
    return {name: sorted(_line_sums(snapshot, name))[:_SKETCH_LINES] for name in set(names)}


def as_moved(mark: Mark) -> object:
    """What identifies a finding after its entry has moved to another file. None if it cannot move."""
    rule = RULES.get(mark.rule)
    if rule and rule.keyed_by_pair:
        return mark.rule, mark.key
    can_move = rule and rule.moves_with_entry and len(mark.text.encode()) >= _SHORTEST_MOVED
    return (mark.rule, mark.key, mark.text) if can_move else None


class _Pairing:
    def __init__(self, marks: list[Mark], earlier: list[Mark]) -> None:
        self.marks = marks
        self.unmatched = dict(enumerate(marks))
        self.unused = Counter(earlier)
        self.found: dict[int, Mark] = {}

    def within_files(self, renames: dict[str, str]) -> None:
        """Match on the line's text first, which tells two equal faults apart; then without it."""
        self.match(
            lambda m: (m.name, m.rule, m.key, m.text), lambda m: (renames.get(m.name, m.name), m.rule, m.key, m.text)
        )
        self.match(lambda m: (m.name, m.rule, m.key), lambda m: (renames.get(m.name, m.name), m.rule, m.key))

    def match(self, of_today: Callable[[Mark], object], of_earlier: Callable[[Mark], object]) -> None:
        waiting: dict[object, deque[Mark]] = {}
        for mark in self.unused.elements():
            if (identity := of_earlier(mark)) is not None:
                waiting.setdefault(identity, deque()).append(mark)
        for number, mark in list(self.unmatched.items()):
            if queue := waiting.get(of_today(mark)):
                self.found[number] = queue.popleft()
                self.unused[self.found[number]] -= 1
                del self.unmatched[number]
        self.unused = +self.unused


def _renames(snapshot: Snapshot, gone: dict[str, list[str]], candidates: set[str]) -> dict[str, str]:
    """New names by old. A file was renamed to the one with most of its sampled lines, and at least half."""
    owners: dict[str, list[str]] = {}
    for old, sketch in gone.items():
        for line in sketch:
            owners.setdefault(line, []).append(old)
    scores = []
    for name in candidates if owners else ():
        shared = Counter(old for line in _line_sums(snapshot, name) for old in owners.get(line, ()))
        for old, count in shared.items():
            if 2 * count >= len(gone[old]):
                scores.append((-count / len(gone[old]), os.path.basename(old) != os.path.basename(name), old, name))
    renames: dict[str, str] = {}
    taken = set()
    for *_, old, name in sorted(scores):
        if old not in renames and name not in taken:
            renames[old] = name
            taken.add(name)
    return renames


def _line_sums(snapshot: Snapshot, name: str) -> set[str]:
    """Without frontmatter and headings, which a template gives to every note, unless there is nothing else."""
    if (note := snapshot.note(name)) is None:
        return {f"{zlib.crc32(snapshot.data(name) or b''):08x}"}
    document = note.document
    body = document.redacted(document.body_start, len(document.text)).split("\n")
    lines = {line.strip() for line in body if line.strip(" \t-*_=") and not line.startswith("#")}
    lines = lines or {document.redacted(0, len(document.text))}
    return {f"{zlib.crc32(line.encode('utf-8', 'replace')):08x}" for line in lines}


def _text(before: str, marked: str, after: str) -> str:
    return " ".join(f"{before[-_TEXT_LENGTH // 2 :]}{marked}{after}".split())[:_TEXT_LENGTH]
