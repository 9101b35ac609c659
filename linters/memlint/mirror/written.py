"""What `sync` and `adopt` have written, so that uncommitted work on both sides is not later taken for an edit.

It is kept in the user's state folder, where no branch can forge it. It holds digests, never content.
"""

import json
import os
from typing import NamedTuple

from memlint.disk import files
from memlint.disk.ledger import Ledger
from memlint.errors import MemlintError, Unreadable
from memlint.mirror.content import digest, line_digests
from memlint.mirror.pairs import Pair
from memlint.store.paths import shown
from memlint.store.reading import read_bytes

FORMAT_VERSION = 1
_KEPT_PER_FILE = 21  # `undo` can take a file this far back


class Write(NamedTuple):
    digest: str
    staged: str = ""  # sync: the blob that git's index had for the source at the time
    new_lines: tuple[str, ...] = ()  # adopt: digests of the lines that the edit brought

    def accounts_for(self, copy: bytes, source: bytes) -> bool:
        """Once an adopted edit has left the source, as after `undo`, the copy is again its only home."""
        return digest(copy) == self.digest and (not self.new_lines or line_digests(source) >= set(self.new_lines))


def recall_writes(pair: Pair) -> dict[str, list[Write]]:
    """By name, oldest first. A damaged record counts as empty, which only makes `sync` more careful."""
    path = _path(pair)
    try:
        record = json.loads(read_bytes(path) or b"")
        if record["version"] > FORMAT_VERSION:
            raise MemlintError(f"{shown(path)}: written by a newer memlint; upgrade to use it")
        return {
            name: [Write(str(content), str(staged), tuple(map(str, lines))) for content, staged, lines in rows]
            for name, rows in record["files"].items()
        }
    except (Unreadable, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def remember_writes(pair: Pair, writes: dict[str, Write]) -> None:
    """The caller holds the ledger's lock."""
    known = recall_writes(pair)
    for name, write in writes.items():
        known[name] = [*known.get(name, []), write][-_KEPT_PER_FILE:]
    files.replace(_path(pair), json.dumps({"version": FORMAT_VERSION, "files": known}).encode(), mode=0o600)


def _path(pair: Pair) -> str:
    key = digest(os.fsencode(f"{pair.source}\0{pair.target}"))
    return Ledger.of_user(pair.top).part("mirror", f"{key}.json")
