"""Every version that git has of the files in a source. The number of git calls does not grow with the files."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from memlint.mirror.content import with_lf
from memlint.store.git import answer, blob_id, is_shallow, read_blobs, repo_root, split_names, try_git
from memlint.store.paths import name_in

Versions = dict[str, set[str]]  # blob ids, by name in the source
_REGULAR_FILE = "100"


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
