"""Where a store's bytes go, and what `compact` would save."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memlint.engine.checking import check_notes, selection_for
from memlint.engine.opening import open_stores
from memlint.engine.options import Options, Policy
from memlint.engine.plan import Plan
from memlint.engine.planning import plan_fixes
from memlint.engine.problems import note_problems
from memlint.engine.selection import Selection
from memlint.insight.tokens import estimate_tokens
from memlint.repairs.fix import Fix
from memlint.rules.model import MEMORY, Tier
from memlint.store import notepad
from memlint.store.index_load import NO_LINE_LIMIT, limit_of, measure
from memlint.store.note import Note
from memlint.store.paths import shown
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

# `other` is what is not judged: logs by design, state, plans, and bookkeeping.
SHARES = KNOWLEDGE, CHANGELOG, METRICS, COPIES, OTHER = "knowledge", "changelog", "metrics", "copies", "other"
# Where two rules mark the same text, the later one decides.
_SHARE_OF_RULE = {
    "junk-comment": OTHER,
    "pr-metrics": METRICS,
    "similar-entry": COPIES,
    "duplicate-entry": COPIES,
    "likely-changelog": CHANGELOG,
    "changelog-dump": CHANGELOG,
    "repeated-receipt": CHANGELOG,
}


class Limit(NamedTuple):
    rule: str
    unit: str
    used: int
    limit: int

    @property
    def room(self) -> int:
        return self.limit - self.used


class FileStats(NamedTuple):
    name: str
    path: str
    size: int
    tokens: int
    shares: dict[str, int]  # in bytes; they add up to `size`
    saved: int  # by `compact`; negative where it adds, as to a file that takes in a merged one
    limits: list[Limit]


class StoreStats(NamedTuple):
    path: str
    profile: str
    files: list[FileStats]  # the largest first
    saved: int

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def tokens(self) -> int:
        return sum(file.tokens for file in self.files)

    @property
    def shares(self) -> dict[str, int]:
        return {share: sum(file.shares[share] for file in self.files) for share in SHARES}


def gather(paths: Sequence[str], options: Options) -> list[StoreStats]:
    """Writes nothing to any store."""
    snapshots = open_stores(paths, options).snapshots
    return [_store_stats(plan_fixes(s, options, Policy(Tier.COMPACT)), options) for s in snapshots if s.focus]


def _store_stats(plan: Plan, options: Options) -> StoreStats:
    snapshot = plan.before
    selection = selection_for(snapshot, options._replace(select=tuple(_SHARE_OF_RULE)))
    findings = check_notes(snapshot, selection_for(snapshot, options), options)
    flagged = {finding.path for finding in findings if finding.rule in _SHARE_OF_RULE}
    # What moves to the archive or the cold index no longer loads, so it is saved.
    changes = [c for c in plan.changes if c.is_note and snapshot.store.role(c.name) is not Role.COLD_INDEX]
    savings = {change.name: len(change.before or b"") - len(change.after or b"") for change in changes}
    files = []
    for name in snapshot.focus:
        note, size = snapshot.note(name), len(snapshot.data(name) or b"")
        shares = dict.fromkeys(SHARES, 0) | {OTHER: size}
        if note and note.role in MEMORY:
            shares = _shares(note, list(_marked(note, selection if name in flagged else None)))
        tokens, limits = (estimate_tokens(note.document.text), list(_limits(snapshot, note))) if note else (0, [])
        files.append(
            FileStats(name, shown(snapshot.store.path(name)), size, tokens, shares, savings.get(name, 0), limits)
        )
    files.sort(key=lambda file: -file.size)
    return StoreStats(shown(snapshot.store.root), snapshot.store.profile.name, files, sum(savings.values()))


def _marked(note: Note, selection: Selection | None) -> Iterator[tuple[int, int, str]]:
    """The ranges that are not knowledge."""
    yield from ((start, end, OTHER) for start, end in note.logs)
    yield from ((e.gap, e.end, COPIES) for e in notepad.working_entries(note) if e.original is not None)
    order = list(_SHARE_OF_RULE)
    problems = [pair for pair in note_problems(note, selection) if pair[0].name in order] if selection else []
    for rule, problem in sorted(problems, key=lambda pair: order.index(pair[0].name)):
        dropped = problem.fix.drop if isinstance(problem.fix, Fix) else ()
        for start, end in [(block.start, block.end) for block in dropped] or [(problem.start, problem.end)]:
            yield start, end + note.document.text.startswith("\n", end), _SHARE_OF_RULE[rule.name]


def _shares(note: Note, ranges: list[tuple[int, int, str]]) -> dict[str, int]:
    shares, text, source = dict.fromkeys(SHARES, 0), note.document.text, note.document.source
    marks = bytearray(len(text) if ranges else 0)
    for start, end, share in ranges:
        marks[start:end] = bytes([SHARES.index(share)]) * (end - start)
    for run_of_marks in re.finditer(rb"(?s)([^\0])\1*+", marks):
        shares[SHARES[run_of_marks[1][0]]] += len(source.encode(text[run_of_marks.start() : run_of_marks.end()]))
    rest = len(note.document.data) - sum(shares.values())
    # Mixed line ends can make the parts come out a little larger than the whole.
    shares[KNOWLEDGE if rest >= 0 else max(shares, key=shares.__getitem__)] += rest
    return shares


def _limits(snapshot: Snapshot, note: Note) -> Iterator[Limit]:
    size, unit = len(note.document.data), note.settings.index_size_unit
    if limit := limit_of(note.store, note.name):
        load = measure(note.document, limit, unit)
        if limit.lines < NO_LINE_LIMIT:
            yield Limit("index-size", "lines", load.lines, limit.lines)
        if limit.size:
            yield Limit("index-size", unit, load.size, limit.size)
    if note.role is Role.NOTEPAD:
        yield Limit("notepad-size", "bytes", size, notepad.NOTEPAD_BYTES)
        yield Limit(
            "notepad-size", "priority characters", notepad.priority_characters(note), notepad.PRIORITY_CHARACTERS
        )
    if note.size_limit:
        yield Limit("file-size", "characters", *snapshot.characters(note, note.size_limit))
    if note.role in MEMORY and note.role is not Role.COLD_INDEX:
        yield Limit("file-size", "bytes", size, note.settings.max_file_size)
