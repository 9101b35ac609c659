"""The URLs of git remotes, and their error messages without passwords."""

import re

from memlint.errors import MemlintError

_URL = r"(?i)(?:https?|ssh|git|ftps?|git\+ssh|ssh\+git|git\+https?)://(?:.*@)?([^/:@]++)(?::\d*+)?/(.+)"
_SCP_LIKE = r"(?:[^/@]++@)?([^/:@\\]{2,}+):(?!//)(.+)"  # One letter before the colon is a Windows drive.
_USER_INFO = r"(?<=://)([^\s/:@]{0,500}+)(:\S{0,1000})?@(?=[\w\[])"
_LONGEST_URL = 2000
_LONGEST_USER_NAME = 19

ANSWER_SECONDS = 15
TRANSFER_SECONDS = 300


class RemoteError(MemlintError):
    """The remote could not be reached, or refused. The message is one line."""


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


def without_pieces_of_passwords(errors: str, urls: list[str]) -> str:
    """Git takes part of a password with a bare `@` or `/` in it for the host or path, and quotes it as such."""
    for url in urls:
        password = url.partition("://")[2].rpartition("@")[0].partition(":")[2]
        for piece in sorted(re.split("[@/:?#]", password), key=len, reverse=True):
            errors = errors.replace(piece, "***") if len(piece) > 2 else errors
    return errors


def cause_in(errors: str) -> str:
    """The lines of git's error output that give the cause, without its general advice."""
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
