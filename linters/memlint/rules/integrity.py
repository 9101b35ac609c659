"""The integrity family: damage, leaks, and ignore comments that have outlived their cause."""

import re
from collections.abc import Iterator

from memlint.document.directives import Directive
from memlint.errors import did_you_mean
from memlint.repairs.fix import Fix, Piece
from memlint.rules.clutter import comment_removal
from memlint.rules.model import ERROR, MEMORY, WARNING, Problem, Tier, Trial, note_rule, review_rule, store_rule
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

# A short line that opens as a placeholder does. A stamped entry or a task opens with a bracket too.
_ASIDE = re.compile(
    r"\n[ \t>*_#/-]{0,12}+(?:\[(?![ x]\]|\d{4})|[{(（【<…]|\.\.\.|(?:The r|R)e(?:st|maining) |Остальн|其[余餘])"
    r"[^\n]{3,140}+(?![^\n])"
)


@note_rule("integrity", ERROR, roles=frozenset())
def unreadable_file(note: Note) -> Iterator[Problem]:
    """A file is not text, cannot be opened, or is past a hard limit.

    The message names the cause, such as the likely legacy encoding. The file is never changed, and the run goes on.
    """
    yield from ()  # There is no note to look at, so the engine reports this one.


@note_rule("integrity", ERROR, roles=MEMORY | {Role.OTHER})
def conflict_marker(note: Note) -> Iterator[Problem]:
    """A merge left its conflict markers in the file.

    The agent reads both sides as true. No fix touches the file until the conflict is resolved.

    ## Flagged
    ```markdown
    <<<<<<< HEAD
    - Deploys need the VPN.
    =======
    - Deploys go through the bastion.
    >>>>>>> main
    ```
    """
    for start, end in note.document.conflicts:
        yield Problem(
            start, end, "a merge conflict is unresolved", "Keep what is true of both sides, and delete the markers."
        )


@note_rule("integrity", ERROR)
def elided_content(note: Note) -> Iterator[Problem]:
    """A placeholder stands where the agent left out the text while rewriting the file.

    It is a line of its own, and speaks of the text itself. A remark such as `(existing users are kept)` is no finding.

    ## Flagged
    ```markdown
    [... remaining entries unchanged ...]
    ```
    """
    document = note.document
    for match in _ASIDE.finditer(f"\n{document.text}"):
        from memlint.rules.elision import is_elision

        start, end = match.start(), match.end() - 1
        if is_elision(match[0][1:]) and document.prose[start:end].strip(" \x1a"):
            yield Problem(start, end, "a placeholder stands for text that was left out", "Bring it back from git.")


@store_rule("integrity", WARNING)
def lost_content(snapshot: Snapshot) -> Iterator[Problem]:
    """A file has lost more than half of the entries that the last commit holds.

    Agents sometimes overwrite a file that they meant to extend. Entries that were reworded, moved to another file or
    archived are not lost, and neither is changelog. At least five entries must be gone; child items and table rows
    count as entries here.
    """
    judged = set(snapshot.focus)
    for name, before in sorted(snapshot.committed.items()):
        if snapshot.data(name) != before and (name in judged or snapshot.was_deleted(name)):
            from memlint.rules.loss import lost_entries

            lost, total = lost_entries(snapshot, name, before)
            if lost:
                message = f"{lost} of the {total} entries that the last commit has are gone, and are nowhere else"
                remedy = "If that was not meant, see `git diff HEAD` for this file and bring them back."
                yield Problem(0, 0, message, remedy, name=name, key="")


@note_rule("integrity", ERROR, roles=frozenset(Role))
def secret(note: Note) -> Iterator[Problem]:
    """The file holds a credential: a known token shape, a private key, or a password in a URL.

    Memory is pushed on every commit. Code blocks and frontmatter are searched too; placeholders and hashes are no
    finding. Every output hides the value, and its entry is safe from removal, so it cannot reach the archive.
    """
    for start, end, kind in note.document.credentials:
        yield Problem(start, end, f"this looks like {kind}", "Revoke it, and write down where it is kept instead.")


@review_rule("integrity", WARNING, Tier.FIX)
def unused_suppression(snapshot: Snapshot, trial: Trial) -> Iterator[Problem]:
    """An ignore comment hides nothing.

    It would hide a later, real finding. A misspelt rule name is reported but not removed.

    ## Flagged
    ```markdown
    <!-- memlint: ignore junk-comment -->
    - Bind mounts hide the image's files.
    ```

    ## Fixed
    ```markdown
    - Bind mounts hide the image's files.
    ```
    """
    for name in snapshot.focus:
        data = snapshot.data(name) or b""
        note = snapshot.note(name) if b"<!--" in data or b"\0" in data else None
        for directive in note.directives if note else ():
            if note and directive.verb != "keep" and "unused-suppression" not in directive.names:
                yield from _judge_directive(note, directive, trial)


def _judge_directive(note: Note, directive: Directive, trial: Trial) -> Iterator[Problem]:
    unused, hints = [], []
    for rule in directive.names or (None,):
        lines = trial.flagged_lines(note.name, rule)
        if not directive.covers_any(lines or []):
            unused.append(rule)
        if rule and lines is None:
            hints.append(f"there is no rule `{rule}`{did_you_mean(rule, trial.known_names())}")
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
