"""What `setup` and `doctor` share: the memory repo's folder, origin, history and search index."""

import os
from enum import Enum
from typing import NamedTuple

from memlint.errors import MemlintError
from memlint.hooks import git_push
from memlint.system.git import GitError, Repo
from memlint.system.paths import path_in, quoted, shell_word, shown
from memlint.system.process import run_program
from memlint.system.remote import RemoteError, cause_in, repo_path, without_password
from memlint.units import counted

REMOTE_VARIABLE, FOLDER_VARIABLE = "OPENCODE_MEMORY_REMOTE", "OPENCODE_MEMORY_DIR"
DEFAULT_FOLDER = "~/.local/share/opencode/opencode-memory"
PLUGIN_FOLDER = "~/opencode-memory"
# What `setup` was last given, so that `doctor` can tell a wrong origin without being told.
REMOTE_KEY = "memlint.remote"
# The memory plugin reads no frontmatter from CRLF, which Git for Windows checks out by default.
_LF_CONFIG = {"core.autocrlf": "input", "core.eol": "lf"}

RAG_FOLDER = ".rag"
NO_RAG = "memlint cannot build the search index, as `rag` is not on PATH; the memory plugin runs its own copy"
_RAG_CONFIGS = ("rag.toml", ".rag.toml")
_RAG_INDEX_NAME = "memory"
_RAG_COUNTERS = "access-telemetry.sqlite"  # The plugin writes it at any read, so it proves no index.
_BUILD_SECONDS = 600


class Status(Enum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


class Diagnosis(NamedTuple):
    status: Status
    text: str
    remedy: str = ""


class NotPulled(MemlintError):
    """The remote answered, but only a person can bring the two sides together."""


def ok(text: str) -> Diagnosis:
    return Diagnosis(Status.OK, text)


def note(text: str, remedy: str = "") -> Diagnosis:
    return Diagnosis(Status.NOTE, text, remedy)


def problem(text: str, remedy: str = "") -> Diagnosis:
    return Diagnosis(Status.PROBLEM, text, remedy)


def memory_folder(given: str | None) -> str:
    """The plugin's own folder is taken if the store is there, unless an earlier `setup` made a clone."""
    if named := given or os.environ.get(FOLDER_VARIABLE):
        return _real(named)
    ours, plugins = _real(DEFAULT_FOLDER), _real(PLUGIN_FOLDER)
    return plugins if not _has_git(ours) and _has_git(plugins) and git_push.is_memory_repo(plugins) else ours


def plugin_advice(repo: str) -> str:
    """Which variable to set, if the memory plugin would read another folder."""
    read = _real(os.environ.get(FOLDER_VARIABLE) or PLUGIN_FOLDER)
    if read == os.path.realpath(repo):
        return ""
    setting = f"{FOLDER_VARIABLE}={quoted(repo)}"
    return f"the opencode-memory plugin reads {read}; to have it read this folder, start opencode with {setting}"


def _real(folder: str) -> str:
    return os.path.realpath(os.path.expanduser(folder))


def _has_git(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def wanted_remote(given: str | None) -> str | None:
    """A local path is made absolute, since git would read it from inside the repository."""
    remote = (os.environ.get(REMOTE_VARIABLE, "") if given is None else given).strip()
    if remote.startswith("-") or not remote.isprintable():
        raise MemlintError(f"`{without_password(remote)}` is not the URL or path of a remote")
    return (os.path.abspath(os.path.expanduser(remote)) if _is_path(remote) else remote) if remote else None


def origin_urls(repo: str, key: str = "url") -> list[str]:
    """As written, without `insteadOf`."""
    return Repo(repo).local_values(f"remote.origin.{key}")


def is_same_remote(repo: str, one: str, other: str) -> bool:
    """Ignores the protocol and the credentials."""

    def identity(url: str) -> str:
        url = url.removeprefix("file://")
        return os.path.realpath(path_in(repo, url)) if _is_path(url) else repo_path(url) or without_password(url)

    return identity(one).rstrip("/") == identity(other).rstrip("/")


def stray_push_urls(repo: str, remote: str) -> list[str]:
    """The push URLs, if they send every push to some other repository."""
    urls = origin_urls(repo, "pushurl")
    return [] if any(is_same_remote(repo, url, remote) for url in urls) else urls


def correct_origin(repo: str, remote: str) -> str:
    """Point origin at `remote`. Returns what it did, for the user."""
    urls, strays = origin_urls(repo), stray_push_urls(repo, remote)
    git = Repo(repo)
    if not urls:
        git.configure("remote.origin.url", remote)
    elif urls[0] != remote:
        git.configure("remote.origin.url", remote, replacing=urls[0])
    if not origin_urls(repo, "fetch"):
        git.configure("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    if strays:
        git.unset("remote.origin.pushurl")
    if urls and not is_same_remote(repo, urls[0], remote):  # The tracking refs describe the old remote.
        git.delete_refs("refs/remotes/origin/")
        git_push.clear_events(repo, git_push.NOT_PUSHED)
    git.configure(REMOTE_KEY, without_password(remote))
    if earlier := [url for url in (*urls[:1], *strays) if url != remote]:
        return without_password(f"corrected to {remote} (it was {earlier[0]})")
    return without_password(remote if urls else f"set to {remote}")


def _is_path(remote: str) -> bool:
    """Git's own test: no colon before the first slash."""
    return ":" not in remote.partition("/")[0] or os.path.isabs(remote)


def git_command(repo: str) -> str:
    """The start of a command that the user can paste."""
    return "git" if shown(repo) == "." else f"git -C {shell_word(repo)}"


def rejoin_command(repo: str, remote: str, branch: str) -> str:
    start, target = git_command(repo), f"{quoted(remote)} {quoted(branch)}"
    return f"`{start} pull --rebase {target} && {start} push {target}`"


def clone(folder: str, remote: str, seconds: float) -> str:
    try:
        branch = Repo(folder).remote_heads(remote, seconds).default
        Repo(folder).clone(remote, branch, _LF_CONFIG)
    except RemoteError as error:
        raise MemlintError(
            f"cannot clone {without_password(remote)}: {error}. "
            "Check the network, the URL and your access to it, then run `memlint setup` again."
        ) from None
    return f"cloned, on branch {branch}" if branch else "cloned; the remote is still empty"


def check_out_with_lf(repo: str) -> None:
    """Keep git from writing CRLF in a clone that `setup` did not make. The clone's own settings stand."""
    git = Repo(repo)
    for key, value in _LF_CONFIG.items():
        if git.setting(key, local=True) is None:
            git.configure(key, value)


def pull(repo: str, seconds: float) -> str:
    """Raises `RemoteError` when offline, and `NotPulled`."""
    git = Repo(repo)
    heads = git.remote_heads("origin", seconds, preferred=git.branch())
    if heads.default is None:
        return "nothing to pull; the remote is still empty"
    branch, tracking = heads.default, f"refs/remotes/origin/{heads.default}"
    git.fetch(f"+refs/heads/{branch}:{tracking}")
    theirs = git.commit(tracking)
    try:
        _switch_to_default(repo, branch, theirs, git.branch() in heads.commits)
        ours = git.commit("HEAD")
        ahead, behind = git.count_ahead(ours, theirs), git.count_ahead(theirs, ours)
        if ahead and behind:
            raise NotPulled(
                f"the history has diverged: {counted(ahead, 'commit')} only here, {behind:,} only on the remote. "
                f"Nothing was reset. Join them with {rejoin_command(repo, 'origin', branch)}"
            )
        if behind:
            git.fast_forward(tracking)
    except GitError as error:
        raise NotPulled(f"not pulled: {cause_in(str(error))}. Commit your changes, then run this again") from None
    return f"pulled {counted(behind, 'commit')} into {branch}" if behind else f"{branch} is up to date"


def _switch_to_default(repo: str, branch: str, theirs: str | None, remote_has_ours: bool) -> None:
    """Get onto the remote's default branch, unless that would leave commits behind."""
    git = Repo(repo)
    current, ref = git.branch(), f"refs/heads/{branch}"
    if current != branch:
        local = git.commit(ref)
        if current and not local and not remote_has_ours:
            git.rename_branch(branch)
        elif own := git.count_ahead(git.commit("HEAD"), theirs):
            raise NotPulled(
                f"not pulled: {current or 'the detached HEAD'} has {counted(own, 'commit')} that {branch}, the "
                f"remote's default branch, lacks. Merge them into {branch}, then run this again"
            )
        else:
            git.switch(branch, create=not local)
    git.set_upstream(branch, "origin")


def has_index(repo: str) -> bool:
    try:
        names = os.listdir(os.path.join(repo, index_folder(repo)))
    except OSError:
        return False
    return any(not name.startswith((_RAG_COUNTERS, ".")) and name != _RAG_INDEX_NAME for name in names)


def index_folder(repo: str) -> str:
    """Where `rag` puts the index by default, from the top of the repository."""
    return f"{RAG_FOLDER}/{_RAG_INDEX_NAME}" if _rag_config(repo) else RAG_FOLDER


def _rag_config(repo: str) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(repo, name) for name in _RAG_CONFIGS)), None)


def build_index(repo: str, program: str) -> None:
    """Runs the command that the memory plugin runs."""
    for name in (RAG_FOLDER, index_folder(repo)):
        if os.path.islink(os.path.join(repo, name)):
            raise MemlintError(f"{name} is a link, so `rag` was not run")
    config = _rag_config(repo)
    arguments = ["--config", config, "--only", _RAG_INDEX_NAME] if config else [repo, "-o", path_in(repo, RAG_FOLDER)]
    try:
        done = run_program([program, "index", *arguments], _BUILD_SECONDS, folder=repo)
    except OSError as error:
        raise MemlintError(f"cannot run `rag`: {error.strerror}") from None
    if done.status is None:
        raise MemlintError(f"`rag index` did not finish in {_BUILD_SECONDS} seconds")
    if done.status:
        last_words = done.errors.strip().rpartition("\n")[2][:200]
        raise MemlintError(f"`rag index` failed: {last_words or f'exit code {done.status}'}")
