"""Findings for an agent: a few lines, since each one costs context."""

from collections import Counter

from memlint.engine.findings import Finding
from memlint.report.terminal import clipped, printable, safe
from memlint.rules.model import ERROR

_LINES = 5
_MESSAGE_WIDTH = 300


def advice_text(findings: list[Finding]) -> str:
    if not findings:
        return ""
    shown = _most_telling(findings)
    lines = [f"memlint: please correct what you just wrote to {findings[0].path}:"]
    advised = set()
    for finding in shown:
        remedy = "" if finding.help in advised else f" {finding.help}"
        advised.add(finding.help)
        lines.append(f"- line {finding.line}, {finding.rule}: {clipped(finding.message, _MESSAGE_WIDTH)}.{remedy}")
    if rest := Counter(finding.rule for finding in findings) - Counter(finding.rule for finding in shown):
        lines.append(f"- and more: {', '.join(f'{count} {rule}' for rule, count in rest.items())}.")
    return safe("\n".join(map(printable, lines)))


def _most_telling(findings: list[Finding]) -> list[Finding]:
    """A secret first, then one of each rule before a second of any, and errors before warnings."""
    seen, ranks = Counter[str](), []
    for finding in findings:
        ranks.append((seen[finding.rule], finding.rule != "secret", finding.severity != ERROR))
        seen[finding.rule] += 1
    return [findings[index] for index in sorted(sorted(range(len(findings)), key=ranks.__getitem__)[:_LINES])]
