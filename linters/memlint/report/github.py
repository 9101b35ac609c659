"""Output for GitHub Actions: annotations, and the job summary page."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from memlint.engine.linter import Finding
from memlint.engine.run import Result
from memlint.engine.since import Resized
from memlint.report.next_steps import Arguments, clearing_commands, manual_findings
from memlint.report.terminal import clipped, printable, safe
from memlint.report.text import advice
from memlint.rules.catalog import RULES
from memlint.rules.rule import ERROR
from memlint.system.git import repo_root
from memlint.system.paths import is_within, name_in, shown
from memlint.units import counted, size

# Leaks and damage, then what is wrong with a whole file, then single entries.
_FAMILY_ORDER = ("integrity", "size", "paths", "frontmatter", "mirror", "state")

# GitHub drops a page over 1 MiB whole. These keep it below that even if every character is escaped.
_MOST_ROWS = 100
_LONGEST_CELL = 300
# What could start markup, a link, a mention, a formula or a new cell. An underscore inside a word cannot.
_MARKUP = r"[&<>\\`*\[\]|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."


@cache
def repo_name(path: str, here: str) -> str:
    """A finding's path from the top of its repository, wherever memlint was started."""
    full = os.path.normpath(os.path.join(here, path))
    top = repo_root(here)
    top = top if top and is_within(full, top) else repo_root(os.path.dirname(full))
    return name_in(top, full) if top else path


def most_important_first(findings: list[Finding]) -> list[Finding]:
    """Errors first. Rules take turns, and so do a rule's files, so that a flood cannot push the rest out of sight."""
    in_file, in_rule = Counter[tuple[str, str]](), Counter[str]()

    def turn_in_file(finding: Finding) -> int:
        in_file[finding.rule, finding.path] += 1
        return in_file[finding.rule, finding.path]

    def rank(finding: Finding) -> tuple[bool, bool, int, int]:
        in_rule[finding.rule] += 1
        family = RULES[finding.rule].family
        order = _FAMILY_ORDER.index(family) if family in _FAMILY_ORDER else len(_FAMILY_ORDER)
        return finding.severity != ERROR, finding.rule != "secret", in_rule[finding.rule], order

    return sorted(sorted(findings, key=turn_in_file), key=rank)


def annotations(findings: list[Finding]) -> list[str]:
    """GitHub shows ten of each severity beside the code, and the rest only in the log."""
    here, lines = os.getcwd(), []
    for finding in most_important_first(findings):
        place: dict[str, object] = {"file": repo_name(finding.path, here), "line": finding.line}
        # A column is only allowed within one line.
        place |= {"col": finding.column} if finding.end_line == finding.line else {"endLine": finding.end_line}
        text = f"{printable(finding.message)}\n{printable(advice(finding))}"
        lines.append(_command(finding.severity, text.rstrip(), {**place, "title": f"memlint {finding.rule}"}))
    return lines


def remark(level: str, text: str) -> str:
    """A `notice`, `warning` or `error` that belongs to no file."""
    return _command(level, safe(text), {"title": "memlint"})


def plain(line: str) -> str:
    """A printable line for the log, which the runner must not take for a command, in either syntax."""
    return line.replace("##[", "## [") if not line.lstrip().startswith("::") else plain(f"|{line}")


def _command(level: str, text: str, properties: dict[str, object]) -> str:
    values = {key: _escaped(str(value)).replace(":", "%3A").replace(",", "%2C") for key, value in properties.items()}
    return f"::{level} {','.join(f'{key}={value}' for key, value in values.items())}::{_escaped(text)}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def job_summary(result: Result, arguments: Arguments, since: str | None) -> str:
    """`arguments` go after the suggested commands."""
    new = "new " * (since is not None)
    counts = f"{counted(result.errors, f'{new}error')}, {counted(result.warnings, f'{new}warning')}"
    scope = f"Checked {counted(result.files, 'file')}" + (f" against {_code(since[:12])}." if since else ".")
    if result.known:
        source = "that the changed files had before" if since else "in the baseline"
        scope += f" Left out: {counted(result.known, 'finding')} {source}."
    parts = [f"## memlint: {counts if result.findings else f'no {new}findings'}", scope]
    parts += [f"> {_text(notice)}" for notice in result.notices[:_MOST_ROWS]]
    if result.findings:
        parts += [*_fixes(result, arguments), "### Findings", *_findings(result.findings)]
    return "\n\n".join([*parts, *(_size_changes(result.resized) if since else _sizes(result))]) + "\n"


def failure_summary(cause: str) -> str:
    return f"## memlint could not run\n\n{_text(cause, 10 * _LONGEST_CELL)}\n"


def _fixes(result: Result, arguments: Arguments) -> list[str]:
    steps = [
        f"- {_code(command, 10 * _LONGEST_CELL)} clears {count:,}"
        for command, count in clearing_commands(result.findings, arguments)
    ]
    if manual := len(manual_findings(result.findings)):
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
    """For a run with no base to compare with: the files that have findings, largest first."""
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
