"""Read, record and prune a store's baseline."""

import json
from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

from memlint.document.source import decode, parse_json
from memlint.engine.check import check_store, selection_for
from memlint.engine.linter import Finding
from memlint.engine.new_findings import Known, Mark, Pair, as_moved, pair_up, sketches_of
from memlint.engine.options import BASELINE, Options
from memlint.errors import MemlintError, Unreadable
from memlint.store.discover import Target
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown

FORMAT_VERSION = 1

# A secret has to be revoked. Lost content is a finding only until the next commit.
NEVER_RECORDED = ("secret", "lost-content")


class DamagedBaseline(MemlintError):
    """One that recording anew may replace."""


def read(snapshot: Snapshot) -> Known | None:
    path = snapshot.store.path(BASELINE)
    if not snapshot.in_bounds(path):
        raise MemlintError(f"{shown(path)}: a link that leads out of the store; remove it")
    content = snapshot.content(BASELINE)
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
        return Known(marks, {name: file.get("sketch", "").split() for name, file in files})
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


def to_bytes(known: Known) -> bytes:
    files = []
    for name, marks in groupby(sorted(known.marks), key=lambda mark: mark.name):
        rows = ",\n".join(f"        {_dumps(_row(mark))}" for mark in marks)
        sketch = _dumps(" ".join(known.sketches.get(name, ())))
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


class Recorded(NamedTuple):
    known: Known  # the whole new baseline
    added: int
    dropped: int
    refused: list[Finding]


def sift(snapshot: Snapshot, findings: list[Finding], options: Options) -> tuple[list[Finding], int]:
    """The findings that the baseline does not cover, and how many of its records are fixed."""
    known = _read(snapshot)
    pairs = pair_up(snapshot, findings, known)
    if _may_have_moved_in(snapshot, pairs, known):
        whole = snapshot.refocused(Target(snapshot.store, ("",)))
        old = Counter(p.finding for p in pair_up(whole, check_store(whole, options), known) if not p.is_new)
        return list((Counter(findings) - old).elements()), 0
    fixed = Counter(_judged(snapshot, known, options)) - Counter(pair.earlier for pair in pairs if pair.earlier)
    return [pair.finding for pair in pairs if pair.is_new], fixed.total()


def record(snapshot: Snapshot, options: Options, prune: bool) -> Recorded:
    """What lies outside this run's files and rules stays recorded. Pruning adds nothing, and raises no amount."""
    try:
        known = _read(snapshot)
    except DamagedBaseline:
        if prune or not (_is_whole(snapshot) or snapshot.store.loose) or options.select or options.ignore:
            raise
        known = Known([], {})
    findings = check_store(snapshot, options)
    pairs = pair_up(snapshot, [found for found in findings if found.rule not in NEVER_RECORDED], known)
    paired = Counter(pair.earlier for pair in pairs if pair.earlier)
    judged = Counter(_judged(snapshot, known, options))
    kept = list((Counter(known.marks) - (judged | paired)).elements())
    if prune:
        marks = [now._replace(amount=min(now.amount, earlier.amount)) for _, now, earlier in pairs if earlier]
    else:
        marks = [pair.now for pair in pairs]
    sketches = known.sketches | sketches_of(snapshot, (mark.name for mark in marks))
    added = 0 if prune else sum(pair.is_new for pair in pairs)
    refused = [found for found in findings if found.rule == "secret"]
    return Recorded(Known(kept + marks, sketches), added, (judged - paired).total(), refused)


def write(snapshot: Snapshot, options: Options, prune: bool, run_id: str) -> tuple[Recorded, list[str]]:
    """In a transaction, so that `memlint undo` takes it back. An empty baseline is no file. Returns notices too."""
    from memlint.engine.plan import Plan
    from memlint.engine.write import plan_and_write

    tries: list[Recorded] = []

    def make_plan(current: Snapshot, _busy: frozenset[str]) -> Plan:
        tries.append(record(current, options, prune))
        data = to_bytes(tries[-1].known) if tries[-1].known.marks else None
        return Plan(current, current.with_changes({BASELINE: data}), [], Counter(), [])

    notices = plan_and_write(snapshot, make_plan, "memlint baseline", run_id).notices
    return tries[-1], notices


def _read(snapshot: Snapshot) -> Known:
    """Not even a record that someone typed in hides a secret."""
    known = read(snapshot) or Known([], {})
    return known._replace(marks=[mark for mark in known.marks if mark.rule not in NEVER_RECORDED])


def _is_whole(snapshot: Snapshot) -> bool:
    return "" in snapshot.target.folders


def _judged(snapshot: Snapshot, known: Known, options: Options) -> list[Mark]:
    """The records that this run would have found again, if they still held."""
    names = set(snapshot.focus)
    if _is_whole(snapshot):
        others = {mark.name for mark in known.marks} - names
        names.update(name for name in others if not snapshot.exists(name) or snapshot.is_excluded(name))
    rules = selection_for(snapshot, options).names
    return [mark for mark in known.marks if mark.name in names and mark.rule in rules]


def _may_have_moved_in(snapshot: Snapshot, pairs: list[Pair], known: Known) -> bool:
    """Whether a finding is recorded for a file outside this run. Only a look at that file tells a move from a copy."""
    if _is_whole(snapshot) or snapshot.store.loose:
        return False
    unknown = {as_moved(pair.now) for pair in pairs if pair.earlier is None} - {None}
    judged = set(snapshot.focus)
    return bool(unknown) and any(mark.name not in judged and as_moved(mark) in unknown for mark in known.marks)
