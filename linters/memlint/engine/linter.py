"""Run the selected rules on one note, and turn their problems into findings and allowed fixes."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from memlint import errors
from memlint.document.blocks import wording
from memlint.document.document import Document
from memlint.document.links import Link
from memlint.document.secrets import credentials_in_bytes, redact
from memlint.document.source import Span, line_end
from memlint.engine.options import Selection, is_named
from memlint.errors import MemlintError, Unreadable, as_own_fault
from memlint.fixes.fix import Fix
from memlint.rules.integrity.damage import fence_closings
from memlint.rules.integrity.files import secret, secret_problem, unreadable_file
from memlint.rules.rule import MEMORY, Problem, Rule, Scope, Tier, Trial, hidden
from memlint.store.note import Note, Store, overlaps
from memlint.store.snapshot import Snapshot

_QUOTE_BEFORE, _QUOTE_AFTER = 200, 200

# `keep` speaks for an entry's worth; it does not excuse damage.
_KEPT_FROM = ("content", "stale-note", "cold-entry")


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
    return size if size > errors.FILE_BYTES else 0


def raw_problems(rule: Rule, note: Note) -> list[Problem]:
    """A note rule runs once per note, however often it is asked."""
    if rule.name not in note.memo:
        note.memo[rule.name] = list(rule.check(note)) if note.role in rule.roles else []
    problems: list[Problem] = note.memo[rule.name]
    return problems


def note_problems(note: Note, selection: Selection, tier: Tier | None = None) -> Iterator[tuple[Rule, Problem]]:
    """With a `tier`, only of the rules that it fixes."""
    for rule in _wanted(selection.rules(Scope.NOTE), tier):
        for problem in raw_problems(rule, note):
            if not is_named(rule, note.ignored) and not is_suppressed(rule, problem, note):
                yield rule, problem


def store_problems(
    snapshot: Snapshot, selection: Selection, trial: Trial, tier: Tier | None = None
) -> Iterator[tuple[Rule, Problem]]:
    """Those on the judged files, and those elsewhere that involve a judged or deleted file."""
    store, concerned = snapshot.store, {*snapshot.focus, *snapshot.target.deleted}
    for rule in _wanted(selection.rules(Scope.STORE, Scope.REVIEW), tier):
        for problem in rule.check(snapshot, trial) if rule.scope is Scope.REVIEW else rule.check(snapshot):
            name = problem.name
            if concerned.isdisjoint((name, *problem.involves)) and not snapshot.was_deleted(name):
                continue
            if snapshot.is_excluded(name) or is_named(rule, store.settings.ignored_in(store.path(name), name)):
                continue
            note = snapshot.note(name)
            if note is None or not is_suppressed(rule, problem, note):
                yield rule, problem


def _wanted(rules: list[Rule], tier: Tier | None) -> list[Rule]:
    return rules if tier is None else [rule for rule in rules if rule.fixed_by and rule.fixed_by <= tier]


def is_suppressed(rule: Rule, problem: Problem, note: Note) -> bool:
    if not note.directives:
        return False
    by_rule = note.memo.setdefault("suppressed lines", {})
    if rule.name not in by_rule:
        by_rule[rule.name] = _suppressed_lines(rule, note)
    line = note.document.line_of(problem.start)
    return overlaps(by_rule[rule.name], line, line + 1)


def _suppressed_lines(rule: Rule, note: Note) -> list[Span]:
    spans: list[Span] = []
    for directive in sorted(note.directives, key=lambda directive: directive.first_line):
        names = _KEPT_FROM if directive.verb == "keep" else directive.names
        if is_named(rule, names) or (not names and rule.name != "unused-suppression"):
            start, end = directive.first_line, directive.last_line + 1
            if spans and start <= spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
    return spans


def has_fix(problem: Problem, note: Note | None) -> bool:
    """As `allowed_fix`, without working out a costly fix where nothing could forbid it."""
    if callable(problem.fix) and note and not (note.protected or note.document.credentials):
        return True
    return allowed_fix(problem, note) is not None


def allowed_fix(problem: Problem, note: Note | None) -> Fix | None:
    fix = problem.fix() if callable(problem.fix) else problem.fix
    if fix is None or note is None:
        return None
    if not (note.protected or note.document.credentials or note.directives):
        return fix
    verdicts = note.memo.setdefault("allowed", {})  # Many problems may share one large fix.
    if id(fix) not in verdicts:
        verdicts[id(fix)] = fix, _allowed(fix, note)
    allowed: Fix | None = verdicts[id(fix)][1]
    return allowed


def _allowed(fix: Fix, note: Note) -> Fix | None:
    spans: list[Span] = [(edit.start, edit.end) for edit in fix.edits] + [(b.start, b.end) for b in fix.drop]
    if fix.delete_file or fix.plain_encoding:
        spans.append((0, len(note.document.text)))
    if any(overlaps(note.protected, start, end) for start, end in spans):
        return None
    return None if note.document.credentials and _takes_a_secret(fix, note) else fix


def _takes_a_secret(fix: Fix, note: Note) -> bool:
    """A fix may re-quote a line that holds a secret, but never drop or archive it."""
    from memlint.document.secrets import find_credentials

    text, secrets = note.document.text, note.document.credentials

    def within(start: int, end: int) -> list[str]:
        found = []
        for index in range(bisect_right(secrets, start, key=lambda secret: secret.end), len(secrets)):
            if secrets[index].start >= end:
                break
            found.append(text[secrets[index].start : secrets[index].end])
        return found

    written = "".join(edit.text for edit in fix.edits)
    return (
        fix.delete_file
        or any(within(block.start, block.end) for block in fix.drop)
        or any(secret not in written for edit in fix.edits for secret in within(edit.start, edit.end))
        or any(find_credentials("\n".join([*piece.section, piece.lead_in, piece.text])) for piece in fix.pieces)
    )
