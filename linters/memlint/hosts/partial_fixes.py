"""Find, from the journal, the files of a fix that belong together but are not staged together."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.disk import journal
from memlint.disk.ledger import Ledger
from memlint.errors import MemlintError
from memlint.hosts.git_facts import index_entries
from memlint.store import git
from memlint.store.paths import name_in
from memlint.store.store import OWN_FOLDER

_RUNS_READ = 5
_SHORTEST_MOVED = 12

Lines = frozenset[bytes] | None  # None: no such file. As a set, so that git's line ends make no difference.


class _File(NamedTuple):
    name: str  # in the repository
    before: Lines
    after: Lines

    @property
    def lost(self) -> frozenset[bytes]:
        return (self.before or frozenset()) - (self.after or frozenset())

    @property
    def gained(self) -> frozenset[bytes]:
        return (self.after or frozenset()) - (self.before or frozenset())


def left_behind(root: str, repo: str, staged: set[str]) -> Iterator[str]:
    """Names in the repository. `staged` are those that the commit changes."""
    for files in _recent_runs(root, repo) if staged else ():
        if staged.isdisjoint(file.name for file in files):
            continue
        for source, receivers, linkers in _moves(files):
            group = [source, *receivers, *linkers]
            index = _in_index(repo, [file.name for file in group])
            if any(file.name in staged and index.get(file.name) == file.after for file in group):
                yield from (f.name for f in (source, *linkers) if f.before != f.after and index.get(f.name) == f.before)
                yield from (f.name for f in receivers if _lacks(index.get(f.name), f.gained & source.lost))


def _lacks(staged: Lines, moved: frozenset[bytes]) -> bool:
    """Some of the moved lines may have been reworded since, but hardly all."""
    return not any(_is_text(line) for line in moved.intersection(staged or ()))


def _is_text(line: bytes) -> bool:
    """Many files gain the same heading or frontmatter line by chance."""
    return len(line) >= _SHORTEST_MOVED and not re.match(rb"#|[a-z_]+: ", line)


def _recent_runs(root: str, repo: str) -> Iterator[list[_File]]:
    ledger = Ledger.of_store(root)
    for run in journal.runs(ledger, journal.DONE)[-_RUNS_READ:]:
        try:
            changes = journal.read(ledger, run, journal.DONE).changes
        except MemlintError:
            continue  # `memlint undo` reports a damaged journal; it is no reason to stop a commit.
        notes = [change for change in changes if not name_in(root, change.path).startswith(f"{OWN_FOLDER}/")]
        if len(notes) > 1:
            yield [_File(name_in(repo, note.path), _lines(note.before), _lines(note.after)) for note in notes]


def _moves(files: list[_File]) -> Iterator[tuple[_File, list[_File], list[_File]]]:
    """Each file that gave text away, those that took it, and those whose links to it were re-pointed."""
    takers: dict[bytes, list[int]] = {}
    for number, file in enumerate(files):
        for line in filter(_is_text, file.gained):
            takers.setdefault(line, []).append(number)
    for file in files:
        receivers = [files[n] for n in sorted({n for line in file.lost for n in takers.get(line, ())})]
        base = os.fsencode(os.path.basename(file.name))
        others = (other for other in files if file.after is None and other is not file and other not in receivers)
        linkers = [other for other in others if any(base in line for line in other.lost)]
        if receivers or linkers:
            yield file, receivers, linkers


def _in_index(repo: str, names: list[str]) -> dict[str, Lines]:
    ids = {name: entry.blob for name, entry in index_entries(repo, *names).items()}
    blobs = git.read_blobs(repo, ids.values())
    return {name: _lines(blobs.get(blob)) for name, blob in ids.items()}


def _lines(data: bytes | None) -> Lines:
    return None if data is None else frozenset(line.strip() for line in data.splitlines())
