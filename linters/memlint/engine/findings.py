"""A rule's problem, as the user gets it: with lines, a severity, and no secret in it."""

from typing import NamedTuple

from memlint.document.blocks import wording
from memlint.document.credentials import redact
from memlint.document.document import Document
from memlint.document.edits import line_end
from memlint.rules.model import Problem, Rule, Tier, hidden

_QUOTE_BEFORE, _QUOTE_AFTER = 200, 200


class Finding(NamedTuple):
    """The fields up to `fix` are those of `--format json`. The rest serve memlint's own reports."""

    rule: str
    severity: str
    path: str
    line: int
    column: int
    end_line: int
    message: str
    help: str
    fix: str | None
    quote: tuple[str, str, str] = ("", "", "")  # the first line: before, at and after the fault
    key: str = ""  # a digest of what is wrong, the same wherever the text or its file moves
    amount: int = 0

    def fixed_by(self, tier: Tier | None) -> "Finding":
        return self._replace(fix=None if tier is None else "fix" if tier is Tier.FIX else "compact")


def make_finding(rule: Rule, severity: str, path: str, problem: Problem, document: Document | None) -> Finding:
    """`document` may be None for a problem with a whole file."""
    import hashlib  # A clean run has no findings, and saves loading OpenSSL.

    start, end = problem.start, problem.end
    line = end_line = column = 1
    quote, words = ("", "", ""), problem.key
    if document is not None and end:
        line, end_line = document.line_of(start), document.line_of(max(start, end - 1))
        first = document.line_starts[line - 1]
        column = start - first + 1
        window = document.text[start : start + _QUOTE_AFTER]
        last = start + line_end(window, 0)
        marks = max(first, start - _QUOTE_BEFORE), start, min(end, last), last
        quote = hidden(document, *marks[0:2]), hidden(document, *marks[1:3]), hidden(document, *marks[2:4])
        if words is None:  # Keys are written to files, except a secret's own.
            words = wording(document.text[start:end] if rule.name == "secret" else hidden(document, start, end))
    key = hashlib.sha256(f"{rule.name}\n{words or ''}".encode("utf-8", "replace")).hexdigest()[:16]
    texts = redact(problem.message), redact(problem.help)
    return Finding(rule.name, severity, path, line, column, end_line, *texts, None, quote, key, problem.amount)


def in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda found: (found.path, found.line, found.column, found.rule, found.message))
