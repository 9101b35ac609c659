"""The commit at which a project stood when a note's line was written."""

import zlib
from collections.abc import Container
from functools import cached_property

from memlint.store.ages import Ages
from memlint.store.snapshot import Snapshot
from memlint.system.git import Change, Repo
from memlint.system.paths import is_within, name_in


def line_sum(line: str) -> int:
    return zlib.crc32(line.strip().encode("utf-8", "replace"))


class Writing:
    """For the notes of one store that are about the repository `root`. Its methods raise `GitError`."""

    def __init__(self, snapshot: Snapshot, root: str, known: dict[str, str]) -> None:
        """`known` holds the answers that git has given at this HEAD, and gains the new ones."""
        self._snapshot = snapshot
        self._root = root
        self._git = Repo(root)
        self._is_shallow = self._git.is_shallow()
        self._known = {} if self._is_shallow else known
        self._ages = Ages(snapshot)

    def is_tracked(self, name: str) -> bool:
        return self._path(name) in self._tracked

    def commits(self, lines: dict[str, set[int]]) -> dict[tuple[str, int], str]:
        """For each note's lines, given by `line_sum`. Empty for one that is not committed yet.

        Of a note that git does not track, only the last change is known, so that stands for all its lines.
        """
        tracked = {name: self._path(name) for name in lines if self.is_tracked(name)}
        keys = {(name, line): f"{line} {path}" for name, path in tracked.items() for line in lines[name]}
        unknown = {place: key for place, key in keys.items() if key not in self._known}
        first = self._first_commits({name for name, _ in unknown})
        self._known |= {key: first.get(place, "") for place, key in unknown.items()}
        found = {place: self._known[key] for place, key in keys.items()}
        for name in lines.keys() - tracked.keys():
            commit = "" if self._is_shallow else self._commit_at(self._ages.touched(name))
            found |= {(name, line): commit for line in lines[name]}
        return found

    def _commit_at(self, moment: float) -> str:
        key = str(int(moment))
        if key not in self._known:
            self._known[key] = self._git.commit_at(moment) or ""
        return self._known[key]

    def _first_commits(self, names: set[str]) -> dict[tuple[str, int], str]:
        """The first commit of each line with a code span. One log for all notes is far quicker than a blame of each."""
        versions = {name: self._versions(name) for name in names}
        blobs = self._git.blobs(blob for listed in versions.values() for _, blob in listed)
        found: dict[tuple[str, int], str] = {}
        for name, listed in versions.items():
            for commit, blob in listed:
                lines = blobs.get(blob, b"").decode("utf-8-sig", "replace").split("\n")
                found |= {(name, line_sum(line)): commit for line in lines if "`" in line}
        return found

    def _path(self, name: str) -> str:
        return name_in(self._root, self._snapshot.store.path(name))

    def _versions(self, name: str) -> list[tuple[str, str]]:
        """A note's commits and blobs, newest first, and then those of the notes that it may have been renamed from."""
        path = self._path(name)
        if self._is_shallow:  # It has no history, but for the commit that `--since` compares with.
            since = self._snapshot.since(self._root)
            return [(since, blob) for blob in self._git.tree(since, path).values()] if since else []
        own = self._changes.get(path, [])
        former = [same for same in self._changes.values() if own and _was_deleted_in(own[-1].commit, same)]
        return [(change.commit, change.blob) for same in (own, *former) for change in same if change.is_regular]

    @cached_property
    def _folder(self) -> str:
        """The store's, in the repository. Empty if it lies outside."""
        root = self._snapshot.store.root
        return (name_in(self._root, root) or ".") if is_within(root, self._root) else ""

    @cached_property
    def _tracked(self) -> Container[str]:
        return self._git.entries(self._folder) if self._folder else ()

    @cached_property
    def _changes(self) -> dict[str, list[Change]]:
        by_path: dict[str, list[Change]] = {}
        for change in self._git.versions(self._folder):
            if change.name.lower().endswith(".md"):
                by_path.setdefault(change.name, []).append(change)
        return by_path


def _was_deleted_in(commit: str, changes: list[Change]) -> bool:
    return changes[0].commit == commit and changes[0].status == "D"
