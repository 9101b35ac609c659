"""Tell the agent when `memory_save` did not save. That tool answers "Synced" even if its commit or the push failed."""

import contextlib
import os
import time

from memlint.errors import MemlintError
from memlint.hooks import agent_size, git_push
from memlint.report.terminal import safe
from memlint.system.git import Index, Repo, repo_root
from memlint.system.paths import shell_word

_PLACES_SHOWN = 5
_PUSH_WAIT_SECONDS = 8
_POLL_SECONDS = 0.1


def save_warning(directory: str, started: float) -> str:
    """Empty if all is well. `started` is when the tool was called, in seconds since the epoch."""
    folder = os.path.expanduser(os.environ.get("OPENCODE_MEMORY_DIR") or "~/opencode-memory")
    folder = os.path.realpath(os.path.join(directory, folder))
    if not os.path.isdir(folder) or (repo := repo_root(folder)) is None:
        return ""
    if cause := _why_not_committed(repo):
        return safe(f"memlint: nothing was saved, whatever the answer above says: {cause}")
    warning = ""
    if failure := _push_failure(repo, started):
        warning = safe(
            f"memlint: the memory is saved on this machine only. The last push failed ({failure.text}). "
            "Tell the user; `memlint doctor` says what to do."
        )
    with contextlib.suppress(MemlintError):  # A broken config must not hide the warning.
        warning += f"\n{agent_size.after_commit(repo)}"
    return warning.strip()


def _why_not_committed(repo: str) -> str:
    """The tool stages everything first, so what is still staged was refused. An unstaged change may be newer."""
    git = Repo(repo)
    if not (changes := git.status()):
        return ""
    lock = os.path.join(git.git_folder(), "index.lock")
    if os.path.exists(lock):
        return f"git is locked by {lock}. Save again; if the lock stays, tell the user."
    if not git.staged():
        return ""
    if git_push.events(repo, git_push.BLOCKED):
        from memlint.hooks.git_secrets import secrets_in, staged_files

        # Searched again, since the record may be of an earlier commit.
        if places := secrets_in(repo, staged_files(Index(repo))):
            return (
                f"a secret blocked the commit in {repo} ({'; '.join(places[:_PLACES_SHOWN])}). "
                "Take it out, tell the user to revoke it, and save again. Until then every save fails."
            )
    return (
        f"the commit failed, and {len(changes)} of the files stayed uncommitted. Save again; if that fails too, "
        f"`git -C {shell_word(repo)} commit -m sync` shows why, such as a hook that refuses or no user.email."
    )


def _push_failure(repo: str, started: float) -> git_push.Event | None:
    """After an earlier failure, waits for this save's push, which runs in the background and may succeed."""
    git, deadline = Repo(repo), time.monotonic() + _PUSH_WAIT_SECONDS
    if not git_push.events(repo, git_push.NOT_PUSHED) or not git_push.auto_push_is_on(repo):
        return None
    branch = git.branch()
    if branch is None or git.commit(git_push.upstream_of(repo, branch).tracking_ref) == git.commit("HEAD"):
        return None
    is_pushing = (git.last_commit_time(".") or 0) >= int(started)
    while failures := git_push.events(repo, git_push.NOT_PUSHED):
        if not is_pushing or failures[-1].time >= int(started) or time.monotonic() > deadline:
            return failures[-1]
        time.sleep(_POLL_SECONDS)
    return None
