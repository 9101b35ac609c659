"""Advise on entries that are being saved. Their writer can still answer, so a weaker sign counts than in a check."""

from collections.abc import Iterable

from memlint.classify.opening import opens_with_work
from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Entry
from memlint.engine.linter import Finding, Linter, make_finding
from memlint.engine.options import Options
from memlint.rules.catalog import RULES
from memlint.rules.rule import Problem
from memlint.store.note import Note
from memlint.store.profiles import Role

_RULE = "likely-changelog"
CHANGELOG_RULES = ("changelog-dump", _RULE)
_MESSAGE = "the entry tells of work done, and gives no reason or rule"
_HELP = "Keep only the lesson: the cause, rule or gotcha. Git already has the history."


def changelog_lines(findings: Iterable[Finding]) -> set[int]:
    """One finding may cover a whole list."""
    spans = (range(found.line, found.end_line + 1) for found in findings if found.rule in CHANGELOG_RULES)
    return {line for span in spans for line in span}


def bare_reports(note: Note, entries: Iterable[Entry], found: list[Finding]) -> list[Finding]:
    """A finding for each entry that opens with finished work, unless one of the note's `found` says so already."""
    if note.role not in (Role.NOTE, Role.PAGE, Role.INDEX):
        return []
    linter, path = Linter(note.store, Options()), note.shown_path
    flagged = changelog_lines(finding for finding in found if finding.path == path)
    findings = []
    for entry in entries:
        if note.document.line_of(entry.start) in flagged or note.in_log(entry) or is_receipt(entry):
            continue
        span = entry.start, entry.end
        if opens_with_work(entry) and all(linter.runs(rule, note, span) for rule in CHANGELOG_RULES):
            problem = Problem(*span, _MESSAGE, _HELP)
            findings.append(make_finding(RULES[_RULE], problem, linter.selection, path, note.document))
    return findings
