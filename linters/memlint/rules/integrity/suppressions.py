"""Ignore comments that hide nothing, or that do harm."""

from collections.abc import Iterator

from memlint.document.directives import KEEP_MARK, Directive
from memlint.errors import did_you_mean
from memlint.fixes.fix import Fix, Piece
from memlint.rules.content.clutter import comment_removal
from memlint.rules.rule import ERROR, WARNING, Harm, OtherRules, Problem, Revision, Tier, meta_rule
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot


def _with_directives(snapshot: Snapshot) -> Iterator[str]:
    """The judged files that may have one, to judge by their bytes."""
    for name in snapshot.focus:
        data = snapshot.data(name) or b""
        if (b"<" in data and b"<!--" in data and b"memlint" in data.lower()) or b"\0" in data:
            yield name


def _affected(revision: Revision) -> Iterator[str]:
    """A comment may have hidden a finding that depends on another file."""
    return _with_directives(revision.now)


@meta_rule("integrity", WARNING, Tier.FIX, checks_suppressions=True, harm=Harm.CLUTTER, affected=_affected)
def unused_suppression(snapshot: Snapshot, other_rules: OtherRules) -> Iterator[Problem]:
    """An ignore comment hides nothing, or makes the host drop its entry.

    It could hide a real finding later, so the fix removes it. A misspelt rule name is only reported. Hermes takes any
    ignore comment for a prompt injection and loads no entry that has one, so there it is an error.

    ## Flagged
    ```markdown
    <!-- memlint: ignore junk-comment -->
    Deploys need the VPN.
    ```

    ## Fixed
    ```markdown
    Deploys need the VPN.
    ```
    """
    for note in filter(None, map(snapshot.note, _with_directives(snapshot))):
        for directive in note.directives:
            unused = []
            if directive.verb != "keep" and "unused-suppression" not in directive.names:
                unused = list(_judge_directive(note, directive, other_rules))
            if _is_refused_by_host(note, directive):
                yield _refusal(note, directive, unused)
            else:
                yield from unused


def _is_refused_by_host(note: Note, directive: Directive) -> bool:
    comment = note.document.text[directive.start : directive.end].lower()
    return any(word in comment for word in note.profile.refused_in_comments)


def _refusal(note: Note, directive: Directive, unused: list[Problem]) -> Problem:
    """It keeps the fix of a comment that also hides nothing."""
    message = "the host takes this comment for an injection, and leaves its whole entry out of the prompt"
    remedy = f"Delete it. Use `{KEEP_MARK}`, or `per-file-ignores` in the config."
    fix = unused[0].fix if unused else None
    return Problem(directive.start, directive.end, message, remedy, fix, note.name, severity=ERROR)


def _judge_directive(note: Note, directive: Directive, other_rules: OtherRules) -> Iterator[Problem]:
    unused, hints = [], []
    for rule in directive.names or (None,):
        lines = other_rules.flagged_lines(note.name, rule)
        if not directive.covers_any(lines or []):
            unused.append(rule)
        if rule and lines is None:
            hints.append(f"there is no rule `{rule}`{did_you_mean(rule, other_rules.known_names())}")
    if not unused:
        return
    start, end, text = directive.start, directive.end, note.document.text
    used = [rule for rule in directive.names if rule not in unused]
    fix: Fix | None = comment_removal(note.document, start, end)
    if used:
        fix = Fix.editing(start, end, f"<!-- memlint: {directive.verb} {', '.join(used)} -->")
    if any(hint.endswith("?") for hint in hints) or (used and not directive.is_bare):
        fix = None
    elif fix and not directive.is_bare:
        fix = fix._replace(pieces=(Piece("entry", text[start:end]),))
    what = f"no {' or '.join(f'`{rule}`' for rule in unused)} finding" if directive.names else "nothing"
    yield Problem(
        start, end, hints[0] if hints else f"the comment hides {what}", "Delete or correct it.", fix, note.name
    )
