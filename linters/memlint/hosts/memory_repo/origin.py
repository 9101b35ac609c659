"""Where the memory repository is, and which remote it belongs to."""

import os

from memlint.errors import MemlintError
from memlint.hosts.commits import records
from memlint.store import git
from memlint.store.paths import path_in
from memlint.store.remotes import repo_path, without_password

REMOTE_VARIABLE, FOLDER_VARIABLE = "OPENCODE_MEMORY_REMOTE", "OPENCODE_MEMORY_DIR"
DEFAULT_FOLDER = "~/.local/share/opencode/opencode-memory"
# What `setup` was last given, so that `doctor` can tell a wrong origin without being told.
REMOTE_KEY = "memlint.remote"


def memory_folder(given: str | None) -> str:
    return os.path.realpath(os.path.expanduser(given or os.environ.get(FOLDER_VARIABLE) or DEFAULT_FOLDER))


def wanted_remote(given: str | None) -> str | None:
    """A local path is made absolute, since git would read it from inside the repository."""
    remote = (os.environ.get(REMOTE_VARIABLE, "") if given is None else given).strip()
    if remote.startswith("-") or not remote.isprintable():
        raise MemlintError(f"`{without_password(remote)}` is not the URL or path of a remote")
    return (os.path.abspath(os.path.expanduser(remote)) if _is_path(remote) else remote) if remote else None


def origin_urls(repo: str, key: str = "url") -> list[str]:
    """As written, without `insteadOf`."""
    return (git.answer(repo, "config", "--local", "--get-all", f"remote.origin.{key}") or "").splitlines()


def is_same_remote(repo: str, one: str, other: str) -> bool:
    """Whatever the protocol and the credentials."""

    def identity(url: str) -> str:
        url = url.removeprefix("file://")
        return os.path.realpath(path_in(repo, url)) if _is_path(url) else repo_path(url) or without_password(url)

    return identity(one).rstrip("/") == identity(other).rstrip("/")


def stray_push_urls(repo: str, remote: str) -> list[str]:
    """Those that send every push to some other repository."""
    urls = origin_urls(repo, "pushurl")
    return [] if any(is_same_remote(repo, url, remote) for url in urls) else urls


def correct_origin(repo: str, remote: str) -> str:
    """Says what it did."""
    urls, strays = origin_urls(repo), stray_push_urls(repo, remote)
    if not urls:
        git.git(repo, "config", "--local", "--add", "remote.origin.url", remote)
    elif urls[0] != remote:
        git.git(repo, "config", "--local", "--fixed-value", "--replace-all", "remote.origin.url", remote, urls[0])
    if not origin_urls(repo, "fetch"):
        git.git(repo, "config", "--local", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    if strays:
        git.git(repo, "config", "--local", "--unset-all", "remote.origin.pushurl")
    if urls and not is_same_remote(repo, urls[0], remote):  # What the old remote held says nothing of the new one.
        stale = git.git(repo, "for-each-ref", "--format=delete %(refname)", "refs/remotes/origin/")
        git.git(repo, "update-ref", "--no-deref", "--stdin", stdin=stale)
        records.clear(repo, records.NOT_PUSHED)
    git.git(repo, "config", "--local", REMOTE_KEY, without_password(remote))
    if earlier := [url for url in (*urls[:1], *strays) if url != remote]:
        return without_password(f"corrected to {remote} (it was {earlier[0]})")
    return without_password(remote if urls else f"set to {remote}")


def _is_path(remote: str) -> bool:
    """Git's own test: no colon before the first slash."""
    return ":" not in remote.partition("/")[0] or os.path.isabs(remote)
