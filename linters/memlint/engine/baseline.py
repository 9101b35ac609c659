"""Read, record and prune a store's baseline."""

import json
from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

from memlint.document.source import decode, parse_json
from memlint.engine.check import check_store
from memlint.engine.linter import Finding, Linter
from memlint.engine.new_findings import EarlierFindings, Mark, Pair, as_moved, pair_up, sketches_of
from memlint.engine.options import BASELINE, Options
from memlint.errors import MemlintError, Unreadable
from memlint.rules.catalog import RULES
from memlint.store.discover import Target
from memlint.store.note import Store
from memlint.store.snapshot import Snapshot
from memlint.store.visibility import private_name, private_notes
from memlint.system.paths import shown

FORMAT_VERSION = 1
FILES = BASELINE, private_name(BASELINE)


class DamagedBaseline(MemlintError):
    """The baseline does not parse. `memlint baseline` may replace it."""


class Recorded(NamedTuple):
    baseline: EarlierFindings  # the whole new baseline
    added: int
    dropped: int
    refused: list[Finding]  # secrets, which are never recorded

    def files(self, store: Store) -> dict[str, bytes | None]:
        """The new shared baseline, and that of the private notes. An empty baseline is no file."""
        marks = self.baseline.marks
        private = private_notes(store, (mark.name for mark in marks), BASELINE)
        parts = [mark for mark in marks if mark.name not in private], [mark for mark in marks if mark.name in private]
        return {
            name: to_bytes(self.baseline._replace(marks=part)) if part else None
            for name, part in zip(FILES, parts, strict=True)
        }


def not_in_baseline(snapshot: Snapshot, findings: list[Finding], options: Options) -> tuple[list[Finding], int]:
    """The findings that the baseline does not cover, and how many of its records are fixed."""
    baseline = _read(snapshot)
    pairs = pair_up(snapshot, findings, baseline)
    if _may_have_moved_in(snapshot, pairs, baseline):
        whole = snapshot.refocused(Target(snapshot.store, ("",)))
        old = Counter(p.finding for p in pair_up(whole, check_store(whole, options), baseline) if not p.is_new)
        return list((Counter(findings) - old).elements()), 0
    fixed = Counter(_judged(snapshot, baseline, options)) - Counter(pair.earlier for pair in pairs if pair.earlier)
    return [pair.finding for pair in pairs if pair.is_new], fixed.total()


def record(snapshot: Snapshot, options: Options, prune: bool) -> Recorded:
    """What lies outside this run's files and rules stays recorded. Pruning adds nothing, and raises no amount."""
    try:
        baseline = _read(snapshot)
    except DamagedBaseline:
        if prune or not (_is_whole(snapshot) or snapshot.store.loose) or options.select or options.ignore:
            raise
        baseline = EarlierFindings([], {})
    findings = check_store(snapshot, options)
    pairs = pair_up(snapshot, [found for found in findings if RULES[found.rule].can_be_baselined], baseline)
    paired = Counter(pair.earlier for pair in pairs if pair.earlier)
    judged = Counter(_judged(snapshot, baseline, options))
    kept = list((Counter(baseline.marks) - (judged | paired)).elements())
    if prune:
        marks = [now._replace(amount=min(now.amount, old.amount)) for _, now, old in pairs if old]
    else:
        marks = [pair.now for pair in pairs]
    sketches = baseline.sketches | sketches_of(snapshot, (mark.name for mark in marks))
    added = 0 if prune else sum(pair.is_new for pair in pairs)
    refused = [found for found in findings if RULES[found.rule].finds_secrets]
    return Recorded(EarlierFindings(kept + marks, sketches), added, (judged - paired).total(), refused)


def read(snapshot: Snapshot) -> EarlierFindings | None:
    """None if the store has no baseline. Raises `MemlintError` if it cannot be used."""
    parts = [part for name in FILES if (part := read_file(snapshot, name))]
    if not parts:
        return None
    sketches = {name: sketch for part in parts for name, sketch in part.sketches.items()}
    return EarlierFindings([mark for part in parts for mark in part.marks], sketches)


def read_file(snapshot: Snapshot, file_name: str) -> EarlierFindings | None:
    """One of the baseline's two files. None if it does not exist."""
    path = snapshot.store.path(file_name)
    if not snapshot.in_bounds(path):
        raise MemlintError(f"{shown(path)}: a link that leads out of the store; remove it")
    content = snapshot.content(file_name)
    if content is None:
        return None
    if isinstance(content, Unreadable):
        raise MemlintError(f"{shown(path)}: {content.cause}")
    try:
        table = parse_json(decode(content).text)
        if table["version"] > FORMAT_VERSION:
            raise MemlintError(f"{shown(path)}: baseline version {table['version']} needs a newer memlint")
        files = table["files"].items()
        marks = [_mark(name, row) for name, file in files for row in file["findings"]]
        return EarlierFindings(marks, {name: file.get("sketch", "").split() for name, file in files})
    except Unreadable as error:
        cause = error.cause
    except json.JSONDecodeError as error:
        is_conflict = error.doc.startswith("<<<<<<<", error.pos)
        fault = "a merge conflict is unresolved" if is_conflict else f"not valid JSON: {error.msg}"
        cause = f"line {error.lineno}: {fault}"
    except KeyError as error:
        cause = f"the key `{error.args[0]}` is missing"
    except (TypeError, AttributeError):
        cause = "a value has the wrong type"
    remedy = "Repair it, record it anew with `memlint baseline`, or pass --no-baseline."
    raise DamagedBaseline(f"{shown(path)}: the baseline is broken: {cause}. {remedy}")


def to_bytes(baseline: EarlierFindings) -> bytes:
    files = []
    for name, marks in groupby(sorted(baseline.marks), key=lambda mark: mark.name):
        rows = ",\n".join(f"        {_dumps(_row(mark))}" for mark in marks)
        sketch = _dumps(" ".join(baseline.sketches.get(name, ())))
        files.append(f'    {_dumps(name)}: {{\n      "sketch": {sketch},\n      "findings": [\n{rows}\n      ]\n    }}')
    listed = ",\n".join(files)
    # Only a file name that is not UTF-8 can hold a lone surrogate, and the escape is valid JSON.
    return f'{{\n  "version": {FORMAT_VERSION},\n  "files": {{\n{listed}\n  }}\n}}\n'.encode(
        "utf-8", "backslashreplace"
    )


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _row(mark: Mark) -> dict[str, object]:
    row = {"rule": mark.rule, "text": mark.text, "amount": mark.amount, "fingerprint": mark.key}
    return {field: value for field, value in row.items() if value}


def _mark(name: str, row: Any) -> Mark:
    mark = Mark(name, row["rule"], row.get("text", ""), row["fingerprint"], row.get("amount", 0))
    if list(map(type, mark)) != [str, str, str, str, int]:
        raise TypeError
    try:
        name.encode("utf-8", "surrogateescape"), mark.text.encode()
    except UnicodeError:
        raise TypeError from None
    return mark


def _read(snapshot: Snapshot) -> EarlierFindings:
    """The baseline without the records that may not be in one, such as a secret's that was typed in."""
    baseline = read(snapshot) or EarlierFindings([], {})
    marks = [mark for mark in baseline.marks if mark.rule not in RULES or RULES[mark.rule].can_be_baselined]
    return baseline._replace(marks=marks)


def _is_whole(snapshot: Snapshot) -> bool:
    return "" in snapshot.target.folders


def _judged(snapshot: Snapshot, baseline: EarlierFindings, options: Options) -> list[Mark]:
    """The records that this run would have found again, if they still held."""
    names = set(snapshot.focus)
    if _is_whole(snapshot):
        others = {mark.name for mark in baseline.marks} - names
        names.update(name for name in others if not snapshot.exists(name) or snapshot.is_excluded(name))
    rules = Linter(snapshot.store, options).selection.names
    return [mark for mark in baseline.marks if mark.name in names and mark.rule in rules]


def _may_have_moved_in(snapshot: Snapshot, pairs: list[Pair], baseline: EarlierFindings) -> bool:
    """Whether a finding is recorded for a file outside this run. Only a look at that file tells a move from a copy."""
    if _is_whole(snapshot) or snapshot.store.loose:
        return False
    unknown = {as_moved(pair.now) for pair in pairs if pair.earlier is None} - {None}
    judged = set(snapshot.focus)
    return bool(unknown) and any(mark.name not in judged and as_moved(mark) in unknown for mark in baseline.marks)
