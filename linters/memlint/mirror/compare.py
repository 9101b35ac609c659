"""Give each file of a pair its state, and say which side to trust."""

import os
import re
from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

from memlint.errors import Unreadable
from memlint.mirror.files import FileInfo, FileType, Side, is_generated, is_mirrored, source_names
from memlint.mirror.history import History, Write, digest, distance, read_writes, with_lf
from memlint.mirror.pairs import Basis, Pair
from memlint.system.paths import name_in, path_in, shell_word, shown

# Empty, or the config that opencode starts everyone with: two unrelated folders may well share it.
_BOILERPLATE = rb'\s*+(?:\{\s*+(?:"\$schema"\s*+:\s*+"[^"]*+"\s*+,?\s*+)?\}\s*+)?'


class State(Enum):
    """The values are those of `--format json`."""

    SAME = "same"
    STALE = "stale"
    EDITED = "edited"
    MISSING = "missing"
    LEFT_OVER = "left-over"
    NOT_EXECUTABLE = "not-executable"
    UNKNOWN = "unknown"
    OWN = "own"  # only the copy has it, with bytes that the source never had
    SKIPPED = "skipped"  # a link, or unreadable


class Entry(NamedTuple):
    """One name. Contents are kept only where the sides differ."""

    name: str
    state: State
    source: FileInfo
    copy: FileInfo
    source_data: bytes | None = None
    copy_data: bytes | None = None
    cause: str = ""  # for the user; never quotes the copy
    diverged: bool = False  # edited, but the source has changed too


class Comparison(NamedTuple):
    pair: Pair
    history: History
    entries: list[Entry]  # by name
    copy_exists: bool
    is_mirror: bool  # declared in the config, or evident

    def is_drift(self, entry: Entry) -> bool:
        if entry.state is State.MISSING:
            return self.copy_exists and self.pair.basis is Basis.CONFIG
        return self.is_mirror and entry.state not in (State.SAME, State.OWN, State.SKIPPED)

    @property
    def drift(self) -> list[Entry]:
        return list(filter(self.is_drift, self.entries))


def compare(pair: Pair, wanted: Collection[str] = ("",), also: Collection[str] = ()) -> Comparison:
    """Keeps the entries at or under the `wanted` names. `also` are names to look at though the source lacks them."""
    comparer = _Comparer(pair)
    entries = comparer.entries(also)
    if "" not in wanted:
        entries = [entry for entry in entries if any(name in wanted for name in _with_folders(entry.name))]
    is_mirror = pair.basis is Basis.CONFIG or comparer.has_evidence
    return Comparison(pair, comparer.history, entries, os.path.exists(pair.target), is_mirror)


def under_pre_commit() -> bool:
    """pre-commit hides unstaged edits while its hooks run."""
    return bool(os.environ.get("PRE_COMMIT"))


def _with_folders(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


class _Comparer:
    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.history = History(pair.source)
        self.has_evidence = False
        self._source, self._copy = Side(pair.source), Side(pair.target)
        self._names = source_names(pair, self.history)
        self._writes = read_writes(pair)

    def entries(self, also: Collection[str]) -> list[Entry]:
        pair, history = self.pair, self.history
        former = {*history.committed, *self._writes, *also} - self._names if os.path.isdir(pair.source) else set()
        names = self._names | {name for name in former if is_mirrored(pair, name) and not is_generated(pair, name)}
        found = [entry for entry in map(self._look, sorted(names)) if entry]
        # Ids settle most differences. Only the rest need the contents of their versions, and the other branches.
        found = [self._as_known_version(entry) or entry for entry in found]
        history.load(
            blob for entry in found if _is_unexplained(entry) for blob in history.anywhere(self._origin(entry))
        )
        return [self._as_known_version(entry) or self._explained(entry) for entry in found]

    def _look(self, name: str) -> Entry | None:
        """Whether the sides differ, but not yet why. None: there is nothing to report."""
        source, copy = (FileInfo(path_in(side, name), FileType.OTHER) for side in (self.pair.source, self.pair.target))
        entry = Entry(name, State.SKIPPED, source, copy)
        try:
            entry = entry._replace(source=self._source.info(name), copy=self._copy.info(name))
            if name in self._names and entry.source.kind in (FileType.FILE, FileType.LINK):
                return self._look_at_present(entry)
            return self._look_at_deleted(entry)
        except Unreadable as error:
            return entry._replace(cause=error.cause) if name in self._names else None

    def _look_at_deleted(self, entry: Entry) -> Entry | None:
        is_sparse = entry.name in self.history.index and self.history.index[entry.name].is_sparse
        if entry.copy.kind is not FileType.FILE or entry.source.kind in (FileType.FILE, FileType.LINK) or is_sparse:
            return None
        return entry._replace(state=State.UNKNOWN, copy_data=entry.copy.read())

    def _look_at_present(self, entry: Entry) -> Entry:
        source, copy = entry.source, entry.copy
        if self.pair.source == self.pair.target or (copy.kind is FileType.LINK and _lead_to_one_file(source, copy)):
            self.has_evidence |= source.kind is FileType.FILE
            return entry._replace(state=State.SAME)
        if source.kind is FileType.LINK:
            linked = name_in(self.pair.source, os.path.realpath(source.path))
            if linked not in self._names or (source := self._source.info(linked)).kind is not FileType.FILE:
                return entry._replace(cause="the source is a link, and not to one of the mirrored files")
        if source.is_executable and self.history.denies_run_bit(name_in(self.pair.source, source.path)):
            source = source._replace(mode=source.mode & 0o666)
        entry = entry._replace(source=source)
        if copy.kind is FileType.LINK:
            return entry._replace(cause="the copy is behind a link that does not lead to the source")
        if copy.kind is FileType.ABSENT:
            return entry._replace(state=State.MISSING, cause="the copy lacks this file")
        if copy.kind is FileType.OTHER:
            return entry._replace(state=State.UNKNOWN, cause="the copy has something else in this file's place")
        ours, theirs = source.read(), copy.read()
        if ours != theirs and with_lf(ours) != with_lf(theirs):
            return entry._replace(state=State.UNKNOWN, source_data=ours, copy_data=theirs)
        self._note_match(entry.name, theirs)
        if source.is_executable and not copy.is_executable:
            cause = "the copy has lost its run bit"
            return entry._replace(state=State.NOT_EXECUTABLE, source_data=theirs, copy_data=theirs, cause=cause)
        return entry._replace(state=State.SAME)

    def _as_known_version(self, entry: Entry) -> Entry | None:
        """The entry, if the copy holds what this branch once had, or what `sync` or `adopt` carried over."""
        if not _is_unexplained(entry):
            return None
        data, writes = entry.copy_data or b"", self._writes.get(entry.name, [])
        if self.history.holds(self.history.on_branch(self._origin(entry)), data):
            cause = "the copy is stale: it equals an earlier version of the source"
        elif any(write.accounts_for(data, entry.source_data or b"") for write in writes):
            cause = "the copy is stale: the source has changed since the two were last reconciled"
            staged = self.history.staged(self._origin(entry))
            if under_pre_commit() and staged and writes[-1] == Write(digest(data), staged):
                self._note_match(entry.name, data)
                return Entry(entry.name, State.SAME, entry.source, entry.copy)  # The synced edit is only hidden.
        else:
            return None
        return self._behind(entry, cause)

    def _explained(self, entry: Entry) -> Entry:
        if not _is_unexplained(entry):
            return entry
        history, origin, theirs = self.history, self._origin(entry), entry.copy_data or b""
        if entry.source_data is None:
            return entry._replace(state=State.OWN, cause="only the copy has it, with bytes that the source never had")
        if history.holds(history.anywhere(origin), theirs):
            return self._behind(entry, "the copy is stale: it equals a version from outside this branch's history")
        if history.is_shallow:
            return entry._replace(cause="the two differ, and the direction is unknown: the clone is shallow")
        if origin not in history.committed and entry.name not in self._writes:
            return entry._replace(cause="the two differ, and the direction is unknown: the source has no git history")
        to_current = distance(theirs, entry.source_data)
        diverged = any(distance(theirs, old) < to_current for old in history.contents(history.on_branch(origin)))
        cause = "the copy was edited: it holds bytes that the source never had"
        cause += ", and the source seems to have changed too" * diverged
        return entry._replace(state=State.EDITED, cause=cause, diverged=diverged)

    def _behind(self, entry: Entry, cause: str) -> Entry:
        self._note_match(entry.name, entry.copy_data or b"")
        if entry.source_data is None:
            cause = "left over in the copy: the source was deleted or renamed, and the copy is unchanged"
            return entry._replace(state=State.LEFT_OVER, cause=cause)
        return entry._replace(state=State.STALE, cause=cause)

    def _note_match(self, name: str, data: bytes) -> None:
        self.has_evidence = self.has_evidence or not (is_generated(self.pair, name) or re.fullmatch(_BOILERPLATE, data))

    def _origin(self, entry: Entry) -> str:
        """The name whose history counts: for a link in the source, that of the file it leads to."""
        return name_in(self.pair.source, entry.source.path)


def _is_unexplained(entry: Entry) -> bool:
    """The contents differ, and no reason has been found yet."""
    return entry.state is State.UNKNOWN and not entry.cause


def _lead_to_one_file(source: FileInfo, copy: FileInfo) -> bool:
    """Whether both resolve to one file, or are the same link, as `cp -a` leaves them."""
    if os.path.islink(source.path) and os.path.islink(copy.path) and os.readlink(source.path) == os.readlink(copy.path):
        return True
    return os.path.realpath(source.path) == os.path.realpath(copy.path)


_SYNC_WOULD = {
    State.STALE: "updates the copy",
    State.MISSING: "copies it",
    State.LEFT_OVER: "removes it from the copy",
    State.NOT_EXECUTABLE: "makes the copy executable",
}
SAFE_TO_SYNC = frozenset(_SYNC_WOULD)


def advice(pair: Pair, entry: Entry) -> str:
    path = shell_word(path_in(pair.source, entry.name))
    if entry.state in SAFE_TO_SYNC:
        return f"Trust the source: `{command(pair, 'sync')}` {_SYNC_WOULD[entry.state]}."
    if entry.state is State.OWN:
        return f"It stays; `memlint mirror adopt {path}` brings it into the repo."
    if entry.state is State.SAME or entry.state is State.SKIPPED:
        return ""
    if entry.copy_data is None:
        return f"Move that out of the way, then run `{command(pair, 'sync')}`."
    if entry.state is State.UNKNOWN:
        text = f"See `memlint mirror diff {path}`, then keep the source with `memlint mirror sync --force {path}`"
        text += f", or the copy with `memlint mirror adopt --force {path}`."
    elif entry.diverged:
        text = f"Trust neither alone: see `memlint mirror diff {path}`. `memlint mirror adopt {path}` takes the copy, "
        text += "and `git diff` then shows what to put back."
    else:
        text = f"Trust the copy: `memlint mirror adopt {path}` brings the edit into the repo."
    return text + " If the copy holds your unstaged edits, which pre-commit hides, stage them." * under_pre_commit()


def command(pair: Pair, action: str) -> str:
    """The command line, as it can be pasted in the current folder."""
    is_here = os.path.realpath(pair.project.root) == os.getcwd()
    return f"memlint mirror {action}" if is_here else f"memlint mirror {action} {shell_word(pair.source)}"


def no_copy(pair: Pair) -> str:
    return f"{shown(pair.target)} does not exist, so {shown(pair.source)} has no copy to compare with"


def no_evidence(pair: Pair) -> str:
    return (
        f"no file in {shown(pair.target)} equals a version of {shown(pair.source)}, so it does not count as a copy; "
        "a [[mirror]] table in memlint.toml declares it one"
    )
