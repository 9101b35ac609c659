"""Which commit a GitHub event is to be compared with, fetched if the checkout lacks it."""

import os
from typing import Any

from memlint.errors import Unreadable
from memlint.store import git
from memlint.store.reading import parse_json, read_text

_FETCH_SECONDS = 300
_DEPTHS = (50, 1000)


def is_pull_request() -> bool:
    return os.environ.get("GITHUB_EVENT_NAME") in ("pull_request", "pull_request_target", "merge_group")


def base_commit(repo: str) -> str | None:
    """None if there is none, or it cannot be had."""
    event = _event()
    if queued := _field(event, "merge_group", "base_sha"):
        return _fetched(repo, queued)
    if is_pull_request():
        return _pull_request_base(repo, event)
    before = _field(event, "before")
    if before.strip("0") and not event.get("forced") and (commit := _fetched(repo, before)):
        return commit
    # A new or rewritten branch brings what it has beyond the default one.
    default = f"refs/heads/{_field(event, 'repository', 'default_branch')}"
    if not default.endswith("/") and default != os.environ.get("GITHUB_REF"):
        return _fork_point(repo, _fetched(repo, default))
    return _fetched(repo, before) if before.strip("0") else None


def _pull_request_base(repo: str, event: dict[str, Any]) -> str | None:
    """The usual checkout is a trial merge, whose first parent can be newer than the base that the event names."""
    header = (git.try_git(repo, "cat-file", "commit", "HEAD") or b"").partition(b"\n\n")[0].decode("utf-8", "replace")
    parents = [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]
    head = _field(event, "pull_request", "head", "sha")
    if len(parents) == 2 and (parents[1] == head or not head) and (commit := _fetched(repo, parents[0])):
        return commit
    named = _field(event, "pull_request", "base", "sha")
    branch = _field(event, "pull_request", "base", "ref") or os.environ.get("GITHUB_BASE_REF")
    tip = (named and _fetched(repo, named)) or (branch and _fetched(repo, f"refs/heads/{branch}"))
    return _fork_point(repo, tip or None)


def _fork_point(repo: str, tip: str | None) -> str | None:
    """Else what the base has fixed since the branch left it would count against the branch."""
    if tip is None:
        return None
    for depth in (0, *_DEPTHS):
        if depth and not (git.is_shallow(repo) and _fetch(repo, depth, tip, git.commit_named(repo, "HEAD") or tip)):
            break
        if common := git.answer(repo, "merge-base", "HEAD", tip):
            return common
    return tip


def _fetched(repo: str, ref: str) -> str | None:
    """`ref` is a commit's id or a full branch name."""
    if not (ref.startswith("refs/heads/") or ref.isalnum()) or set(ref) & set(":*"):
        return None
    known = git.commit_named(repo, ref.replace("refs/heads/", "refs/remotes/origin/", 1))
    return known or (git.commit_named(repo, "FETCH_HEAD") if _fetch(repo, 1, ref) else None)


def _fetch(repo: str, depth: int, *refs: str) -> bool:
    """A full clone stays full."""
    limit = [f"--depth={depth}"] * git.is_shallow(repo)
    try:
        git.git(
            repo, "fetch", "--no-tags", "--no-recurse-submodules", *limit, "--", "origin", *refs, timeout=_FETCH_SECONDS
        )
    except git.GitError:
        return False
    return True


def _event() -> dict[str, Any]:
    try:
        event = parse_json(read_text(os.environ.get("GITHUB_EVENT_PATH", "")) or "{}")
    except (Unreadable, ValueError):
        return {}
    return event if isinstance(event, dict) else {}


def _field(value: Any, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
