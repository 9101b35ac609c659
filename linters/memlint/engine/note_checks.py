"""Run the note rules on one file. The result depends on nothing but the arguments, so it can be cached."""

from datetime import date
from typing import NamedTuple

from memlint.document.links import Link
from memlint.engine.findings import Finding, make_finding
from memlint.engine.guards import has_fix
from memlint.engine.problems import note_problems
from memlint.engine.selection import Selection, is_named
from memlint.errors import MemlintError, Unreadable, as_own_fault
from memlint.rules.catalog import RULES
from memlint.rules.model import Problem, Rule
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
    return check_note(note, selection) if isinstance(note, Note) else _unreadable(store, selection, name, note)


def check_note(note: Note, selection: Selection) -> Checked:
    try:
        problems = note_problems(note, selection)
        findings = [reported(rule, p, selection, note.name, note) for rule, p in problems if not p.silent]
        return Checked(findings, note.links, cacheable=not note.document.credentials)
    except Unreadable as error:
        return _unreadable(note.store, selection, note.name, error)
    except MemlintError:
        raise
    except Exception as error:
        return _unreadable(note.store, selection, note.name, as_own_fault(error))


def reported(rule: Rule, problem: Problem, selection: Selection, path: str, note: Note | None = None) -> Finding:
    """The problem with the severity that the user chose, and with its fix if the guards allow that."""
    severity = selection.severity(rule, problem.severity)
    finding = make_finding(rule, severity, path, problem, note.document if note else None)
    return finding.fixed_by(rule.fixed_by) if has_fix(problem, note) else finding


def _unreadable(store: Store, selection: Selection, name: str, error: Unreadable) -> Checked:
    rule = RULES["unreadable-file"]
    if rule.name not in selection.names or is_named(rule, store.settings.ignored_in(store.path(name), name)):
        return Checked([], [], cacheable=False)
    problem = Problem(0, 0, error.cause, error.remedy, key="")
    return Checked([reported(rule, problem, selection, name)], [], cacheable=False)
