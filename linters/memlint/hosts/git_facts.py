"""Small questions about a repository, none of which changes it or needs the network."""

import os
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from memlint.store import git
from memlint.store.paths import path_in


class Entry(NamedTuple):
    """Of git's index."""

    mode: str
    blob: str


def setting(repo: str, key: str, *options: str) -> str | None:
    return git.answer(repo, "config", *options, "--get", key)


def current_branch(repo: str) -> str | None:
    """None while HEAD is detached, as in a rebase."""
    name = git.answer(repo, "symbolic-ref", "--quiet", "HEAD")
    return name and name.removeprefix("refs/heads/")


def commits_only_in(repo: str, commit: str | None, other: str | None) -> int:
    """None stands for a branch with no commit yet."""
    return int(git.git(repo, "rev-list", "--count", commit, *([f"^{other}"] if other else []), "--")) if commit else 0


def index_entries(repo: str, *names: str, env: Mapping[str, str] | None = None) -> dict[str, Entry]:
    """Of the named files, or of all."""
    rows = git.split_names(git.git(repo, "ls-files", "--stage", "-z", "--", *names, env=env))
    return {name: Entry(*head.split()[:2]) for head, name in (row.split("\t", 1) for row in rows)}


def following_index() -> dict[str, str] | None:
    """`git commit PATH` commits from a temporary index, and goes on with `index.lock`: the variable for that one.

    What a hook stages must be in both, or the next commit would take it back.
    """
    folder, name = os.path.split(os.environ.get("GIT_INDEX_FILE", ""))
    following = os.path.join(folder, "index.lock")
    return {"GIT_INDEX_FILE": following} if name.startswith("next-index-") and os.path.exists(following) else None


@cache
def git_folder(repo: str) -> str:
    """The one that linked worktrees share."""
    return os.path.realpath(_path(repo, "--git-common-dir"))


def hooks_folder(repo: str) -> str:
    """Git's own answer, so `core.hooksPath` counts."""
    return _path(repo, "--git-path", "hooks")


def _path(repo: str, *question: str) -> str:
    return path_in(repo, os.fsdecode(git.git(repo, "rev-parse", *question)).rstrip("\n"))
