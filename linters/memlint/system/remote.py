"""Git remotes: their URLs, and the commands that reach them without prompting, hanging or showing a password."""

import os
import re
from typing import NamedTuple

from memlint.errors import MemlintError
from memlint.system import git
from memlint.system.git import setting
from memlint.system.process import run_unattended

_URL = r"(?i)(?:https?|ssh|git|ftps?|git\+ssh|ssh\+git|git\+https?)://(?:.*@)?([^/:@]++)(?::\d*+)?/(.+)"
_SCP_LIKE = r"(?:[^/@]++@)?([^/:@\\]{2,}+):(?!//)(.+)"  # One letter before the colon is a Windows drive.
_USER_INFO = r"(?<=://)([^\s/:@]{0,500}+)(:\S{0,1000})?@(?=[\w\[])"
_LONGEST_URL = 2000
_LONGEST_USER_NAME = 19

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


def repo_path(url: str) -> str | None:
    """`HOST/ORG/REPO`, with any subgroups, and without user, port or `.git`. None for a local path."""
    url = url.strip()
    match = len(url) <= _LONGEST_URL and (re.fullmatch(_URL, url) or re.fullmatch(_SCP_LIKE, url))
    if not match:
        return None
    path = re.split(r"[?#]", match[2])[0].strip("/").removesuffix(".git")
    parts = [match[1].lower(), *filter(None, path.split("/"))]
    # The result becomes a file name, so it must not climb.
    is_plain = all(part.strip(".") and part.isprintable() and not set(part) & set("\\:") for part in parts)
    return "/".join(parts) if len(parts) >= 3 and is_plain else None


def without_password(text: str) -> str:
    """`text` with the password of each URL in it hidden, and a token that stands in for the user name too."""

    def hide(match: re.Match[str]) -> str:
        user = match[1] if len(match[1]) <= _LONGEST_USER_NAME else "***"
        return f"{user}:***@" if match[2] else f"{user}@"

    return re.sub(_USER_INFO, hide, text)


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
