"""Earlier versions of mirrored files: those in git, and those that `sync` or `adopt` wrote.

The record of those writes is in the user's state folder, where no branch can forge it. It holds only digests.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from memlint.disk import files
from memlint.disk.journal import Ledger
from memlint.document.source import read_bytes
from memlint.errors import MemlintError, Unreadable
from memlint.mirror.pairs import Pair
from memlint.system.git import Entry, Repo, blob_id, repo_root
from memlint.system.paths import name_in, shown

Versions = dict[str, set[str]]  # blob ids, by name in the source

FORMAT_VERSION = 1
_KEPT_PER_FILE = 21  # `undo` can take a file this far back


class History:
    """Each part is read when first asked for. Outside a repository, all are empty."""

    def __init__(self, source: str) -> None:
        root = repo_root(source)
        self._repo = Repo(root, check=False) if root else None
        self._folder = name_in(root, source) if root else ""
        self._blobs: dict[str, bytes] = {}

    @cached_property
    def index(self) -> dict[str, Entry]:
        entries = self._repo.entries(self._folder or os.curdir) if self._repo else {}
        return {self._name(path): entry for path, entry in entries.items()}

    @cached_property
    def committed(self) -> Versions:
        """On the current branch."""
        return self._versions(off_branch=False)

    @cached_property
    def elsewhere(self) -> Versions:
        """Only on other branches, in the stash, or in commits since amended or rebased."""
        return self._versions(off_branch=True)

    @cached_property
    def is_shallow(self) -> bool:
        return self._repo is not None and self._repo.is_shallow()

    @cached_property
    def _trusts_run_bits(self) -> bool:
        return self._repo is None or self._repo.flag("core.fileMode") is not False

    def denies_run_bit(self, name: str) -> bool:
        """Some file systems show every file as executable; git then knows better."""
        return (name not in self.index or self.index[name].mode != "100755") and not self._trusts_run_bits

    def staged(self, name: str) -> str:
        return self.index[name].blob if name in self.index else ""

    def on_branch(self, name: str) -> set[str]:
        """The committed versions and the staged one."""
        return {*self.committed.get(name, ()), self.staged(name)} - {""}

    def anywhere(self, name: str) -> set[str]:
        return self.on_branch(name) | self.elsewhere.get(name, set())

    def load(self, ids: Iterable[str]) -> None:
        """Fetch contents in one go, for `holds` and `contents`."""
        if self._repo:
            blobs = self._repo.blobs(sorted(set(ids) - self._blobs.keys()))
            self._blobs |= {blob: with_lf(data) for blob, data in blobs.items()}

    def contents(self, ids: set[str]) -> list[bytes]:
        return [self._blobs[blob] for blob in ids if blob in self._blobs]

    def holds(self, ids: set[str], data: bytes) -> bool:
        """Whether `data` is one of these versions. One that git stores with other line ends must be loaded first."""
        plain, sample = with_lf(data), next(iter(ids), "")
        return any(blob_id(version, like=sample) in ids for version in {data, plain}) or plain in self.contents(ids)

    def _versions(self, off_branch: bool) -> Versions:
        if self._repo is None:
            return {}
        folder = self._folder or os.curdir
        versions: Versions = {}
        for change in self._repo.changes_in(self._repo.commits_touching(folder, off_branch), folder):
            if change.is_regular:
                versions.setdefault(self._name(change.name), set()).add(change.blob)
        return versions

    def _name(self, path: str) -> str:
        return path[len(self._folder) :].removeprefix("/")


class Write(NamedTuple):
    digest: str
    staged: str = ""  # sync: the blob that git's index had for the source at the time
    new_lines: tuple[str, ...] = ()  # adopt: digests of the lines that the edit brought

    def accounts_for(self, copy: bytes, source: bytes) -> bool:
        """Whether this write explains the copy. Not if the source has lost the adopted lines, as after `undo`."""
        return digest(copy) == self.digest and (not self.new_lines or line_digests(source) >= set(self.new_lines))


def read_writes(pair: Pair) -> dict[str, list[Write]]:
    """By name, oldest first. A damaged record counts as empty, which only makes `sync` more careful."""
    path = _record_path(pair)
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


def record_writes(pair: Pair, writes: dict[str, Write]) -> None:
    """The caller holds the ledger's lock."""
    known = read_writes(pair)
    for name, write in writes.items():
        known[name] = [*known.get(name, []), write][-_KEPT_PER_FILE:]
    files.replace(_record_path(pair), json.dumps({"version": FORMAT_VERSION, "files": known}).encode(), mode=0o600)


def _record_path(pair: Pair) -> str:
    key = digest(os.fsencode(f"{pair.source}\0{pair.target}"))
    return Ledger.of_user(pair.top).part("mirror", f"{key}.json")


def with_lf(data: bytes) -> bytes:
    """Binary data stays as it is."""
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def with_line_ends_of(model: bytes, data: bytes) -> bytes:
    data = with_lf(data)
    uses_crlf = model.count(b"\r\n") * 2 > model.count(b"\n")
    return data.replace(b"\n", b"\r\n") if uses_crlf and b"\0" not in data else data


def digest(data: bytes) -> str:
    return hashlib.sha256(with_lf(data)).hexdigest()[:32]


def line_digests(data: bytes) -> set[str]:
    return set(map(digest, set(data.splitlines())))


def distance(one: bytes, other: bytes) -> int:
    """How many distinct lines only one of the two has."""
    return len(set(one.splitlines()) ^ set(other.splitlines()))
