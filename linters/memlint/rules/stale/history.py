"""Which paths a repository has, which it once had, and what became of them."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from memlint.disk.cache import CacheFile
from memlint.store.snapshot import Snapshot
from memlint.system.git import Departure, Repo, blob_id
from memlint.system.paths import is_within, name_in, path_in

CACHE_VERSION = 1
PLAIN_SIMILARITY = 75  # percent; git calls it a rename from 50


class Fate(NamedTuple):
    path: str  # from the top of the repository; a folder's has no final slash
    commit: str  # that took it away
    successor: str = ""  # which exists today; the folder that a file became ends with a slash
    is_plain: bool = False  # there is no doubt about the successor


class _Paths:
    """Files and their folders, to be found by how their paths end."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = set(files)
        self.folders = set[str]()
        for path in self.files:
            while (path := path.rpartition("/")[0]) and path not in self.folders:
                self.folders.add(path)
        self._by_name: dict[str, list[str]] = {}
        for path in self.files | self.folders:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def matching(self, ending: str) -> list[str]:
        """An ending that starts with `/` is a whole path. One that ends with `/` is a folder."""
        name = ending.strip("/")
        found = self._by_name.get(name.rpartition("/")[2], ())
        tail = f"/{name}" if ending[0] != "/" else "\0"
        found = [path for path in found if path == name or path.endswith(tail)]
        return sorted(path for path in found if ending[-1] != "/" or path in self.folders)


class History(NamedTuple):
    """The deletions and renames of a repository. It is cached."""

    head: str  # the last commit that was read
    deletions: list[tuple[str, list[str]]]  # each commit with the files that it took away, oldest first
    renames: dict[str, dict[str, tuple[str, bool]]]  # by commit and old name: the new name, and whether it is certain


@lru_cache(maxsize=2)
def tree_of(snapshot: Snapshot, repo: str, since: str) -> "Tree":
    """One for all the rules of a run, so that git is asked once."""
    return Tree(repo, snapshot.may_cache, since)


class Tree:
    """A work tree and its history. Its methods raise `GitError`."""

    def __init__(self, root: str, may_cache: bool, since: str = "") -> None:
        """In a shallow clone, all that is known of the history is what changed `since` that commit."""
        self.root = root
        self._since = since
        self._git = Repo(root)
        self._cache = CacheFile("history", root, CACHE_VERSION) if may_cache else None
        self._is_changed = False

    def fates(self, endings: Iterable[str]) -> dict[str, Fate]:
        """Of those endings that match no path today, and did match one."""
        fates = self._fates(endings)
        if self._is_changed and self._cache and not self._is_shallow:
            self._cache.save(self._history)
        return fates

    def tracks(self, path: str) -> bool:
        """Whether git tracks the file at this absolute path."""
        return is_within(path, self.root) and name_in(self.root, path) in self._tracked

    def lacking_at(self, commit: str, fates: dict[str, Fate]) -> dict[str, Fate]:
        """The fates of the paths that an earlier commit lacked too."""
        tree = _Paths(self._git.tree(commit))
        return {ending: fate for ending, fate in fates.items() if not tree.matching(ending)}

    def on_default_branch(self, fates: dict[str, Fate]) -> dict[str, Fate]:
        """The fates of the paths that the default branch lacks too. A successor is plain only if it is there."""
        tips = self._git.default_branch_tips()
        if self._history.head in tips:
            return fates
        trees = [_Paths(self._git.tree(tip)) for tip in tips]
        found = {}
        for ending, fate in fates.items():
            lacking = [tree for tree in trees if not tree.matching(ending)]
            if lacking or not trees:
                has_successor = any(tree.matching(f"/{fate.successor}") for tree in lacking)
                found[ending] = fate._replace(is_plain=fate.is_plain and has_successor)
        return found

    def _fates(self, endings: Iterable[str]) -> dict[str, Fate]:
        missing = [one for one in endings if not self._is_on_disk(one) and not self._present.matching(one)]
        found = {one: paths for one in missing if (paths := self._gone.matching(one))}
        if not found:
            return {}
        names = {path + "/" * (path in self._gone.folders) for paths in found.values() for path in paths}
        # What is no longer tracked may still be built, or lie in a submodule.
        unknown = {name for name in names if self._is_on_disk(name) or self._is_in_submodule(name)}
        unknown = {name.rstrip("/") for name in unknown | self._git.ignored_among(names - unknown)}
        found = {one: paths for one, paths in found.items() if unknown.isdisjoint(paths)}
        self._read_renames({file for paths in found.values() for path in paths for file in self._files(path)})
        return {one: self._fate_of_any(one, paths) for one, paths in found.items()}

    def _is_on_disk(self, name: str) -> bool:
        return os.path.lexists(path_in(self.root, name.lstrip("/")))

    def _is_in_submodule(self, name: str) -> bool:
        """Or below a link: git lists both as files."""
        while name := name.rpartition("/")[0]:
            if name in self._present.files:
                return True
        return False

    @cached_property
    def _tracked(self) -> set[str]:
        return set(self._git.tracked())

    @cached_property
    def _present(self) -> _Paths:
        return _Paths(name.rstrip("/") for name in (*self._tracked, *self._git.untracked()))

    @cached_property
    def _is_shallow(self) -> bool:
        return self._git.is_shallow()

    @cached_property
    def _history(self) -> History:
        """Only the commits since the last run are read."""
        head = None if self._is_shallow and not self._since else self._git.commit("HEAD")
        if head is None:
            return History("", [], {})
        if self._is_shallow:
            departures = self._git.departures([head], self._since)
            return History(head, [(head, [one.name for one in departures])], {head: _renames(departures)})
        saved = self._cache.load() if self._cache else None
        known = History(*saved) if saved else None
        if known and known.head == head:
            return known
        self._is_changed = True
        if known and self._git.merge_base(known.head, head) == known.head:
            return History(head, known.deletions + self._git.deletions(head, known.head), known.renames)
        return History(head, self._git.deletions(head), {})

    @cached_property
    def _deleted_at(self) -> dict[str, list[int]]:
        """For each file, the places in the history of the commits that deleted it."""
        places: dict[str, list[int]] = {}
        for place, (_, names) in enumerate(self._history.deletions):
            for name in names:
                places.setdefault(name, []).append(place)
        return places

    @cached_property
    def _gone(self) -> _Paths:
        return _Paths(self._deleted_at)

    def _commit(self, place: int) -> str:
        return self._history.deletions[place][0]

    def _files(self, path: str) -> list[str]:
        """The file itself, or all that a folder ever held."""
        return [path] if path in self._deleted_at else [n for n in self._deleted_at if n.startswith(f"{path}/")]

    def _last_files(self, path: str) -> list[str]:
        """Those that went last."""
        inside = {name: self._deleted_at[name][-1] for name in self._files(path)}
        last = max(inside.values())
        return [name for name, place in inside.items() if place == last]

    def _read_renames(self, files: set[str]) -> None:
        """Comparing contents is slow, so it is done only for the commits on the way of these files."""
        renames = self._history.renames
        steps = {(name, self._deleted_at[name][-1]) for name in files}
        while steps:
            if unread := sorted({self._commit(place) for _, place in steps} - renames.keys()):
                by_commit: dict[str, list[Departure]] = {commit: [] for commit in unread}
                for departure in self._git.departures(unread):
                    by_commit[departure.commit].append(departure)
                renames |= {commit: _renames(departures) for commit, departures in by_commit.items()}
                self._is_changed = True
            moved = ((renames[self._commit(place)].get(name), place) for name, place in steps)
            later = ((new[0], self._next_deletion(new[0], place)) for new, place in moved if new)
            steps = {(name, place) for name, place in later if place is not None}

    def _next_deletion(self, name: str, after: int) -> int | None:
        return next((place for place in self._deleted_at.get(name, ()) if place > after), None)

    def _fate_of_any(self, ending: str, paths: list[str]) -> Fate:
        """Of the path that was written in full, else of the last to go. Rivals must agree on the successor."""
        paths = [path for path in paths if path == ending.strip("/") and "/" in path] or paths
        fates = [self._fate(path) for path in paths]
        last = max(fates, key=lambda fate: self._deleted_at[self._last_files(fate.path)[0]][-1])
        return last if all(fate.successor == last.successor for fate in fates) else Fate(last.path, last.commit)

    def _fate(self, path: str) -> Fate:
        files = [self._fate_of_file(name) for name in self._last_files(path)]
        if path in self._deleted_at:
            return self._as_folder(files[0]) or files[0]
        # A folder has a successor if most files kept their places in it, and a plain one if no file went elsewhere.
        moved = [(fate.successor, fate.path[len(path) :]) for fate in files if fate.successor]
        homes = Counter(new.removesuffix(rest) for new, rest in moved if new.endswith(rest))
        home, count = homes.most_common(1)[0] if homes else ("", 0)
        if count * 2 <= len(files):
            return Fate(path, files[0].commit)
        ever = (self._fate_of_file(name).successor for name in self._files(path))
        is_plain = any(fate.is_plain for fate in files) and all(new.startswith(f"{home}/") for new in ever if new)
        return Fate(path, files[0].commit, home, is_plain)

    def _as_folder(self, fate: Fate) -> Fate | None:
        """If `timer.rs` became `timer/`: that folder has gained files of its kind, and git knows no better."""
        folder, extension = posixpath.splitext(fate.path)
        went_elsewhere = fate.successor and not fate.successor.startswith(f"{folder}/")
        if fate.is_plain or went_elsewhere or folder not in self._present.folders:
            return None
        before = self._git.tree(self._since if self._is_shallow else f"{fate.commit}^", folder)
        gained = (name for name in self._present.files if name.startswith(f"{folder}/") and name not in before)
        return fate._replace(successor=f"{folder}/") if any(name.endswith(extension) for name in gained) else None

    def _fate_of_file(self, path: str) -> Fate:
        first = self._deleted_at[path][-1]
        name, is_plain = path, True
        place: int | None = first
        while place is not None:
            if not (new := self._history.renames[self._commit(place)].get(name)):
                return Fate(path, self._commit(first))
            name, is_plain = new[0], is_plain and new[1]
            place = self._next_deletion(name, place)
        exists = name in self._present.files
        return Fate(path, self._commit(first), name if exists else "", is_plain and exists)


def _renames(departures: list[Departure]) -> dict[str, tuple[str, bool]]:
    """For the files that one commit moved: the new name, and whether that is beyond doubt."""
    by_name: dict[str, list[Departure]] = {}
    for departure in departures:
        by_name.setdefault(departure.name, []).append(departure)
    twins = Counter(ways[0].blob for ways in by_name.values())
    found = {}
    for name, ways in by_name.items():
        best = max(ways, key=lambda way: way.similarity)
        keeps_name = posixpath.basename(name) == posixpath.basename(best.new_name)
        # Git pairs files of equal content at random.
        if best.new_name and best.blob != blob_id(b"", best.blob) and (keeps_name or twins[best.blob] == 1):
            is_close = keeps_name or best.similarity >= PLAIN_SIMILARITY
            found[name] = best.new_name, is_close and len(ways) == 1 and twins[best.blob] == 1
    return found
