"""`memlint stats`: measure where a store's bytes go, and draw it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memlint import units
from memlint.engine.check import check_notes
from memlint.engine.linter import Linter
from memlint.engine.options import Options, Policy
from memlint.engine.plan import Plan, plan_fixes
from memlint.engine.stores import open_stores
from memlint.fixes.fix import Fix
from memlint.report.terminal import Style, columns, safe, table
from memlint.rules.rule import MEMORY, Tier
from memlint.store import notepad
from memlint.store.index_file import NO_LINE_LIMIT, limit_of, measure
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown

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

_ASCII_PER_TOKEN = 4.0
_ALPHABETIC_PER_TOKEN = 2.5  # Cyrillic, Greek and accented letters: two bytes in UTF-8
_WIDE_PER_TOKEN = 1.0  # Chinese, Japanese, Korean and symbols: three bytes or more

FORMAT_VERSION = 1
_FILES_SHOWN = 12
_BAR_COLUMNS = 24
_NAME_COLUMNS = 44
# Each share has its own glyph, so that the chart reads without colour.
_GLYPHS = dict(zip(SHARES, "█▓▒░·", strict=True))
_PLAIN_GLYPHS = dict(zip(SHARES, "#x%=.", strict=True))
_COLOURS = dict(zip(SHARES, ("green", "red", "yellow", "cyan", "dim"), strict=True))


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
    """Measure the stores at `paths`. Nothing is written."""
    snapshots = open_stores(paths, options).snapshots
    return [_store_stats(plan_fixes(s, options, Policy(Tier.COMPACT)), options) for s in snapshots if s.focus]


def _store_stats(plan: Plan, options: Options) -> StoreStats:
    snapshot = plan.before
    linter = Linter(snapshot.store, options._replace(only=tuple(_SHARE_OF_RULE)))
    findings = check_notes(snapshot, Linter(snapshot.store, options), options)
    flagged = {finding.path for finding in findings if finding.rule in _SHARE_OF_RULE}
    # What moves to the archive or the cold index no longer loads, so it is saved.
    changes = [c for c in plan.changes if c.is_note and snapshot.store.role(c.name) is not Role.COLD_INDEX]
    savings = {change.name: len(change.before or b"") - len(change.after or b"") for change in changes}
    files = []
    for name in snapshot.focus:
        note, size = snapshot.note(name), len(snapshot.data(name) or b"")
        shares = dict.fromkeys(SHARES, 0) | {OTHER: size}
        if note and note.role in MEMORY:
            shares = _shares(note, list(_marked(note, linter if name in flagged else None)))
        tokens, limits = (estimate_tokens(note.document.text), list(_limits(snapshot, note))) if note else (0, [])
        files.append(
            FileStats(name, shown(snapshot.store.path(name)), size, tokens, shares, savings.get(name, 0), limits)
        )
    files.sort(key=lambda file: -file.size)
    return StoreStats(shown(snapshot.store.root), snapshot.store.profile.name, files, sum(savings.values()))


def _marked(note: Note, linter: Linter | None) -> Iterator[tuple[int, int, str]]:
    """The ranges that are not knowledge."""
    yield from ((start, end, OTHER) for start, end in note.logs)
    yield from ((e.gap, e.end, COPIES) for e in notepad.working_entries(note) if e.original is not None)
    order = list(_SHARE_OF_RULE)
    problems = [pair for pair in linter.problems(note) if pair[0].name in order] if linter else []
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


def estimate_tokens(text: str) -> int:
    """Scripts are told apart by their length in UTF-8, which needs no pass over the text in Python."""
    plain = len(text.encode("ascii", "ignore"))
    others = len(text) - plain
    wide = min(others, len(text.encode("utf-8", "replace")) - len(text) - others)
    return round(plain / _ASCII_PER_TOKEN + (others - wide) / _ALPHABETIC_PER_TOKEN + wide / _WIDE_PER_TOKEN)


def as_data(stores: list[StoreStats]) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "tokens_are_estimated": True,
        "stores": [
            {"path": s.path, "profile": s.profile, **_figures(s), "files": list(map(_file_data, s.files))}
            for s in stores
        ],
        "summary": {
            "files": sum(len(store.files) for store in stores),
            "bytes": sum(store.size for store in stores),
            "estimated_tokens": sum(store.tokens for store in stores),
            "compact_saves": sum(store.saved for store in stores),
        },
    }


def _figures(stats: StoreStats | FileStats) -> dict[str, Any]:
    return {"bytes": stats.size, "estimated_tokens": stats.tokens, "shares": stats.shares, "compact_saves": stats.saved}


def _file_data(file: FileStats) -> dict[str, Any]:
    limits = [{**limit._asdict(), "room": limit.room} for limit in file.limits]
    return {"path": file.path, **_figures(file), "limits": limits}


def chart(stores: list[StoreStats], style: Style, every_file: bool, plain: bool, flags: str = "") -> Iterator[str]:
    """`plain` is for a terminal that cannot draw blocks. The suggested command repeats `flags`."""
    glyphs = {share: (_PLAIN_GLYPHS if plain else _GLYPHS)[share] for share in SHARES}
    for store in stores:
        yield from _store_lines(store, style, glyphs, every_file)
        yield ""
    size, saved = sum(store.size for store in stores), sum(store.saved for store in stores)
    if saved > 0:
        share = f"{units.size(saved)} of {units.size(size)} ({_percent(saved, size)})"
        yield f"`memlint compact{flags}` would save {share}."
    elif any(file.saved > 0 for store in stores for file in store.files):
        yield "`memlint compact` would add as much to some files as it takes from others."
    else:
        yield "`memlint compact` would save nothing."
    yield "Token counts are estimates."


def _store_lines(store: StoreStats, style: Style, glyphs: dict[str, str], every_file: bool) -> Iterator[str]:
    totals = f"{units.counted(len(store.files), 'file')}, {units.size(store.size)}, ~{store.tokens:,} tokens"
    yield f"{style.paint(safe(store.path), 'bold')} ({store.profile}): {totals}"
    shares = store.shares.items()
    yield "  " + "  ".join(f"{style.paint(glyphs[s], _COLOURS[s])} {s} {_percent(n, store.size)}" for s, n in shares)
    files = [file for n, file in enumerate(store.files) if every_file or n < _FILES_SHOWN or _is_notable(file)]
    if not every_file:
        files = sorted(files, key=lambda file: not _is_notable(file))[: 2 * _FILES_SHOWN]
        files.sort(key=lambda file: -file.size)
    rows = [[_tail(file.name), units.size(file.size), f"~{file.tokens:,}", _saving(file)] for file in files]
    head, *lines = table([["file", "size", "tokens", "saves"], *rows])
    width = max(8, min(_BAR_COLUMNS, style.width - columns(head) - 32))
    yield style.paint(f"  {head}  {'':{width}}  room", "dim")
    for file, line in zip(files, lines, strict=True):
        cells = _cells(file, max(1, round(width * file.size / max(1, store.files[0].size))))
        bar = "".join(style.paint(glyphs[share] * count, _COLOURS[share]) for share, count in cells.items())
        yield f"  {line}  {bar}{' ' * (width - sum(cells.values()))}  {_room(file, style)}".rstrip()
    if hidden := len(store.files) - len(files):
        rest = units.size(store.size - sum(file.size for file in files))
        yield f"  and {units.counted(hidden, 'smaller file')}, {rest}; --all lists them"


def _is_notable(file: FileStats) -> bool:
    """Shown however small: it is over a limit, or has one of its own."""
    return len(file.limits) > 1 or any(limit.room < 0 for limit in file.limits)


def _cells(file: FileStats, length: int) -> dict[str, int]:
    """Rounded on the running total, so that the parts fill the bar exactly."""
    cells, total = dict[str, int](), 0
    for share in SHARES:
        total += file.shares[share]
        cells[share] = round(length * total / max(1, file.size)) - sum(cells.values())
    return cells


def _room(file: FileStats, style: Style) -> str:
    """The room left under a file's limits. The general size limit is left out if there is a tighter one."""
    limits = [limit for limit in file.limits if (limit.rule, limit.unit) != ("file-size", "bytes")] or file.limits
    return ", ".join(style.paint(_room_under(limit), "red" if limit.room < 0 else "dim") for limit in limits)


def _room_under(limit: Limit) -> str:
    amount = units.size(abs(limit.room)) if limit.unit == "bytes" else units.counted(abs(limit.room), limit.unit[:-1])
    return f"{amount} over" if limit.room < 0 else amount


def _saving(file: FileStats) -> str:
    return units.size(file.saved) if file.saved > 0 else "-"


def _percent(part: int, whole: int) -> str:
    share = 100 * part / max(1, whole)
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def _tail(name: str) -> str:
    """Shorten a long path from the left, which keeps the file's name."""
    name = tail = safe(name).replace("\n", "\\n")
    while columns(tail) > _NAME_COLUMNS:
        tail = tail[1:]
    return name if tail == name else f"...{tail[3:]}"
