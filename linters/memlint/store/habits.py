"""How a store's owner writes notes, where the host leaves that open."""

import re

from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

_FENCE = rb"(?:\xef\xbb\xbf)?\s*+---"


def opens_with_fence(snapshot: Snapshot, name: str) -> bool:
    """Whether the file seems to have frontmatter. It is not parsed."""
    return bool(re.match(_FENCE, snapshot.data(name) or b""))


def goes_without_frontmatter(snapshot: Snapshot) -> bool:
    """Whether most of the notes have none."""
    notes = [name for name in snapshot.with_role(Role.NOTE) if not snapshot.store.is_log(name)]
    return 2 * sum(opens_with_fence(snapshot, name) for name in notes) < len(notes)
