"""Unreadable files, merge conflicts and secrets."""

import re
from collections.abc import Iterator

from memlint.document.secrets import credentials_in_bytes
from memlint.rules.rule import ERROR, MEMORY, WARNING, Problem, note_rule, store_rule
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

    A byte-order mark names the encoding; without one it is UTF-8. The message says where reading fails. The file is
    never changed, its bytes are still searched for a `secret`, and the run goes on.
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
        from memlint.rules.integrity.damage import is_elision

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
            from memlint.rules.integrity.loss import lost_entries

            lost, total = lost_entries(snapshot, name, before)
            if lost:
                message = f"{lost} of the {total} entries that the last commit has are gone, and are nowhere else"
                remedy = "If that was not meant, see `git diff HEAD` for this file and bring them back."
                yield Problem(0, 0, message, remedy, name=name, key="")


@note_rule("integrity", ERROR, roles=frozenset(Role))
def secret(note: Note) -> Iterator[Problem]:
    """The file holds a credential: a known token shape, a private key, or a password.

    A password counts in a URL, or if it looks random and is given to a name such as `password`, `DB_PASS`, `пароль` or
    `密码`: in a connection string, a command or a sentence. So do 20 random characters given to `secret`, `token` or
    `api_key`. Placeholders, variable references and hashes are no finding.

    Memory is pushed on every commit. Code blocks, frontmatter and files that cannot be decoded are searched too. Every
    output hides the value, and its entry is safe from removal, so it cannot reach the archive.
    """
    document = note.document
    for start, end, kind in document.credentials:
        yield secret_problem(kind, start, end)
    if document.source.encoding != "utf-8":  # UTF-8 that was appended to such a file is not in its text.
        for _, kind, value in credentials_in_bytes(document.data):
            if value not in document.text.replace("\0", ""):
                yield secret_problem(kind)._replace(key=value)


def secret_problem(kind: str, start: int = 0, end: int = 0) -> Problem:
    return Problem(start, end, f"this looks like {kind}", "Revoke it, and write down where it is kept instead.")
