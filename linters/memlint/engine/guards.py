"""What no rule can override: ignore comments, secrets, and protected text."""

from bisect import bisect_right

from memlint.document.edits import Span
from memlint.engine.selection import is_named
from memlint.repairs.fix import Fix
from memlint.rules.model import Problem, Rule
from memlint.store.note import Note, overlaps

# `keep` speaks for an entry's worth; it does not excuse damage.
_KEPT_FROM = ("content", "stale-note", "cold-entry")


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
    from memlint.document.credentials import find_credentials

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
