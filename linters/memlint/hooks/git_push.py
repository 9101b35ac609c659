"""Push after a commit in the background, and record what the git hooks did for `memlint doctor`."""

import contextlib
import json
import os
import subprocess
import sys
import time
from typing import NamedTuple

from memlint.disk import files
from memlint.disk.journal import Ledger
from memlint.errors import MemlintError
from memlint.hooks.git_install import PUSH_KEY
from memlint.report.terminal import safe
from memlint.store.recognize import Locator, evident_profile, is_shared_folder
from memlint.store.settings import Configs
from memlint.system.git import Repo
from memlint.system.remote import ANSWER_SECONDS, RemoteError

FORMAT_VERSION = 1
BLOCKED, FAILED, ARCHIVED, NOT_PUSHED = "blocked", "failed", "archived", "not-pushed"
# They describe the commit or the session that is ending. Claude Code may refuse to start within another.
_CALLERS_VARIABLES = ("GIT_INDEX_FILE", "GIT_AUTHOR_DATE", "CLAUDECODE")


class Upstream(NamedTuple):
    remote: str
    branch: str

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self.remote}/{self.branch}"


class Event(NamedTuple):
    time: float
    text: str

    @property
    def when(self) -> str:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(self.time))


def start_push(repo: str) -> list[str]:
    """Start a push in the background. Returns a message if the last one failed."""
    if not auto_push_is_on(repo):
        return []
    failures = events(repo, NOT_PUSHED)
    start_in_background(repo, "push")
    return [f"the last push failed ({event.text}); trying again. See `memlint doctor`" for event in failures]


def start_in_background(repo: str, *arguments: str) -> None:
    """Start `memlint hook ARGUMENTS`, which outlives the commit and its terminal."""
    nowhere = subprocess.DEVNULL  # Whoever reads the commit's output would otherwise wait for it.
    subprocess.Popen(
        [sys.executable, "-P", "-m", "memlint", "hook", *arguments],
        cwd=repo,
        env={key: value for key, value in os.environ.items() if key not in _CALLERS_VARIABLES},
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def push(repo: str) -> str | None:
    """Returns why it failed, or None. One push runs at a time, and takes along the commits made meanwhile."""
    branch = Repo(repo).branch()
    if branch is None:
        return None
    upstream, tried, failure = upstream_of(repo, branch), None, None
    with Ledger(state_folder(repo), repo, trusted=True).locked():
        while (commit := Repo(repo).commit(f"refs/heads/{branch}")) and commit != tried:
            tried, failure = commit, None
            try:
                _push(repo, upstream, commit)
                clear_events(repo, NOT_PUSHED)
            except MemlintError as error:
                record_event(repo, NOT_PUSHED, failure := str(error))
    return failure


def _push(repo: str, upstream: Upstream, commit: str) -> None:
    git = Repo(repo)
    if git.setting(f"remote.{upstream.remote}.url") is None:
        raise RemoteError(f"there is no remote called {upstream.remote}")
    # A silent remote is noticed in seconds this way, while a large push may take its time.
    heads = git.remote_heads(upstream.remote, ANSWER_SECONDS).commits
    if (theirs := heads.get(upstream.branch)) == commit:
        return
    pushed = list(heads.values())
    if theirs and not git.commit(theirs):  # The remote has moved on from what was last seen of it.
        pushed.append(upstream.tracking_ref)
    if place := secret_to_push(repo, commit, pushed):
        raise MemlintError(f"{place}, so nothing is pushed until it is out of the history")
    # By its id, since the branch may have gained a commit that was not searched.
    git.push(upstream.remote, f"{commit}:refs/heads/{upstream.branch}")
    if not git.setting(f"branch.{upstream.branch}.merge"):
        git.set_upstream(upstream.branch, upstream.remote)


def secret_to_push(repo: str, commit: str, pushed: list[str]) -> str | None:
    """Where the first unpushed secret is. A rebase, a cherry-pick and `--no-verify` all skip the commit hook."""
    from memlint.hooks.git_secrets import unpushed_secrets

    return next(unpushed_secrets(repo, commit, pushed), None)


def upstream_of(repo: str, branch: str) -> Upstream:
    """A branch that tracks another name, as a worktree's may, is still pushed under its own."""
    remote = Repo(repo).setting(f"branch.{branch}.remote")
    return Upstream("origin" if remote in (None, ".") else str(remote), branch)


def is_memory_repo(repo: str) -> bool:
    """Whether the repository is a store as a whole, rather than a project that has one."""
    if is_shared_folder(repo):
        return False
    try:
        return Locator(Configs()).around(repo) is not None
    except MemlintError:  # A broken config must not stop the syncing.
        return evident_profile(repo) is not None


def auto_push_is_on(repo: str) -> bool:
    """Unless the config says otherwise, only a repository that is all memory is pushed."""
    chosen = Repo(repo).flag(PUSH_KEY)
    return is_memory_repo(repo) if chosen is None else chosen


def describe_pushing(repo: str) -> str:
    if auto_push_is_on(repo):
        return f"each commit is pushed; `git config {PUSH_KEY} false` turns that off"
    if Repo(repo).setting(PUSH_KEY) is None and not is_shared_folder(repo):
        return f"commits are not pushed unless the whole repository is memory; `git config {PUSH_KEY}` overrides that"
    return f"commits are not pushed; `git config {PUSH_KEY} true` turns that on"


def state_folder(repo: str) -> str:
    return os.path.join(Repo(repo).git_folder(), "memlint")


def events(repo: str, kind: str) -> list[Event]:
    """Oldest first. A damaged record, or one from a newer memlint, counts as none."""
    try:
        record = json.loads(files.current(_events_path(repo, kind)) or b"")
        found = [Event(float(moment), str(text)) for moment, text in record["events"]]
        return found if record["version"] <= FORMAT_VERSION and all(event.when for event in found) else []
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return []


def record_event(repo: str, kind: str, text: str, keep: int = 1) -> None:
    """Keep the last `keep` events."""
    set_events(repo, kind, [*events(repo, kind), Event(int(time.time()), safe(text))][-keep:])


def set_events(repo: str, kind: str, kept: list[Event]) -> None:
    """Write errors are ignored, so that they cannot fail the commit."""
    record = {"version": FORMAT_VERSION, "events": kept}
    with contextlib.suppress(OSError):
        files.replace(_events_path(repo, kind), json.dumps(record).encode(), durable=False)


def clear_events(repo: str, kind: str) -> None:
    with contextlib.suppress(OSError):
        files.remove(_events_path(repo, kind))


def _events_path(repo: str, kind: str) -> str:
    return os.path.join(state_folder(repo), f"{kind}.json")
