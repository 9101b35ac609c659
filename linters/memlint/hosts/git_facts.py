"""Small questions about a repository, none of which changes it or needs the network."""

import os
from functools import cache

from memlint.store import git
from memlint.store.paths import path_in


def setting(repo: str, key: str, *options: str) -> str | None:
    return git.answer(repo, "config", *options, "--get", key)


def current_branch(repo: str) -> str | None:
    """None while HEAD is detached, as in a rebase."""
    name = git.answer(repo, "symbolic-ref", "--quiet", "HEAD")
    return name and name.removeprefix("refs/heads/")


def commits_only_in(repo: str, commit: str | None, other: str | None) -> int:
    """None stands for a branch with no commit yet."""
    return int(git.git(repo, "rev-list", "--count", commit, *([f"^{other}"] if other else []), "--")) if commit else 0


@cache
def git_folder(repo: str) -> str:
    """The one that linked worktrees share."""
    return os.path.realpath(_path(repo, "--git-common-dir"))


def hooks_folder(repo: str) -> str:
    """Git's own answer, so `core.hooksPath` counts."""
    return _path(repo, "--git-path", "hooks")


def _path(repo: str, *question: str) -> str:
    return path_in(repo, os.fsdecode(git.git(repo, "rev-parse", *question)).rstrip("\n"))
