"""Artifact descriptors: state that points to a file, and says what that file held."""

import hashlib
import ntpath
import os
from collections.abc import Iterator
from typing import Any

from memlint.document.fields import Path
from memlint.errors import Unreadable
from memlint.store.ages import days_since, moment_of
from memlint.store.paths import is_in_work_tree, is_within
from memlint.store.reading import read_bytes
from memlint.store.snapshot import Snapshot
from memlint.store.state import State

SCHEMA = "omc-descriptor"
INLINE_BYTES = 2048
_KEYS = ("descriptionArtifact", "resultArtifact", "contentArtifact", "promptArtifact", "responseArtifact")


def descriptors(state: State) -> Iterator[tuple[Path, Any]]:
    """What stands under the host's keys for them, and whatever else has their shape."""
    for path, value in state.walk():
        has_shape = isinstance(value, dict) and {"path", "retention"} <= value.keys() and "kind" in value
        if has_shape or (path and path[-1] in _KEYS and value is not None):
            yield path, value


def staleness(snapshot: Snapshot, descriptor: dict[str, Any]) -> tuple[str, str] | None:
    """The key that no longer holds, and how, as the end of a sentence about the artifact."""
    expiry = moment_of(descriptor.get("expiresAt"))
    if expiry is not None and days_since(expiry, snapshot.today) > 0:
        return "expiresAt", f"expired on {str(descriptor['expiresAt'])[:10]}"
    places = _places(snapshot, descriptor["path"])
    path = next(filter(os.path.exists, places), None)
    if path is None:
        return ("path", "is gone") if places else None
    if not os.path.isfile(path):
        return None
    size, recorded = os.path.getsize(path), descriptor.get("sizeBytes")
    if type(recorded) is int and size != recorded:
        return "sizeBytes", f"has {size:,} bytes, not the {recorded:,} recorded"
    digest = descriptor.get("contentHash")
    try:
        data = read_bytes(path) if isinstance(digest, str) and len(digest) == 64 else None
    except Unreadable:
        return None
    if data is not None and hashlib.sha256(data).hexdigest() != str(digest).lower():
        return "contentHash", "has changed: its hash is not the one recorded"
    return None


def _places(snapshot: Snapshot, written: str) -> list[str]:
    """Where the artifact can be. None are outside the repository or, without one, the folder that holds the store."""
    root = snapshot.store.root
    project, own_name = os.path.split(root)
    bounds = snapshot.repo or project
    path = written.replace("\\", "/")
    if "\0" in path or not path.isprintable() or path.startswith("~"):
        return []
    if not (path.startswith("/") or ntpath.splitdrive(path)[0]):
        guesses = [os.path.join(project, path), os.path.join(root, path)]
    elif os.path.isabs(path) and not path.startswith("//") and is_within(os.path.realpath(path), bounds):
        guesses = [path]
    else:  # From another machine, or from before the project moved.
        guesses = [os.path.join(root, inner) for inner in path.split(f"/{own_name}/")[1:][-1:]]
    real = [os.path.realpath(guess) for guess in guesses]
    allowed = [path for path in real if is_in_work_tree(path, bounds)]
    return allowed if real[:1] == allowed[:1] else []
