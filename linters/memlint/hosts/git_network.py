"""Git commands that reach a remote. They never prompt or hang, and their errors hold no password."""

import os
import re
from typing import NamedTuple

from memlint.errors import MemlintError
from memlint.hosts.git_facts import setting
from memlint.hosts.unattended import run_unattended
from memlint.store import git
from memlint.store.remotes import without_password

ANSWER_SECONDS = 15
TRANSFER_SECONDS = 300
_NO_QUESTIONS = {
    "GIT_ASKPASS": "",  # Empty also overrides `core.askPass` and SSH_ASKPASS.
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "30",
    "LC_ALL": "C",
}


class RemoteError(MemlintError):
    """The remote could not be reached, or refused. The message is one line."""


class Heads(NamedTuple):
    default: str | None  # None: the remote is empty
    commits: dict[str, str]  # by branch


def reach(folder: str, *args: str, seconds: float = TRANSFER_SECONDS) -> bytes:
    extra = dict(_NO_QUESTIONS)
    if not (os.environ.get("GIT_SSH_COMMAND") or os.environ.get("GIT_SSH") or setting(folder, "core.sshCommand")):
        extra["GIT_SSH_COMMAND"] = f"ssh -o BatchMode=yes -o ConnectTimeout={ANSWER_SECONDS} -o ServerAliveInterval=10"
    command, variables = git.invocation(folder, *args, env=extra)
    try:
        done = run_unattended(command, folder, variables, seconds)
    except OSError as error:
        raise git.GitError(f"cannot run git: {error.strerror}") from None
    if done.status is None:
        raise RemoteError(f"no answer in {seconds:g} seconds")
    if done.status:
        urls = [*args, *(git.answer(folder, "config", "--get-regexp", r"^remote\..*url$") or "").split()]
        raise RemoteError(cause_in(without_pieces_of_passwords(done.errors, urls)) or f"git {args[0]} failed")
    return done.output


def without_pieces_of_passwords(errors: str, urls: list[str]) -> str:
    """Git takes part of a password with a bare `@` or `/` in it for the host or path, and quotes it as such."""
    for url in urls:
        password = url.partition("://")[2].rpartition("@")[0].partition(":")[2]
        for piece in sorted(re.split("[@/:?#]", password), key=len, reverse=True):
            errors = errors.replace(piece, "***") if len(piece) > 2 else errors
    return errors


def cause_in(errors: str) -> str:
    """The lines of git's complaint that say why, without its general advice."""
    advice = (
        "hint:",
        "To ",
        "Please ",
        "and the repo",
        "Aborting",
        "error: failed to push",
        "fatal: Could not read from",
    )
    lines = (" ".join(line.split()) for line in without_password(errors).split("\n") if not line.startswith(advice))
    causes = [line.removeprefix("fatal: ").removeprefix("error: ").removeprefix("! ").rstrip(".") for line in lines]
    return "; ".join([cause for cause in causes if cause and cause != "remote:"][:3]).replace(":;", ":")


def remote_heads(folder: str, remote: str, seconds: float, preferred: str | None = None) -> Heads:
    """A bare repository's HEAD often names a branch that nobody pushed; then one that exists is the default."""
    listing = os.fsdecode(reach(folder, "ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*", seconds=seconds))
    rows = [row.split("\t", 1) for row in listing.split("\n") if "\t" in row]
    commits = {name.removeprefix("refs/heads/"): commit for commit, name in rows if name.startswith("refs/heads/")}
    named = [target.removeprefix("ref: refs/heads/") for target, name in rows if name == "HEAD"]
    return Heads(
        next((name for name in (*named, preferred, "main", "master", *commits) if name in commits), None), commits
    )
