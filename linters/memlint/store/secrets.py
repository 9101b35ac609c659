"""The secrets in a store's archive, and the files that repeat a known one."""

import json
import os

from memlint.document.known_secrets import known_secrets, occurrences
from memlint.document.secrets import Leak, detect_credentials
from memlint.store.note import OWN_FOLDER
from memlint.store.snapshot import Snapshot
from memlint.system.paths import name_in


def holds_known_secret(data: bytes) -> bool:
    """Whether a file has one of the values that this run knows."""
    if not known_secrets():
        return False
    text = data.replace(b"\0", b"").decode("utf-8", "replace")
    return any(occurrences(text, known_secrets()))


def archive_names(snapshot: Snapshot) -> list[str]:
    """The archive's files, as names in the store."""
    store = snapshot.store
    if not os.path.isdir(store.path(OWN_FOLDER)):
        return []
    from memlint.store.archive import archive_paths  # It loads OpenSSL, which a clean check does not need.

    return [name_in(store.root, path) for path in archive_paths(store) if snapshot.in_bounds(path)]


def leaks_in_archive(data: bytes) -> list[Leak]:
    """The credentials in an archive file, each with the line of its record."""
    leaks = []
    for number, line in enumerate(data.decode("utf-8-sig", "replace").split("\n"), 1):
        text = _as_in_note(line)
        leaks += [Leak(number, kind, text[start:end]) for start, end, kind in detect_credentials(text)]
    return leaks


def _as_in_note(line: str) -> str:
    """A record's text below its headings and lead-in. A damaged record is searched as it stands."""
    try:
        record = json.loads(line)
        return "\n".join([*record["section"], record["lead_in"], record["text"]])
    except (ValueError, KeyError, TypeError, RecursionError):
        return line
