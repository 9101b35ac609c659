"""Under pre-commit, keep a commit whole: no removal without its archive, and no half of a move between files.

Only new archive files are staged. Staging a tracked file's fix would keep pre-commit from putting the user's
unstaged edits back, so for those the commit is refused, with the command that completes it.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.disk import journal
from memlint.disk.journal import Ledger
from memlint.engine.run import Result
from memlint.errors import MemlintError
from memlint.report.terminal import printable
from memlint.store import archive, kept
from memlint.store.note import OWN_FOLDER
from memlint.store.snapshot import Snapshot
from memlint.store.visibility import is_private
from memlint.system.git import GitError, Repo, repo_root
from memlint.system.paths import children, name_in, path_in, shell_word, shown

_RUNS_READ = 5
_SHORTEST_MOVED = 12

Lines = frozenset[bytes] | None  # None: no such file. As a set, so that git's line ends make no difference.


class Outcome(NamedTuple):
    lines: list[str]
    refused: bool = False


def keep_whole(result: Result) -> Outcome:
    repo = repo_root(os.getcwd())
    snapshots = [s for s in result.snapshots if s.repo == repo and os.path.isdir(s.store.path(OWN_FOLDER))]
    if repo is None or not snapshots:
        return Outcome([])
    git = Repo(repo, check=False)
    staged, tracked = {change.name for change in git.staged()}, set(git.tracked())
    written = {
        name_in(repo, plan.before.store.path(change.name))
        for plan in result.plans
        for change in plan.changes
        if not is_private(change.name)
    }
    archives = [name for s in snapshots for name in _unstaged_archives(s, repo, tracked, staged, written)]
    lines, refused = _stage(repo, sorted(set(archives)))
    if behind := sorted({name for s in snapshots for name in _left_behind(s.store.root, repo, staged)} - written):
        lines.append("A fix moved text between files, and this commit holds only part of it. Stage the rest:")
        lines += [_git_add(repo, behind), "If you took that fix back on purpose, commit with --no-verify."]
    if fixed := sorted(written & tracked):
        new = [name for name in written - tracked - set(archives) if os.path.lexists(path_in(repo, name))]
        lines += ["Review the fixes, stage them, and commit again:", _git_add(repo, [*fixed, *sorted(new)])]
    return Outcome(lines, refused or bool(behind))


def _unstaged_archives(
    snapshot: Snapshot, repo: str, tracked: set[str], staged: set[str], written: set[str]
) -> list[str]:
    """The archive files that this run wrote, and those that archive or keep entries of a file of the commit."""
    store, names = snapshot.store, []
    folders = [
        folder for folder in map(store.path, (archive.FOLDER, kept.FOLDER)) if os.path.realpath(folder) == folder
    ]
    for entry in (entry for folder in folders for entry in children(folder)):
        name = name_in(repo, entry.path)
        if name.endswith(".jsonl") and name not in tracked and entry.is_file(follow_symlinks=False):
            data = snapshot.on_disk(name_in(store.root, entry.path)) or b""
            sources = {name_in(repo, store.path(source)) for source in archive.notes_in(data) | kept.notes_in(data)}
            # A note that git never had, such as a twin that was merged away, shows only in what it went into.
            is_due = name in written or not staged.isdisjoint(sources) or _is_merged(sources, tracked, staged)
            if is_due and not (name in written and tracked.isdisjoint(written)):
                names.append(name)
    return names


def _is_merged(sources: set[str], tracked: set[str], staged: set[str]) -> bool:
    stems = {os.path.basename(name).casefold() for name in sources - tracked}
    return any(os.path.basename(name).casefold() in stems for name in staged)


def _stage(repo: str, names: list[str]) -> Outcome:
    if not names:
        return Outcome([])
    try:
        Repo(repo).stage(names)
    except GitError as error:
        cause = printable(str(error).partition("\n")[0].rstrip(":."))
        why = f"This commit removes memory, but its archive could not be staged ({cause}). Stage it:"
        return Outcome([why, _git_add(repo, names, "-f ")], refused=True)
    return Outcome([f"Staged the archive {printable(shown(path_in(repo, name)))}" for name in names])


def _git_add(repo: str, names: list[str], flags: str = "") -> str:
    return printable(f"  git add {flags}{' '.join(shell_word(path_in(repo, name)) for name in names)}")


class _ChangedFile(NamedTuple):
    name: str  # in the repository
    before: Lines
    after: Lines

    @property
    def lost(self) -> frozenset[bytes]:
        return (self.before or frozenset()) - (self.after or frozenset())

    @property
    def gained(self) -> frozenset[bytes]:
        return (self.after or frozenset()) - (self.before or frozenset())


def _left_behind(root: str, repo: str, staged: set[str]) -> Iterator[str]:
    """The files that a recent fix moved text between, and that the commit leaves out."""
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
    """Whether the staged file has none of the moved lines. Some may have been reworded since."""
    return not any(_is_text(line) for line in moved.intersection(staged or ()))


def _is_text(line: bytes) -> bool:
    """Skips short lines, headings and frontmatter, which many files share by chance."""
    return len(line) >= _SHORTEST_MOVED and not re.match(rb"#|[a-z_]+: ", line)


def _recent_runs(root: str, repo: str) -> Iterator[list[_ChangedFile]]:
    ledger = Ledger.of_store(root)
    for run in journal.runs(ledger, journal.DONE)[-_RUNS_READ:]:
        try:
            changes = journal.read(ledger, run, journal.DONE).changes
        except MemlintError:
            continue  # `memlint undo` reports a damaged journal; it is no reason to stop a commit.
        notes = [change for change in changes if not name_in(root, change.path).startswith(f"{OWN_FOLDER}/")]
        if len(notes) > 1:
            yield [_ChangedFile(name_in(repo, note.path), _lines(note.before), _lines(note.after)) for note in notes]


def _moves(files: list[_ChangedFile]) -> Iterator[tuple[_ChangedFile, list[_ChangedFile], list[_ChangedFile]]]:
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
    ids = {name: entry.blob for name, entry in Repo(repo).entries(*names).items()}
    blobs = Repo(repo).blobs(ids.values())
    return {name: _lines(blobs.get(blob)) for name, blob in ids.items()}


def _lines(data: bytes | None) -> Lines:
    return None if data is None else frozenset(line.strip() for line in data.splitlines())
