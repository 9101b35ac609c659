"""Keep a commit whole: no removal without its archive, and no half of a fix that moved text between files.

Only new archive files are staged. Staging a tracked file's fix would keep pre-commit from putting the user's
unstaged edits back, so for those the commit is refused, with the command that completes it.
"""

import os
from typing import NamedTuple

from memlint.engine.run import Result
from memlint.hosts.git_facts import following_index
from memlint.report.terminal import printable
from memlint.store import archive, git
from memlint.store.paths import name_in, path_in, shell_word, shown
from memlint.store.recognition import children
from memlint.store.snapshot import Snapshot
from memlint.store.store import OWN_FOLDER


class Verdict(NamedTuple):
    lines: list[str]
    refused: bool = False


def keep_whole(result: Result) -> Verdict:
    repo = git.repo_root(os.getcwd())
    snapshots = [s for s in result.snapshots if s.repo == repo and os.path.isdir(s.store.path(OWN_FOLDER))]
    if repo is None or not snapshots:
        return Verdict([])
    from memlint.hosts.partial_fixes import left_behind

    staged = set(git.split_names(git.try_git(repo, "diff", "--cached", "--name-only", "-z", "--no-renames")))
    tracked = set(git.split_names(git.try_git(repo, "ls-files", "-z")))
    written = {name_in(repo, plan.before.store.path(c.name)) for plan in result.plans for c in plan.changes}
    archives = [name for s in snapshots for name in _unstaged_archives(s, repo, tracked, staged, written)]
    lines, refused = _stage(repo, sorted(set(archives)))
    if behind := sorted({name for s in snapshots for name in left_behind(s.store.root, repo, staged)} - written):
        lines.append("A fix moved text between files, and this commit holds only part of it. Stage the rest:")
        lines += [_git_add(repo, behind), "If you took that fix back on purpose, commit with --no-verify."]
    if fixed := sorted(written & tracked):
        new = [name for name in written - tracked - set(archives) if os.path.lexists(path_in(repo, name))]
        lines += ["Review the fixes, stage them, and commit again:", _git_add(repo, [*fixed, *sorted(new)])]
    return Verdict(lines, refused or bool(behind))


def _unstaged_archives(
    snapshot: Snapshot, repo: str, tracked: set[str], staged: set[str], written: set[str]
) -> list[str]:
    """Those that this run wrote, and those that hold text from a file of the commit."""
    store, names = snapshot.store, []
    folder = store.path(archive.FOLDER)
    for entry in children(folder) if os.path.realpath(folder) == folder else ():
        name = name_in(repo, entry.path)
        if name.endswith(".jsonl") and name not in tracked and entry.is_file(follow_symlinks=False):
            data = snapshot.on_disk(name_in(store.root, entry.path)) or b""
            sources = {name_in(repo, store.path(source)) for source in archive.notes_in(data)}
            # A note that git never had, such as a twin that was merged away, shows only in what it went into.
            is_due = name in written or not staged.isdisjoint(sources) or _is_merged(sources, tracked, staged)
            if is_due and not (name in written and tracked.isdisjoint(written)):
                names.append(name)
    return names


def _is_merged(sources: set[str], tracked: set[str], staged: set[str]) -> bool:
    stems = {os.path.basename(name).casefold() for name in sources - tracked}
    return any(os.path.basename(name).casefold() in stems for name in staged)


def _stage(repo: str, names: list[str]) -> Verdict:
    if not names:
        return Verdict([])
    try:
        git.git(repo, "add", "--", *names)
        if variables := following_index():
            git.git(repo, "add", "--", *names, env=variables)
    except git.GitError as error:
        cause = printable(str(error).partition("\n")[0].rstrip(":."))
        why = f"This commit removes memory, but its archive could not be staged ({cause}). Stage it:"
        return Verdict([why, _git_add(repo, names, "-f ")], refused=True)
    return Verdict([f"Staged the archive {printable(shown(path_in(repo, name)))}" for name in names])


def _git_add(repo: str, names: list[str], flags: str = "") -> str:
    return printable(f"  git add {flags}{' '.join(shell_word(path_in(repo, name)) for name in names)}")
