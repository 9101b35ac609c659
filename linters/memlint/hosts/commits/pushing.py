"""Push after a commit, in a process of its own, and record a failure instead of hiding it."""

import os
import subprocess
import sys
from typing import NamedTuple

from memlint.disk.ledger import Ledger
from memlint.errors import MemlintError
from memlint.hosts.commits import records
from memlint.hosts.commits.scripts import PUSH_KEY
from memlint.hosts.git_facts import current_branch, setting
from memlint.hosts.git_network import ANSWER_SECONDS, RemoteError, reach, remote_heads
from memlint.store import git
from memlint.store.config import Configs
from memlint.store.locator import Locator
from memlint.store.recognition import evident_profile, is_shared_folder


class Upstream(NamedTuple):
    remote: str
    branch: str

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self.remote}/{self.branch}"


def upstream_of(repo: str, branch: str) -> Upstream:
    """A branch that tracks another name, as a worktree's may, is still pushed under its own."""
    remote = setting(repo, f"branch.{branch}.remote")
    return Upstream("origin" if remote in (None, ".") else str(remote), branch)


def is_memory_repo(repo: str) -> bool:
    """Whether the repository is a store as a whole, rather than a project that has one."""
    if is_shared_folder(repo):
        return False
    try:
        return Locator(Configs()).around(repo) is not None
    except MemlintError:  # A broken config must not stop the syncing.
        return evident_profile(repo) is not None


def pushes(repo: str) -> bool:
    """Nobody wants a code project pushed behind their back."""
    chosen = setting(repo, PUSH_KEY, "--bool")
    return is_memory_repo(repo) if chosen is None else chosen == "true"


def describe(repo: str) -> str:
    if pushes(repo):
        return f"each commit is pushed; `git config {PUSH_KEY} false` turns that off"
    if setting(repo, PUSH_KEY) is None and not is_shared_folder(repo):
        return f"commits are not pushed unless the whole repository is memory; `git config {PUSH_KEY}` overrides that"
    return f"commits are not pushed; `git config {PUSH_KEY} true` turns that on"


def start_push(repo: str) -> list[str]:
    """Returns at once, with a word about the last push if that failed."""
    if not pushes(repo):
        return []
    failures = records.events(repo, records.NOT_PUSHED)
    variables = {key: value for key, value in os.environ.items() if key != "GIT_INDEX_FILE"}
    nowhere = subprocess.DEVNULL  # Whoever reads the commit's output would otherwise wait for the push.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "memlint", "hook", "push"],
        cwd=repo,
        env=variables,
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    return [f"the last push failed ({event.text}); trying again. See `memlint doctor`" for event in failures]


def push(repo: str) -> str | None:
    """Returns why it failed. One push runs at a time, and takes along the commits made meanwhile."""
    branch = current_branch(repo)
    if branch is None:
        return None
    upstream, tried, failure = upstream_of(repo, branch), None, None
    with Ledger(records.own_folder(repo), repo, trusted=True).locked():
        while (commit := git.commit_named(repo, f"refs/heads/{branch}")) and commit != tried:
            tried, failure = commit, None
            try:
                _push(repo, upstream, commit)
                records.clear(repo, records.NOT_PUSHED)
            except MemlintError as error:
                records.add(repo, records.NOT_PUSHED, failure := str(error))
    return failure


def _push(repo: str, upstream: Upstream, commit: str) -> None:
    if setting(repo, f"remote.{upstream.remote}.url") is None:
        raise RemoteError(f"there is no remote called {upstream.remote}")
    # A silent remote is noticed in seconds this way, while a large push may take its time.
    heads = remote_heads(repo, upstream.remote, ANSWER_SECONDS).commits
    if (theirs := heads.get(upstream.branch)) == commit:
        return
    pushed = list(heads.values())
    if theirs and not git.commit_named(repo, theirs):  # The remote has moved on from what was last seen of it.
        pushed.append(upstream.tracking_ref)
    if place := secret_to_push(repo, commit, pushed):
        raise MemlintError(f"{place}, so nothing is pushed until it is out of the history")
    # By its id, since the branch may have gained a commit that was not searched.
    ref = f"refs/heads/{upstream.branch}"
    reach(repo, "push", "--quiet", "--", upstream.remote, f"{commit}:{ref}")
    if not setting(repo, f"branch.{upstream.branch}.merge"):
        git.git(repo, "config", "--local", f"branch.{upstream.branch}.remote", upstream.remote)
        git.git(repo, "config", "--local", f"branch.{upstream.branch}.merge", ref)


def secret_to_push(repo: str, commit: str, pushed: list[str]) -> str | None:
    """Where the first one is. A rebase, a cherry-pick and `--no-verify` make commits that no hook has searched."""
    from memlint.hosts.commits.secrets import unpushed_secrets

    return next(unpushed_secrets(repo, commit, pushed), None)
