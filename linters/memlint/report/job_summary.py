"""The Action's page: the findings, the size of each file, and the command that fixes them, as Markdown."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from memlint.engine.findings import Finding
from memlint.engine.run import Result
from memlint.engine.since import Resized
from memlint.report.hosted import most_important_first, repo_name
from memlint.report.summary import clearing_commands
from memlint.report.terminal import clipped, printable, safe
from memlint.store.paths import shown
from memlint.units import counted, size

# GitHub drops a page over 1 MiB whole. These keep it below that even if every character is escaped.
_MOST_ROWS = 100
_LONGEST_CELL = 300
# What could start markup, a link, a mention, a formula or a new cell. An underscore inside a word cannot.
_MARKUP = r"[&<>\\`*\[\]|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."


def render(result: Result, arguments: str, since: str | None) -> str:
    """`arguments` go after the suggested commands."""
    new = "new " * (since is not None)
    counts = f"{counted(result.errors, f'{new}error')}, {counted(result.warnings, f'{new}warning')}"
    scope = f"Checked {counted(result.files, 'file')}" + (f" against {_code(since[:12])}." if since else ".")
    if result.known:
        scope += f" Left out: {counted(result.known, 'finding')} {'from before' if since else 'in the baseline'}."
    parts = [f"## memlint: {counts if result.findings else f'no {new}findings'}", scope]
    parts += [f"> {_text(notice)}" for notice in result.notices[:_MOST_ROWS]]
    if result.findings:
        parts += [*_fixes(result, arguments), "### Findings", *_findings(result.findings)]
    return "\n\n".join([*parts, *(_size_changes(result.resized) if since else _sizes(result))]) + "\n"


def failure(cause: str) -> str:
    return f"## memlint could not run\n\n{_text(cause, 10 * _LONGEST_CELL)}\n"


def _fixes(result: Result, arguments: str) -> list[str]:
    steps = [
        f"- {_code(command, 10 * _LONGEST_CELL)} clears {count:,}"
        for command, count in clearing_commands(result, arguments)
    ]
    if manual := sum(finding.fix is None for finding in result.findings):
        steps.append(f"- {manual:,} need{'s' * (manual == 1)} your attention; `memlint rule NAME` explains a rule")
    return ["### To fix", "\n".join(steps)]


def _findings(findings: list[Finding]) -> list[str]:
    here, parts = os.getcwd(), []
    if len(findings) > _MOST_ROWS // 5:
        by_rule = Counter((finding.rule, finding.severity) for finding in findings).most_common()
        parts += _table("| Rule | Severity | Count |\n|---|---|--:|", [[*kind, f"{n:,}"] for kind, n in by_rule])
    rows = (
        [f.severity, f.rule, _code(f"{repo_name(f.path, here)}:{f.line}"), f"{_text(f.message)}. {_text(f.help)}"]
        for f in most_important_first(findings)[:_MOST_ROWS]
    )
    return parts + _table("| Severity | Rule | Where | What |\n|---|---|---|---|", list(rows), len(findings))


def _size_changes(resized: Sequence[Resized]) -> list[str]:
    here, rows = os.getcwd(), []
    for path, before, after in sorted(resized, key=lambda file: -abs((file.after or 0) - (file.before or 0))):
        growth = (after or 0) - (before or 0)
        ends = ["new" if before is None else size(before), "deleted" if after is None else size(after)]
        rows.append([_code(repo_name(path, here)), *ends, "+" * (growth > 0) + size(growth)])
    return ["### Size", *_table("| File | Before | After | Change |\n|---|--:|--:|--:|", rows)] if rows else []


def _sizes(result: Result) -> list[str]:
    """With nothing to compare with: the files that have findings, largest first."""
    here, faulty = os.getcwd(), {finding.path for finding in result.findings}
    files = ((shown(s.store.path(name)), len(s.data(name) or b"")) for s in result.snapshots for name in s.focus)
    largest: Iterable[tuple[str, int]] = sorted(files, key=lambda file: -file[1]) if faulty else ()
    rows = [[_code(repo_name(path, here)), size(length)] for path, length in largest if path in faulty]
    return ["### Size", *_table("| File | Size |\n|---|--:|", rows)] if rows else []


def _table(head: str, rows: list[list[str]], total: int = 0) -> list[str]:
    table = "\n".join([head, *(f"| {' | '.join(row)} |" for row in rows[:_MOST_ROWS])])
    more = (total or len(rows)) - _MOST_ROWS
    return [table, f"… and {more:,} more."] if more > 0 else [table]


def _text(text: str, longest: int = _LONGEST_CELL) -> str:
    """A message, whose own backticks become code and everything else stays text."""
    pieces = re.split("`([^`]+)`", _line(text, longest))
    return "".join(f"<code>{_inert(piece)}</code>" if n % 2 else _inert(piece) for n, piece in enumerate(pieces))


def _code(text: str, longest: int = _LONGEST_CELL) -> str:
    return f"<code>{_inert(_line(text, longest))}</code>"


def _line(text: str, longest: int) -> str:
    return clipped(printable(safe(text)), longest)


def _inert(text: str) -> str:
    return re.sub(_MARKUP, lambda match: f"&#{ord(match[0])};", text)
