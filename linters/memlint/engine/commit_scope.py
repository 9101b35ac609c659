"""What a run judges, and may fix, when its paths are the files of a commit."""

import os
from collections.abc import Sequence

from memlint.store import git
from memlint.store.discovery import Discovery, Target, discover
from memlint.store.locator import Locator
from memlint.store.paths import name_in, path_in
from memlint.store.snapshot import Snapshot


def discover_commit(paths: Sequence[str], locator: Locator, stores_only: bool) -> Discovery:
    repo = git.repo_root(os.getcwd())
    if repo is None:
        return discover(paths, locator, stores_only)
    if stores_only and _is_all_files(paths):
        return discover(["."], locator, stores_only)
    deleted = [path_in(repo, name) for name in _deletions(repo)]
    # pre-commit lists the names once, so a fix in an earlier hook or batch may have merged one away.
    deleted += [os.path.abspath(path) for path in paths if not os.path.lexists(path)]
    found = discover(filter(os.path.lexists, paths), locator, stores_only, deleted)
    outside = [path for path in deleted if path.lower().endswith(".md") and not locator.store_of(path)]
    return _with_linking_stores(found, repo, outside, locator) if outside else found


def untracked(snapshot: Snapshot) -> frozenset[str]:
    """No fix may touch these: pre-commit can roll back the other half of it, but only in tracked files."""
    if snapshot.repo is None:
        return frozenset()
    tracked = git.split_names(git.try_git(snapshot.store.root, "ls-files", "-z")) if not snapshot.store.loose else []
    return frozenset(snapshot.names).difference(tracked, snapshot.focus)


def _pushed_range() -> str | None:
    ends = [os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO")]
    return f"{ends[0]}...{ends[1]}" if all(ends) else None


def _deletions(repo: str) -> list[str]:
    if span := _pushed_range():
        listing = ("diff", "--name-only", "-z", "--no-renames", "--diff-filter=D", "--end-of-options", span, "--")
        return git.split_names(git.try_git(repo, *listing))
    return git.staged_deletions(repo)


def _is_all_files(paths: Sequence[str]) -> bool:
    """`pre-commit run --all-files` says so only by naming every tracked file, outside a commit."""
    if not paths or not os.environ.get("PRE_COMMIT") or "GIT_INDEX_FILE" in os.environ or _pushed_range():
        return False
    named = set(map(os.path.normpath, paths))
    tracked = git.split_names(git.try_git(os.getcwd(), "ls-files", "-z"))
    left_out = (name for name in map(os.path.normpath, tracked) if name not in named)
    return bool(tracked) and not any(os.path.isfile(name) and not os.path.islink(name) for name in left_out)


def _with_linking_stores(found: Discovery, repo: str, deleted: list[str], locator: Locator) -> Discovery:
    """Any store may link to a deleted page outside it, by a path from the note or from the top of the repository."""
    targets = {target.store.root: target for target in found.targets if not target.store.loose}
    for store in (target.store for target in discover([repo], locator, stores_only=True).targets):
        if git.repo_root(store.root) == repo:
            target = targets.get(store.root, Target(store))
            names = {name_in(start, path) for path in deleted for start in (store.root, repo)}
            gone = {name for name in names if not os.path.lexists(store.path(name))}
            targets[store.root] = target._replace(deleted=tuple(sorted(gone.union(target.deleted))))
    return found._replace(targets=[*targets.values(), *(target for target in found.targets if target.store.loose)])
