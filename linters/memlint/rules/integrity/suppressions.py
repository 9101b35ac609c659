"""Ignore comments that hide nothing."""

from collections.abc import Iterator

from memlint.document.directives import Directive
from memlint.errors import did_you_mean
from memlint.fixes.fix import Fix, Piece
from memlint.rules.content.clutter import comment_removal
from memlint.rules.rule import WARNING, Harm, OtherRules, Problem, Revision, Tier, review_rule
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


@review_rule("integrity", WARNING, Tier.FIX, checks_suppressions=True, harm=Harm.CLUTTER, affected=_affected)
def unused_suppression(snapshot: Snapshot, other_rules: OtherRules) -> Iterator[Problem]:
    """An ignore comment hides nothing.

    It could hide a real finding later, so the fix removes it. A misspelt rule name is only reported.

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
            if directive.verb != "keep" and "unused-suppression" not in directive.names:
                yield from _judge_directive(note, directive, other_rules)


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
