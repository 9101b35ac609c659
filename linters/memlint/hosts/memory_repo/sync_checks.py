"""Whether memory reaches its remote. The remote is asked for its branches, but nothing is fetched."""

from collections.abc import Iterator

from memlint.hosts.commits import records
from memlint.hosts.commits.pushing import pushes, secret_to_push, upstream_of
from memlint.hosts.commits.scripts import PUSH_KEY
from memlint.hosts.git_facts import commits_only_in, current_branch, setting
from memlint.hosts.git_network import RemoteError, remote_heads
from memlint.hosts.memory_repo import origin
from memlint.hosts.memory_repo.diagnosis import Diagnosis, note, ok, problem
from memlint.hosts.memory_repo.pulling import git_command, reconciling
from memlint.store import git
from memlint.store.paths import shell_word
from memlint.store.remotes import without_password
from memlint.units import counted


def setup_command(repo: str, remote: str | None) -> str:
    """With only the options that it needs here."""
    import shlex

    words = ["memlint setup"] + ([] if repo == origin.memory_folder(None) else [f"--dir {shell_word(repo)}"])
    if remote is None or remote != origin.wanted_remote(None):
        can_be_pasted = remote and "***" not in without_password(remote)
        words.append(f"--remote {shlex.quote(remote) if remote and can_be_pasted else 'URL'}")
    return f"`{' '.join(words)}`"


def check_origin(repo: str, wanted: str | None) -> Diagnosis:
    urls, remedy = origin.origin_urls(repo), f"Run {setup_command(repo, wanted)}."
    if not urls:
        return problem("there is no remote called origin, so memory stays on this machine", remedy)
    if wanted and not origin.is_same_remote(repo, urls[0], wanted):
        return problem(without_password(f"wrong remote: origin is {urls[0]} instead of {wanted}"), remedy)
    if wanted and (strays := origin.stray_push_urls(repo, wanted)):
        return problem(without_password(f"wrong remote: pushes go to {strays[0]} instead of {wanted}"), remedy)
    return ok(without_password(f"origin is {urls[0]}"))


def check_history(repo: str, wanted: str | None, seconds: float | None) -> Iterator[Diagnosis]:
    """With `seconds` None, the remote is not asked, and the last fetch or push stands for it."""
    if (branch := current_branch(repo)) is None:
        remedy = f"Finish the rebase or switch to a branch; see `{git_command(repo)} status`."
        yield problem("HEAD is on no branch, so commits are not pushed", remedy)
        return
    upstream, unreachable = upstream_of(repo, branch), ""
    ours, last_seen = git.commit_named(repo, "HEAD"), git.commit_named(repo, upstream.tracking_ref)
    theirs = last_seen
    if seconds and setting(repo, f"remote.{upstream.remote}.url"):
        try:
            heads = remote_heads(repo, upstream.remote, seconds, branch)
            theirs = heads.commits.get(branch)
            if heads.default not in (None, branch):
                text = f"this is branch {branch}, but other machines follow {heads.default}"
                yield note(text, f"Run {setup_command(repo, wanted)}.")
        except RemoteError as error:
            unreachable = f"cannot reach the remote: {error}"
    is_fetched = theirs is None or git.commit_named(repo, theirs) is not None
    pushed = theirs if is_fetched else last_seen
    ahead = commits_only_in(repo, ours, pushed)
    is_behind = not is_fetched or commits_only_in(repo, theirs, ours) > 0
    if ahead and ours and (place := secret_to_push(repo, ours, [pushed] if pushed else [])):
        remedy = "Revoke it, and take it out of that commit with `git commit --amend` or `git rebase -i`."
        yield problem(f"{counted(ahead, 'commit')} not pushed: {place}", remedy)
    elif ahead and is_behind:
        text = f"the history has diverged: {counted(ahead, 'commit')} not pushed, and the remote has others"
        yield problem(text, f"Run {reconciling(repo, *upstream)}.")
    elif ahead:
        yield _not_pushed(repo, ahead, unreachable)
    elif unreachable:
        yield note(f"nothing waits to be pushed, but memlint {unreachable}")
    elif is_behind:
        yield note("the remote has newer commits", f"Run {setup_command(repo, wanted)} to pull them.")
    else:
        yield ok(f"every commit on {branch} is pushed")


def _not_pushed(repo: str, count: int, unreachable: str) -> Diagnosis:
    remedy = f"`{git_command(repo)} push origin HEAD`"
    failures = [f"the push at {event.when} failed: {event.text}" for event in records.events(repo, records.NOT_PUSHED)]
    if cause := failures[-1] if failures else unreachable:
        remedy = f"Once the remote is reachable and lets you in, run {remedy}; the next commit tries again too."
    elif pushes(repo):
        cause, remedy = "no push has finished since", f"Run {remedy}."
    else:
        cause, remedy = "automatic pushing is off", f"Run {remedy}, and `{git_command(repo)} config {PUSH_KEY} true`."
    return problem(f"{counted(count, 'commit')} not pushed: {cause}", remedy)
