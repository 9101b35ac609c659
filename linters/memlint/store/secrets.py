"""Search a whole store for secrets, its archive included, so that their values are hidden wherever they recur."""

import json
import os

from memlint.document.known_secrets import known_secrets, occurrences, remember_secrets, telling_values
from memlint.document.secrets import Leak, credentials_in_bytes, detect_credentials
from memlint.store.note import OWN_FOLDER
from memlint.store.snapshot import Snapshot
from memlint.system.paths import name_in


def learn_secrets(snapshot: Snapshot) -> bool:
    """Make the store's secrets known to this run. Returns whether any is new.

    It reads each file that the run has not searched yet, so call it only when there is text to show or to move.
    """
    archived = set(archive_names(snapshot))
    values: set[str] = set()
    for name in {*snapshot.names, *snapshot.focus, *archived}:
        data = snapshot.data(name) or b""
        if data not in snapshot.secrets:
            leaks = leaks_in_archive(data) if name in archived else credentials_in_bytes(data)
            snapshot.secrets[data] = telling_values(leak.value for leak in leaks)
        values |= snapshot.secrets[data]
    if not remember_secrets(values):
        return False
    snapshot.forget_notes()  # What the rules have worked out for them may quote a value.
    return True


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
