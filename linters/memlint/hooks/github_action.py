"""The GitHub Action's inputs and outputs, and the commit that it compares with."""

import os
import shlex
from collections.abc import Sequence
from typing import Any

from memlint.disk import files
from memlint.document.source import parse_json, read_text
from memlint.errors import MemlintError, Unreadable
from memlint.system.git import Repo, repo_root
from memlint.system.paths import is_within

_DEPTHS = (50, 1000)


def check_arguments() -> list[str]:
    """The inputs `args` and `path`, as the arguments of `memlint check`. No shell ever sees them."""
    try:
        words = shlex.split(_input("args"))
    except ValueError as error:
        raise MemlintError(f"the input `args`: {str(error).lower()}") from None
    paths = []
    for line in filter(None, map(str.strip, _input("path").splitlines())):
        is_list = not os.path.lexists(line) and all(map(os.path.lexists, line.split()))
        paths += line.split() if is_list else [line]
    return [*words, *(f"./{path}" if path.startswith("-") else path for path in paths if paths != ["."])]


def trust_checkout(paths: Sequence[str]) -> None:
    """Let this process's git work in the checkout, which in a container job belongs to another user."""
    workspace = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or ".")
    repos = (repo_root(os.path.realpath(path)) for path in (".", *paths))
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    # Git knows the form with `*` only since 2.46.
    for folder in (f"{workspace}/*", *(repo for repo in repos if repo and is_within(repo, workspace))):
        os.environ[f"GIT_CONFIG_KEY_{count}"] = "safe.directory"
        os.environ[f"GIT_CONFIG_VALUE_{count}"] = folder
        count += 1
    os.environ["GIT_CONFIG_COUNT"] = str(count)


def base_to_compare(paths: Sequence[str]) -> tuple[str | None, str | None]:
    """The commit for `--since`, and a warning if one was wanted but cannot be had."""
    choice = _input("only-new").lower() or "auto"
    if choice not in ("true", "false", "auto"):
        raise MemlintError(f"the input `only-new` must be true, false or auto, not `{choice}`")
    if choice == "false" or (choice == "auto" and not _is_pull_request()):
        return None, None
    repo = _repo_of(paths)
    if commit := _base_commit(repo) if repo else None:
        return commit, None
    return None, (
        "there is no base commit to compare with, or it could not be fetched, so old findings are reported too. "
        "If the checkout keeps no credentials, give it `fetch-depth: 0`."
    )


def require_changes_checked_out(paths: Sequence[str]) -> None:
    """Raises `MemlintError` if the checkout is the base, which would pass whatever the change holds."""
    name, event = os.environ.get("GITHUB_EVENT_NAME"), _event()
    if name not in ("pull_request_target", "merge_group") or (repo := _repo_of(paths)) is None:
        return
    git = Repo(repo, check=False)
    if name == "merge_group":
        head, bases = _field(event, "merge_group", "head_sha"), [_field(event, "merge_group", "base_sha")]
        ref = "${{ github.event.merge_group.head_sha }}"
    else:
        head, ref = _field(event, "pull_request", "head", "sha"), "${{ github.event.pull_request.head.sha }}"
        branches = (_field(event, "pull_request", "base", "ref"), _field(event, "repository", "default_branch"))
        bases = [os.environ.get("GITHUB_SHA", ""), _field(event, "pull_request", "base", "sha")]
        bases += [git.commit(f"refs/remotes/origin/{branch}") or "" for branch in branches if branch]
    here = git.commit("HEAD")
    if here in bases and head not in (here, *git.parents("HEAD")):
        advice = f"Give actions/checkout `ref: {ref}`, and run none of that branch's code in the job"
        if name == "pull_request_target":
            advice += "; for a fork it also needs `allow-unsafe-pr-checkout: true`. The pull_request event is safer"
        raise MemlintError(
            f"on {name} this checkout is the base and holds none of the changes, so nothing was checked. {advice}"
        )


def sarif_path() -> str | None:
    if not (name := _input("sarif-file")):
        return None
    path, here = os.path.abspath(name), os.getcwd()
    if is_within(path, here) and not is_within(os.path.realpath(os.path.dirname(path)), here):
        raise MemlintError(f"the input `sarif-file`: a link in {name} leads out of the workspace")
    return path


def publish(errors: int, warnings: int, page: str) -> None:
    for variable, text in (("GITHUB_OUTPUT", f"errors={errors}\nwarnings={warnings}\n"), ("GITHUB_STEP_SUMMARY", page)):
        if path := os.environ.get(variable):
            files.append(path, text.encode())


def _repo_of(paths: Sequence[str]) -> str | None:
    return repo_root(os.path.realpath(paths[0] if paths else "."))


def _is_pull_request() -> bool:
    return os.environ.get("GITHUB_EVENT_NAME") in ("pull_request", "pull_request_target", "merge_group")


def _base_commit(repo: str) -> str | None:
    """The commit that the event's changes start from. None if there is none, or it cannot be fetched."""
    event = _event()
    if queued := _field(event, "merge_group", "base_sha"):
        return _fetched(repo, queued)
    if _is_pull_request():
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
    parents = Repo(repo, check=False).parents("HEAD")
    head = _field(event, "pull_request", "head", "sha")
    if len(parents) == 2 and (parents[1] == head or not head) and (commit := _fetched(repo, parents[0])):
        return commit
    named = _field(event, "pull_request", "base", "sha")
    branch = _field(event, "pull_request", "base", "ref") or os.environ.get("GITHUB_BASE_REF")
    tip = (named and _fetched(repo, named)) or (branch and _fetched(repo, f"refs/heads/{branch}"))
    return _fork_point(repo, tip or None)


def _fork_point(repo: str, tip: str | None) -> str | None:
    """The merge base. Against the tip, findings that the base has since fixed would count as new."""
    if tip is None:
        return None
    git = Repo(repo)
    for depth in (0, *_DEPTHS):
        if depth and not (git.is_shallow() and git.try_fetch(depth, tip, git.commit("HEAD") or tip)):
            break
        if common := git.merge_base("HEAD", tip):
            return common
    return tip


def _fetched(repo: str, ref: str) -> str | None:
    """The commit of an id or a full branch name, fetched if need be."""
    if not (ref.startswith("refs/heads/") or ref.isalnum()) or set(ref) & set(":*"):
        return None
    git = Repo(repo)
    known = git.commit(ref.replace("refs/heads/", "refs/remotes/origin/", 1))
    return known or (git.commit("FETCH_HEAD") if git.try_fetch(1, ref) else None)


def _input(name: str) -> str:
    """A composite action gets no INPUT_ variables by itself; action.yml sets these."""
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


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
