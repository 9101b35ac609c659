"""`--format github`: workflow commands, which GitHub Actions shows as annotations."""

import os

from memlint.engine.findings import Finding
from memlint.report.hosted import most_important_first, repo_name
from memlint.report.terminal import printable, safe
from memlint.report.text import advice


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
