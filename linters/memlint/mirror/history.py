"""Earlier versions of mirrored files: those in git, and those that `sync` or `adopt` wrote.

It is kept in the user's state folder, where no branch can forge it. It holds digests, never content.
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
from memlint.system.git import answer, blob_id, is_shallow, read_blobs, repo_root, split_names, try_git
from memlint.system.paths import name_in, shown

Versions = dict[str, set[str]]  # blob ids, by name in the source
_REGULAR_FILE = "100"

FORMAT_VERSION = 1
_KEPT_PER_FILE = 21  # `undo` can take a file this far back


class Tracked(NamedTuple):
    mode: str
    blob: str
    is_sparse: bool  # left out of the checkout, not deleted


class History:
    """Each part is read when first asked for. Outside a repository, all are empty."""

    def __init__(self, source: str) -> None:
        self._repo = repo_root(source)
        self._folder = name_in(self._repo, source) if self._repo else ""
        self._blobs: dict[str, bytes] = {}

    @cached_property
    def index(self) -> dict[str, Tracked]:
        rows = (row.split("\t", 1) for row in split_names(self._git("ls-files", "-z", "-t", "--stage")))
        fields = ((self._name(path), head.split()) for head, path in rows)
        return {name: Tracked(mode, blob, tag == "S") for name, (tag, mode, blob, _) in fields}

    @cached_property
    def committed(self) -> Versions:
        """On the current branch."""
        return self._versions("HEAD")

    @cached_property
    def elsewhere(self) -> Versions:
        """Only on other branches, in the stash, or in commits since amended or rebased."""
        return self._versions("--all", "--reflog", "--not", "HEAD")

    @cached_property
    def is_shallow(self) -> bool:
        return self._repo is not None and is_shallow(self._repo)

    @cached_property
    def _trusts_run_bits(self) -> bool:
        return self._repo is None or answer(self._repo, "config", "--bool", "core.fileMode") != "false"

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
            blobs = read_blobs(self._repo, sorted(set(ids) - self._blobs.keys()))
            self._blobs |= {blob: with_lf(data) for blob, data in blobs.items()}

    def contents(self, ids: set[str]) -> list[bytes]:
        return [self._blobs[blob] for blob in ids if blob in self._blobs]

    def holds(self, ids: set[str], data: bytes) -> bool:
        """Whether `data` is one of these versions. One that git stores with other line ends must be loaded first."""
        plain, sample = with_lf(data), next(iter(ids), "")
        return any(blob_id(version, like=sample) in ids for version in {data, plain}) or plain in self.contents(ids)

    def _versions(self, *revisions: str) -> Versions:
        commits = self._git("rev-list", "--full-history", *revisions)
        # With -c a merge shows what it made itself, such as a resolved conflict.
        options = ("--stdin", "--no-commit-id", "--root", "-r", "-c", "--raw", "-z", "--no-renames", "--no-abbrev")
        fields = split_names(self._git("diff-tree", *options, stdin=commits) if commits else None)
        versions: Versions = {}
        for row, path in zip(fields[0::2], fields[1::2], strict=False):
            columns = row.lstrip(":").split()  # each parent's mode, the new mode, their ids likewise, a status
            if columns[len(columns) // 2 - 1].startswith(_REGULAR_FILE):
                versions.setdefault(self._name(path), set()).add(columns[-2])
        return versions

    def _name(self, path: str) -> str:
        return path[len(self._folder) :].removeprefix("/")

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        return try_git(self._repo, *arguments, "--", self._folder or os.curdir, stdin=stdin) if self._repo else None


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
