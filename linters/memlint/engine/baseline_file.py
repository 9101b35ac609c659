"""The baseline's format: JSON, sorted, with one finding on a line, so that it diffs and merges well."""

import json
from itertools import groupby
from typing import Any

from memlint.document.source import decode
from memlint.engine.known import Known, Mark
from memlint.engine.options import BASELINE
from memlint.errors import MemlintError, Unreadable
from memlint.store.paths import shown
from memlint.store.reading import parse_json
from memlint.store.snapshot import Snapshot

FORMAT_VERSION = 1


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
