"""Which names a repository's code has, and which it declared at an earlier commit."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from string import ascii_letters, digits
from typing import NamedTuple

from memlint.disk.cache import CacheFile
from memlint.document.source import read_bytes
from memlint.errors import Unreadable
from memlint.system.git import Change, Repo
from memlint.system.paths import path_in

CACHE_VERSION = 1
_FILES_AT_ONCE = 500
_CHANGES_SEARCHED = 30  # of one file, for the commit that took a name out
_SPACE_FOR_SIGNS = bytes(byte if chr(byte) in f"{ascii_letters}{digits}_" else ord(" ") for byte in range(256))

# Prose, records and other people's code go on naming what the project has dropped.
_NOT_CODE = (
    r"(?i)\.(?:md[cx]?|markdown|rst|adoc|log|jsonl|[ct]sv|patch|diff|lock|sum|map|min\.js|min\.css|svg|png|jpe?g|gif"
    r"|webp|ico|pdf|zip|gz|jar|woff2?|[ot]tf|mp[34]|wav|ogg|so|dll|exe|bin|wasm|pyc|db|sqlite3?|onnx|pt)$"
    r"|-lock\.\w+$|(?:^|/)(?:node_modules|vendor|third_party|site-packages|\.memlint|\.omc)/"
)
_TEST = r"(?:^|[/._-])(?:[Tt]est(?:s|ing|data)?|specs?|conftest|fixtures?|mocks?|e2e)[/._-]|[a-z]Tests?[./]"
# How a line declares NAME in the common languages. A use is not enough, since the name may be a library's.
_DECLARATIONS = (
    r"\b(?:def|class|function\*?|func|fn|fun|const|let|var|val|type|interface|struct|enum|trait|object|record|protocol"
    r"|module|mod|static|define|macro_rules!|TABLE|EXISTS|VIEW|FUNCTION) +(?:mut |\([^()]*\) |[\w<>]+\.)?NAME\b",
    r"^\s*(?:self\.|this\.)?NAME(?:: [^=]+)? +:?= ",  # an assignment; a keyword argument has no spaces
    r"^\s*(?:(?:pub|readonly) )?NAME\??: (?:[A-Z][a-z]\w*|str|string|int|float|number|bool|boolean|[uif]\d+)\b(?![.(])",
    r"^\s*(?:public|private|protected|internal|static|void)\b[^=(]* NAME *[({=;:]",
    r"^\s*(?:async )?NAME\([^()]*\)(?:: [^=]+)? *\{\s*$",  # a method, or a shell's function
)
_VARIABLE = r"""^\s*(?:export )?NAME=|(?i:env)\w*(?:\.\w+)?[.(\[]["']?NAME\b"""  # of the environment
_MASK = "\u01c2"  # a letter that no code has
_IMPORT = r"\s*(?:import|from|use|using|#include)\b|.*\b(?:require|import)\(|\s*type \w+,"
_LOCAL = r"\s+(?:let|const|var) (?:mut )?NAME"  # a detail of one function, which no agent goes looking for
_COMMENT = r"\s*(?://|/?\*|#(?!define)|--)"


class Written(NamedTuple):
    """A name, and a commit at which a note had it."""

    name: str
    commit: str


def words_in(data: bytes) -> list[bytes]:
    """Several times quicker than a regular expression."""
    return data.translate(_SPACE_FOR_SIGNS).split()


def is_code(path: str) -> bool:
    return not re.search(_NOT_CODE, path)


class Code:
    """A repository's code as of `head`. What is learnt about it is cached. Its methods raise `GitError`."""

    def __init__(self, root: str, head: str, may_cache: bool) -> None:
        self._root = root
        self._head = head
        self._git = Repo(root)
        self._cache = CacheFile("names", root, CACHE_VERSION) if may_cache else None
        self._saved = (self._cache.load() if self._cache else None) or [head, {}, {}, {}, {}]
        known_head, present, declared, removals, written = self._saved
        self._present: dict[str, bool] = dict(present) if known_head == head else self._updated(present, known_head)
        self._declared: dict[str, str] = dict(declared)  # by "name commit": the file, or empty
        self._removals: dict[str, str] = dict(removals) if known_head == head else {}  # by "name file"
        self.written: dict[str, str] = dict(written) if known_head == head else {}  # kept for `Writing`

    def save(self) -> None:
        value = [self._head, self._present, self._declared, self._removals, self.written]
        if self._cache and value != self._saved:
            self._cache.save(value)

    def missing(self, names: set[str]) -> set[str]:
        """The names that no file has, even in a comment."""
        if unknown := names - self._present.keys():
            found = _vocabulary(self._root, self._head).among(unknown)
            self._present |= {name: name in found for name in unknown}
        return {name for name in names if not self._present[name]}

    def uncommitted(self, names: set[str]) -> set[str]:
        """Those of the missing names that the work tree has."""
        paths = [change.name for change in self._git.diff(self._head) if change.is_regular] + self._git.untracked()
        found = set[str]()
        for path in filter(is_code, paths):
            try:
                found |= _among(names, read_bytes(path_in(self._root, path)) or b"")
            except Unreadable:
                continue
        return found

    def declarations(self, asked: set[Written]) -> dict[Written, str]:
        """Of missing names: the file, outside tests, that declared each at its commit."""
        if unknown := {one for one in asked if " ".join(one) not in self._declared}:
            found = self._search(unknown)
            self._declared |= {" ".join(one): found.get(one, "") for one in unknown}
        return {one: path for one in asked if (path := self._declared[" ".join(one)])}

    def present_at(self, commit: str, names: set[str]) -> set[str]:
        """Those of the missing names that another commit has."""
        if commit == self._head:
            return set()
        return {name for name in names if name.encode() in _changed_words(self._root, commit, self._head)[0]}

    def removals(self, homes: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """For a name and its file, the last commit that took it out of there. Empty if that is long ago."""
        if unknown := {home for home in homes if " ".join(home) not in self._removals}:
            changes: dict[str, list[Change]] = {path: [] for _, path in unknown}
            for change in self._git.versions(*changes):
                changes.get(change.name, []).append(change)
            for path, latest in changes.items():
                names = {name for name, home in unknown if home == path}
                found = self._last_removals(names, latest[:_CHANGES_SEARCHED])
                self._removals |= {f"{name} {path}": found.get(name, "") for name in names}
        return {home: self._removals[" ".join(home)] for home in homes}

    def _last_removals(self, names: set[str], changes: list[Change]) -> dict[str, str]:
        blobs = self._git.blobs(blob for change in changes for blob in (change.old_blobs[0], change.blob))
        held = {blob: _among(names, data) for blob, data in blobs.items()}
        found = {}
        for change in reversed(changes):
            for name in held.get(change.old_blobs[0], set()) - held.get(change.blob, set()):
                found[name] = change.commit
        return found

    def _search(self, asked: set[Written]) -> dict[Written, str]:
        """Only a file that has changed since can have had a missing name. Each version of one is read once."""
        names_at: dict[str, set[str]] = {}
        for name, commit in asked:
            names_at.setdefault(commit, set()).add(name)
        places: dict[str, list[Change]] = {}
        for change in self._git.differences(sorted(names_at), self._head, statuses="AMT"):
            if change.is_regular:
                places.setdefault(change.blob, []).append(change)
        sources = {path for path in {one.name for same in places.values() for one in same} if _is_source(path)}
        places = {blob: kept for blob, same in places.items() if (kept := [one for one in same if one.name in sources])}
        wanted = {name.encode() for name, _ in asked}
        found: dict[Written, str] = {}
        for blob, data in _contents(self._git, places):
            for name in map(bytes.decode, wanted.intersection(words_in(data))):
                holders = [change for change in places[blob] if name in names_at[change.commit]]
                for change in holders if holders and _declares(data, name) else ():
                    written = Written(name, change.commit)
                    found[written] = min(change.name, found.get(written, change.name))
        return found

    def _updated(self, present: dict[str, bool], known_head: str) -> dict[str, bool]:
        """What still holds after new commits. A name that left one file may be in another, so it is forgotten."""
        if not self._git.commit(known_head):
            return {}
        before, after = _changed_words(self._root, known_head, self._head)
        kept = {name: is_there for name, is_there in present.items() if name.encode() not in before}
        return kept | {name: True for name in present if name.encode() in after}


def words_taken_out(root: str, commit: str, head: str) -> set[bytes]:
    """The words that the files which changed between two commits no longer have."""
    before, after = _changed_words(root, commit, head)
    return before - after


@lru_cache(maxsize=2)
def _changed_words(root: str, commit: str, head: str) -> tuple[set[bytes], set[bytes]]:
    """The words of the files that differ between two commits, on each side."""
    git, before, after = Repo(root), set[bytes](), set[bytes]()
    changes = [change for change in git.differences([commit], head) if is_code(change.name)]
    for _, data in _contents(git, (change.blob for change in changes if change.is_regular)):
        before.update(words_in(data))
    for _, data in _contents(git, (change.old_blobs[0] for change in changes if change.was_regular)):
        after.update(words_in(data))
    return before, after


class _Vocabulary:
    """The words of a commit's code. Files are read only until every name that is asked for has been seen."""

    def __init__(self, root: str, commit: str) -> None:
        self._git = Repo(root)
        self._commit = commit
        self._words = set[bytes]()

    @cached_property
    def _unread(self) -> set[str]:
        return {blob for path, blob in self._git.tree(self._commit).items() if is_code(path)}

    def among(self, names: set[str]) -> set[str]:
        wanted = {name.encode() for name in names}
        while self._unread and not wanted <= self._words:
            batch = list(islice(self._unread, _FILES_AT_ONCE))
            for _, data in _contents(self._git, batch):
                self._words.update(words_in(data))
            self._unread.difference_update(batch)
        return {name for name in names if name.encode() in self._words}


_vocabulary = lru_cache(maxsize=1)(_Vocabulary)  # A project may have a store for each of its agents.


def _contents(git: Repo, blobs: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """The text files among the blobs, read a few at a time."""
    waiting = iter(dict.fromkeys(blobs))
    while batch := list(islice(waiting, _FILES_AT_ONCE)):
        yield from ((blob, data) for blob, data in git.blobs(batch).items() if b"\0" not in data[:8000])


def _among(names: set[str], data: bytes) -> set[str]:
    """For a few names, which most files lack."""
    held = {name for name in names if name.encode() in data}
    return {name for name in held if re.search(rb"%b\b(?<!\w%b)" % (name.encode(), name.encode()), data)}


def _is_source(path: str) -> bool:
    return is_code(path) and not re.search(_TEST, path)


def _declares(data: bytes, name: str) -> bool:
    """The name is masked, so that one compiled pattern serves for all."""
    pattern = "|".join((*_DECLARATIONS, _VARIABLE) if name.isupper() else _DECLARATIONS).replace("NAME", _MASK)
    others = "|".join((_IMPORT, _COMMENT, _LOCAL)).replace("NAME", _MASK)
    for line in data.splitlines():
        if len(line) < 500 and name.encode() in line:
            text = line.decode("utf-8", "replace").replace(name, _MASK)
            if re.search(pattern, text) and not re.match(others, text):
                return True
    return False
