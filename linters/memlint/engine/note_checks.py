"""Run the note rules on one file. The result depends on nothing but the arguments, so it can be cached."""

import os
from bisect import bisect_right
from datetime import date
from typing import NamedTuple

from memlint import limits
from memlint.document.blocks import wording
from memlint.document.credentials import credentials_in_bytes
from memlint.document.links import Link
from memlint.engine.findings import Finding, make_finding
from memlint.engine.guards import has_fix
from memlint.engine.problems import note_problems
from memlint.engine.selection import Selection, is_named
from memlint.errors import MemlintError, Unreadable, as_own_fault
from memlint.rules.damage import fence_closings
from memlint.rules.integrity import secret, secret_problem, unreadable_file
from memlint.rules.model import MEMORY, Problem, Rule
from memlint.store.note import Note
from memlint.store.store import Store


class Checked(NamedTuple):
    findings: list[Finding]  # `path` is the file's name in the store
    links: list[Link]
    cacheable: bool = True


def check_bytes(store: Store, selection: Selection, today: date, name: str, content: bytes | Unreadable) -> Checked:
    try:
        note = content if isinstance(content, Unreadable) else Note(store, name, content, today)
    except Unreadable as error:
        note = error
    if isinstance(note, Note):
        return check_note(note, selection)
    return _unreadable(store, selection, name, note, content if isinstance(content, bytes) else None)


def check_note(note: Note, selection: Selection) -> Checked:
    try:
        findings = _findings(note, selection)
        findings += _below_open_fences(note, selection, findings)
        has_secret = note.document.credentials or any(finding.rule == secret.name for finding in findings)
        # Whether a file is a leftover can depend on the files beside it.
        return Checked(findings, note.links, cacheable=not (has_secret or note.leftover))
    except Unreadable as error:
        return _unreadable(note.store, selection, note.name, error, note.document.data)
    except MemlintError:
        raise
    except Exception as error:
        return _unreadable(note.store, selection, note.name, as_own_fault(error), note.document.data)


def _findings(note: Note, selection: Selection) -> list[Finding]:
    return [reported(rule, p, selection, note.name, note) for rule, p in note_problems(note, selection) if not p.silent]


def _below_open_fences(note: Note, selection: Selection, known: list[Finding]) -> list[Finding]:
    """What the rules find in the text that unclosed fences hide. It has no fix until they are closed."""
    document = note.document
    closings = fence_closings(document) if note.role in MEMORY else []
    if not closings:
        return []
    added = [document.line_of(edit.start) + count for count, edit in enumerate(closings, 1)]
    seen = {(finding.rule, finding.line) for finding in known}
    uncovered = []
    for finding in _findings(note.with_bytes(document.source.edited(closings)), selection):
        line, end_line = (number - bisect_right(added, number) for number in (finding.line, finding.end_line))
        if finding.line > added[0] and (finding.rule, line) not in seen:
            uncovered.append(finding._replace(line=line, end_line=end_line, fix=None))
    return uncovered


def reported(rule: Rule, problem: Problem, selection: Selection, path: str, note: Note | None = None) -> Finding:
    """The problem with the severity that the user chose, and with its fix if the guards allow that."""
    severity = selection.severity(rule, problem.severity)
    finding = make_finding(rule, severity, path, problem, note.document if note else None)
    return finding.fixed_by(rule.fixed_by) if has_fix(problem, note) else finding


def _unreadable(store: Store, selection: Selection, name: str, error: Unreadable, data: bytes | None) -> Checked:
    """The secrets are findings of their own, since a baseline may cover the file's being unreadable."""
    ignored = store.settings.ignored_in(store.path(name), name)
    findings = []
    if unreadable_file.name in selection.names and not is_named(unreadable_file, ignored):
        # A file that is too big to search counts as new whenever it grows.
        amount = _size_past_limit(store.path(name)) if data is None else 0
        problem = Problem(0, 0, error.cause, error.remedy, key="", amount=amount)
        findings.append(reported(unreadable_file, problem, selection, name))
    if data and secret.name in selection.names and not is_named(secret, ignored):
        for line, kind, value in credentials_in_bytes(data):
            finding = reported(secret, secret_problem(kind)._replace(key=wording(value)), selection, name)
            findings.append(finding._replace(line=line, end_line=line))
    return Checked(findings, [], cacheable=False)


def _size_past_limit(path: str) -> int:
    try:
        size = os.lstat(path).st_size
    except OSError:
        return 0
    return size if size > limits.FILE_BYTES else 0
