"""Unreadable files, merge conflicts and secrets."""

import os
from collections.abc import Iterator

from memlint import errors
from memlint.document.blocks import wording
from memlint.document.secrets import REPEAT, Leak, credentials_in_bytes
from memlint.errors import Unreadable
from memlint.rules.rule import ERROR, MEMORY, Harm, Problem, note_rule
from memlint.store.note import Note
from memlint.store.profiles import Role


def _why_unreadable(path: str, error: Unreadable, data: bytes | None) -> Iterator[tuple[int, Problem]]:
    # A file that is too big to search counts as new whenever it grows.
    amount = _size_past_limit(path) if data is None else 0
    yield 1, Problem(0, 0, error.cause, error.remedy, key="", amount=amount)


def _size_past_limit(path: str) -> int:
    try:
        size = os.lstat(path).st_size
    except OSError:
        return 0
    return size if size > errors.FILE_BYTES else 0


@note_rule("integrity", ERROR, roles=frozenset(), check_unreadable=_why_unreadable)
def unreadable_file(note: Note) -> Iterator[Problem]:
    """A file is not text, cannot be opened, or is past a hard limit.

    Files must be UTF-8 unless they have a byte-order mark. memlint leaves the file unchanged, searches its bytes for
    secrets, and goes on.

    ## Flagged
    A note that was saved as Latin-1, where é is the byte E9.

    ```markdown
    The caf<E9> uploads menus.
    ```
    """
    yield from ()  # A note is readable; `_why_unreadable` reports the other files.


@note_rule("integrity", ERROR, roles=MEMORY | {Role.OTHER})
def conflict_marker(note: Note) -> Iterator[Problem]:
    """A merge left its conflict markers in the file.

    The agent reads both sides as true. No fix touches the file until you resolve the conflict.

    ## Flagged
    ```markdown
    <<<<<<< HEAD
    Use npm.
    =======
    Use pnpm.
    >>>>>>> main
    ```
    """
    for start, end in note.document.conflicts:
        yield Problem(
            start, end, "a merge conflict is unresolved", "Keep what is true of both sides, and delete the markers."
        )


def _secrets_in_bytes(path: str, error: Unreadable, data: bytes | None) -> Iterator[tuple[int, Problem]]:
    """These are findings of their own, since a baseline may cover the file's being unreadable."""
    for line, kind, value in credentials_in_bytes(data) if data else ():
        yield line, _secret_problem(kind)._replace(key=wording(value))


@note_rule("integrity", ERROR, roles=frozenset(Role), check_unreadable=_secrets_in_bytes, harm=Harm.LEAK)
def secret(note: Note) -> Iterator[Problem]:
    """The file holds a credential: a known token shape, a private key, or a password.

    Revoke it, since memory is often pushed on every commit. Whole files are searched, and so is the archive. A password
    counts in a URL, or if it looks random or like a word with a number, and follows a label such as `DB_PASS`,
    "password is", `пароль` or `密码`. The label may head a table's column or end the line above, and `-p` of a login
    command is one too. A long random value counts after `secret`, `token`, `api_key` or `Bearer`. Placeholders,
    variables and hashes are allowed. Wherever the store repeats the value, memlint never prints it or archives its
    entry.

    ## Flagged
    ```markdown
    - The staging password is Sunflower42.
    ```
    """
    document = note.document
    for start, end, kind in document.credentials:
        if kind != REPEAT:
            yield _secret_problem(kind, start, end)
    if document.source.encoding != "utf-8":  # UTF-8 that was appended to such a file is not in its text.
        for _, kind, value in credentials_in_bytes(document.data):
            if value not in document.text.replace("\0", ""):
                yield _secret_problem(kind)._replace(key=value)


def archived_secret(leak: Leak) -> Problem:
    """The problem of a secret in a record of the archive."""
    remedy = "Revoke it, and delete the value from this line."
    return Problem(0, 0, f"the archived text holds {leak.kind}", remedy, key=wording(leak.value))


def _secret_problem(kind: str, start: int = 0, end: int = 0) -> Problem:
    return Problem(start, end, f"this looks like {kind}", "Revoke it, and write down where it is kept instead.")
