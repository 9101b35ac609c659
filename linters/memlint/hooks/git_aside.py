"""Commit from the background, in a repository where an agent may commit at any moment.

`git commit` would hold the index's lock, and the agent's `git add` would fail. Moving HEAD during the agent's commit
would fail that too. So the commit is built in a copy of the index, and put in place while git is at rest.
"""

import os
import time

from memlint.disk import files
from memlint.engine.plan import FileChange
from memlint.hooks.git_push import state_folder
from memlint.system.git import Index, Repo
from memlint.system.paths import path_in

_QUIET_SECONDS = 1.5
_TRIES = 40
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def commit_aside(repo: str, changes: list[FileChange], message: str, started_at: str | None) -> bool:
    """Commit these changes, which are on disk already, and nothing else. Returns whether HEAD has them.

    They are left to the agent's next commit if one of the files holds its uncommitted edits, or git never rests.
    `started_at` is what HEAD was before the changes were made.
    """
    git, index_path = Repo(repo), Repo(repo).index_path()
    for _ in range(_TRIES):
        head, listing, status = git.commit("HEAD"), files.current(index_path), git.status()
        time.sleep(_QUIET_SECONDS)
        index = Index(repo)
        # What is staged is about to be committed, and that commit may have begun.
        if index.staged or index.deleted or not git.branch() or any(map(git.object_id, _UNFINISHED)):
            continue
        if git.commit("HEAD") != head:
            continue
        # A commit made meanwhile may have taken some along, such as the archive.
        changes = [change for change in changes if not index.holds(change.name, change.after)]
        if not changes:
            return True
        if not all(_is_only_change(index, change, head != started_at) for change in changes):
            return False
        if head and listing and not git.staged():
            commit, new_listing = _build(repo, head, listing, changes, message)
            is_quiet = (head, status) == (git.commit("HEAD"), git.status())
            if is_quiet and files.replace_with_lock(index_path, listing, new_listing):
                return git.move_head(head, commit, message)
    return False


def _is_only_change(index: Index, change: FileChange, was_saved_since: bool) -> bool:
    """A save made meanwhile counts as committed even though its hook has changed what it staged."""
    name, before = change.name, change.before
    is_committed = index.holds(name, before) or (was_saved_since and index.has_held(name, before))
    return is_committed and files.current(path_in(index.repo, name)) == change.after


def _build(repo: str, head: str, listing: bytes, changes: list[FileChange], message: str) -> tuple[str, bytes]:
    """The commit's id, and the index file that goes with it."""
    path = os.path.join(state_folder(repo), "index")
    files.remove(f"{path}.lock")  # of a review that was killed
    files.replace(path, listing, durable=False)
    files.set_time(path, os.stat(Repo(repo).index_path()).st_mtime_ns)  # Git tells by this which entries to distrust.
    try:
        commit = Index(repo).commit_in(path, {change.name: change.after for change in changes}, head, message)
        return commit, files.current(path) or b""
    finally:
        files.remove(path)
