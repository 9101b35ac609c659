"""Bring the memory repository up to date, by fast-forward only. Nothing is ever reset or deleted."""

from memlint.errors import MemlintError
from memlint.hosts.git_facts import commits_only_in, current_branch
from memlint.hosts.git_network import RemoteError, cause_in, reach, remote_heads
from memlint.store import git
from memlint.store.paths import shell_word, shown
from memlint.store.remotes import without_password
from memlint.units import counted


class NotPulled(MemlintError):
    """The remote answered, but only a person can bring the two sides together."""


def git_command(repo: str) -> str:
    """The start of a command that the user can paste."""
    return "git" if shown(repo) == "." else f"git -C {shell_word(repo)}"


def reconciling(repo: str, remote: str, branch: str) -> str:
    import shlex

    start, target = git_command(repo), shlex.join([remote, branch])
    return f"`{start} pull --rebase {target} && {start} push {target}`"


def clone(folder: str, remote: str, seconds: float) -> str:
    try:
        branch = remote_heads(folder, remote, seconds).default
        reach(
            folder,
            "clone",
            "--quiet",
            "--origin=origin",
            *([f"--branch={branch}"] if branch else []),
            "--",
            remote,
            ".",
        )
    except RemoteError as error:
        raise MemlintError(
            f"cannot clone {without_password(remote)}: {error}. "
            "Check the network, the URL and your access to it, then run `memlint setup` again."
        ) from None
    return f"cloned, on branch {branch}" if branch else "cloned; the remote is still empty"


def pull(repo: str, seconds: float) -> str:
    """Raises `RemoteError` when offline, and `NotPulled`."""
    heads = remote_heads(repo, "origin", seconds, preferred=current_branch(repo))
    if heads.default is None:
        return "nothing to pull; the remote is still empty"
    branch, tracking = heads.default, f"refs/remotes/origin/{heads.default}"
    reach(repo, "fetch", "--quiet", "--", "origin", f"+refs/heads/{branch}:{tracking}")
    theirs = git.commit_named(repo, tracking)
    try:
        _follow(repo, branch, theirs, current_branch(repo) in heads.commits)
        ours = git.commit_named(repo, "HEAD")
        ahead, behind = commits_only_in(repo, ours, theirs), commits_only_in(repo, theirs, ours)
        if ahead and behind:
            raise NotPulled(
                f"the history has diverged: {counted(ahead, 'commit')} only here, {behind:,} only on the remote. "
                f"Nothing was reset. Join them with {reconciling(repo, 'origin', branch)}"
            )
        if behind:
            git.git(repo, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", tracking)
    except git.GitError as error:
        raise NotPulled(f"not pulled: {cause_in(str(error))}. Commit your changes, then run this again") from None
    return f"pulled {counted(behind, 'commit')} into {branch}" if behind else f"{branch} is up to date"


def _follow(repo: str, branch: str, theirs: str | None, remote_has_ours: bool) -> None:
    """Get onto the remote's default branch, unless that would leave commits behind."""
    current, ref = current_branch(repo), f"refs/heads/{branch}"
    if current != branch:
        local = git.commit_named(repo, ref)
        if current and not local and not remote_has_ours:
            git.git(repo, "branch", "--move", "--", branch)
        elif own := commits_only_in(repo, git.commit_named(repo, "HEAD"), theirs):
            raise NotPulled(
                f"not pulled: {current or 'the detached HEAD'} has {counted(own, 'commit')} that {branch}, the "
                f"remote's default branch, lacks. Merge them into {branch}, then run this again"
            )
        else:
            git.git(repo, "switch", "--quiet", *(["--", branch] if local else [f"--create={branch}"]))
    git.git(repo, "config", "--local", "--replace-all", f"branch.{branch}.remote", "origin")
    git.git(repo, "config", "--local", "--replace-all", f"branch.{branch}.merge", ref)
