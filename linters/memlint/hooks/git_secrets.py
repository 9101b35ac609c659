"""Find secrets and conflict markers in what is committed or pushed, even if the config or a note cannot be read."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import islice

from memlint.document.document import Document
from memlint.document.secrets import Leak, credentials_in_bytes
from memlint.document.source import read_bytes
from memlint.errors import FILE_BYTES, Unreadable
from memlint.rules.catalog import RULES
from memlint.store.note import Note, Store
from memlint.store.recognize import Locator, is_shared_folder
from memlint.store.settings import Configs, Settings
from memlint.store.suppressions import Suppressions
from memlint.system.git import Change, Index, Repo
from memlint.system.paths import name_in, path_in

_VERSIONS_AT_ONCE = 200  # A first push takes the whole history, which need not fit in memory.
_LFS_POINTER = rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\n"
UNSEARCHED = f"which could not be searched for secrets (the limit is {FILE_BYTES // 2**20} MB)"


class _NoConfigs(Configs):
    def at(self, folder: str) -> Settings:
        return Settings()


def staged_files(index: Index) -> dict[str, bytes]:
    """The staged files to search: in a code project only memory, elsewhere every file."""
    return index.contents(_searched(index.repo, index.staged))


def secrets_in(repo: str, files: dict[str, bytes]) -> list[str]:
    """Each as `NAME:LINE: what it is`."""
    return [
        f"{name}:{leak.line}: this looks like {leak.kind}"
        for name, data in files.items()
        for leak in _not_excused(path_in(repo, name), data, credentials_in_bytes(data))
    ]


def conflicts_in(repo: str, files: dict[str, bytes]) -> list[str]:
    """The first of each file, as `NAME:LINE`."""
    places = []
    for name, data in files.items():
        with contextlib.suppress(Unreadable):
            document = Document(data if b"<" in data or b">" in data else b"")
            starts = [start for start, _ in document.conflicts]
            # In a code block they are a sample, unless a merge has just written them or the block never ends.
            marker = None if starts else re.search(r"(?m)^<{7} ", document.text)
            if marker and (document.unclosed_fences or Repo(repo).commit("MERGE_HEAD")):
                starts = [marker.start()]
            if starts and not _is_ignored("conflict-marker", path_in(repo, name)):
                places.append(f"{name}:{document.line_of(starts[0])}")
    return places


def unpushed_secrets(repo: str, tip: str, pushed: Iterable[str]) -> Iterator[str]:
    """The secrets that the commits up to `tip` add, oldest first, even if a later commit deletes them.

    A file that cannot be searched counts as one.
    """
    git = Repo(repo)
    commits = git.commits_ahead(tip, pushed)
    changes = git.changes_in(commits)
    replaced: dict[str, list[str]] = {}  # by commit, the blobs that it replaces
    for change in changes:
        replaced.setdefault(change.commit, []).extend(change.old_blobs)
    names = set(_searched(repo, {change.name for change in changes}))
    waiting = (change for change in changes if change.name in names)
    while batch := list(islice(waiting, _VERSIONS_AT_ONCE)):
        blobs = git.blobs(change.blob for change in batch)
        for change in batch:
            commit, name = change.commit, change.name
            data = _content(repo, change, blobs)
            if data is None:
                if not _is_ignored("secret", path_in(repo, name)):
                    yield f"commit {commit[:7]} holds {name}, {UNSEARCHED}"
            elif leaks := _not_excused(path_in(repo, name), data, credentials_in_bytes(data)):
                passed = _values(git.blobs(replaced[commit]).values()) | _excused_at(repo, tip, name)
                new = (leak for leak in leaks if leak.value not in passed)
                yield from (f"commit {commit[:7]} holds {leak.kind} in {name}:{leak.line}" for leak in new)
    for commit, message in git.messages(commits):
        for leak in credentials_in_bytes(message):
            yield f"commit {commit[:7]} holds {leak.kind} in its message"


def _content(repo: str, change: Change, blobs: dict[str, bytes]) -> bytes | None:
    """What a push sends of the file: for Git LFS, what its pointer stands for. None if that cannot be read."""
    data = blobs.get(change.blob)
    if data is None:
        return None if change.is_regular else b""  # A deletion or a submodule has no content.
    pointer = re.match(_LFS_POINTER, data)
    if pointer is None:
        return data
    digest = pointer[1].decode()
    try:
        return read_bytes(os.path.join(Repo(repo).git_folder(), "lfs", "objects", digest[:2], digest[2:4], digest))
    except Unreadable:
        return None


def _values(files: Iterable[bytes]) -> set[str]:
    return {leak.value for data in files for leak in credentials_in_bytes(data)}


def _excused_at(repo: str, tip: str, name: str) -> set[str]:
    """The values that are ignored at `tip`. Such an ignore comment covers the earlier commits too."""
    data = Repo(repo).file_at(tip, name) or b""
    leaks = credentials_in_bytes(data)
    return {leak.value for leak in leaks} - {leak.value for leak in _not_excused(path_in(repo, name), data, leaks)}


def _searched(repo: str, names: Iterable[str]) -> list[str]:
    if not is_shared_folder(repo):
        return list(names)
    locators = Locator(Configs()), Locator(_NoConfigs())
    return [name for name in names if _is_memory(path_in(repo, name), locators)]


def _is_memory(path: str, locators: tuple[Locator, ...]) -> bool:
    """Asks the first locator that does not fail."""
    for locator in locators:
        with contextlib.suppress(Exception):
            return locator.store_of(path) is not None
    return False


def _store_of(path: str) -> tuple[Store, str]:
    """The file's store, and its name in that store."""
    locator = Locator(Configs())
    store = locator.store_of(path) or locator.loose_store(os.path.dirname(path))
    return store, name_in(store.root, path)


def _is_ignored(rule: str, path: str) -> bool:
    """If the config is unreadable, apply no ignores."""
    with contextlib.suppress(Exception):
        store, name = _store_of(path)
        settings = store.settings
        return settings.excludes(path, name) or Suppressions(settings, path, name).silences(RULES[rule])
    return False


def _not_excused(path: str, data: bytes, leaks: list[Leak]) -> list[Leak]:
    """The leaks that neither the config nor an ignore comment allows. If those are unreadable, all of them."""
    if not leaks or _is_ignored("secret", path):
        return []
    with contextlib.suppress(Exception):
        store, name = _store_of(path)
        note = Note(store, name, data, date.today())
        return [leak for leak in leaks if not _is_excused(note, leak)]
    return leaks


def _is_excused(note: Note, leak: Leak) -> bool:
    """Whether a comment allows it. None can for a value that only the raw bytes show."""
    start = note.document.line_starts[leak.line - 1]
    return leak.value in note.document.text and Suppressions.of(note).silences(RULES["secret"], (start, start))
