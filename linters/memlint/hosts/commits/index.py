"""Git's index, as the commit that is being made sees it."""

import os
from collections.abc import Mapping
from functools import cached_property

from memlint.hosts.git_facts import Entry, following_index, index_entries
from memlint.store import git

_REGULAR = "100"


class Index:
    """Names start at the top of the repository. Git's own variables say which index file is meant."""

    def __init__(self, repo: str) -> None:
        self.repo = repo
        options = ("--cached", "--raw", "-z", "--no-renames", "--no-abbrev", "--ita-invisible-in-index")
        fields = git.split_names(git.git(repo, "diff", *options))
        rows = {name: row.split() for row, name in zip(fields[0::2], fields[1::2], strict=True)}
        self.staged = {name: row[3] for name, row in rows.items() if row[1].startswith(_REGULAR)}
        self.deleted = [name for name, row in rows.items() if row[4] == "D"]

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return index_entries(self.repo)

    def contents(self, names: list[str]) -> dict[str, bytes]:
        """Of staged files; those past the size limit are left out."""
        blobs = git.read_blobs(self.repo, (self.staged[name] for name in names))
        return {name: blobs[self.staged[name]] for name in names if self.staged[name] in blobs}

    def holds(self, name: str, data: bytes | None) -> bool:
        """Whether `git add` of these bytes would change nothing, as with converted line ends."""
        entry = self.entries.get(name)
        if entry is None or data is None:
            return entry is None and data is None
        return entry.mode.startswith(_REGULAR) and self._hash(data, f"--path={name}") == entry.blob

    def stage(self, changes: Mapping[str, bytes | None]) -> None:
        """All at once, and from the bytes given: what is on disk by now may hold someone's newer edit."""
        rows = {name: self._row(name, data) for name, data in changes.items()}
        self._update(rows, {})
        if variables := following_index():
            entries = index_entries(self.repo, env=variables)
            self._update({n: row for n, row in rows.items() if entries.get(n) == self.entries.get(n)}, variables)

    def _row(self, name: str, data: bytes | None) -> bytes:
        entry = self.entries.get(name, Entry("100644", ""))
        entry = Entry("0", entry.blob) if data is None else Entry(entry.mode, self._hash(data, "-w", f"--path={name}"))
        return os.fsencode(f"{entry.mode} {entry.blob}\t{name}\0")

    def _hash(self, data: bytes, *options: str) -> str:
        return git.git(self.repo, "hash-object", *options, "--stdin", stdin=data).decode().strip()

    def _update(self, rows: Mapping[str, bytes], variables: Mapping[str, str]) -> None:
        git.git(self.repo, "update-index", "-z", "--index-info", stdin=b"".join(rows.values()), env=variables)
        git.git(self.repo, "update-index", "-q", "--unmerged", "--refresh", env=variables)
