"""Run git. Names and refs always reach it as data, never as options or patterns."""

import os
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from memlint import errors
from memlint.errors import MemlintError
from memlint.system.paths import ancestors, path_in

# Set by git for its hooks; they would point any other repository at the one being committed.
_LOCAL_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
    | {"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_IMPLICIT_WORK_TREE"}
)
_REGULAR = "100"


class GitError(MemlintError):
    """Git is missing, timed out or refused. The message is git's own, and may hold a remote's URL."""


def repo_root(folder: str) -> str | None:
    """The top of the work tree that holds `folder`, found without starting git."""
    return next((top for top in ancestors(folder) if os.path.exists(os.path.join(top, ".git"))), None)


def git(
    root: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
) -> bytes:
    """The output of `git ARGS` in the folder `root`. Put `--` before names."""
    import subprocess

    command, variables = invocation(root, *args, env=env)
    try:
        done = subprocess.run(command, cwd=root, env=variables, input=stdin, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise GitError(f"git {args[0]} did not finish in {timeout:g} seconds") from None
    except (OSError, ValueError) as error:
        raise GitError(f"cannot run git: {getattr(error, 'strerror', error)}") from None
    if done.returncode:
        raise GitError(done.stderr.decode("utf-8", "replace").strip() or f"git {args[0]} failed")
    return done.stdout


def invocation(root: str, *args: str, env: Mapping[str, str] | None = None) -> tuple[list[str], dict[str, str]]:
    """The command line and the environment for running git in `root`."""
    ours = repo_root(os.getcwd()) == root
    variables = {key: value for key, value in os.environ.items() if ours or key not in _LOCAL_VARIABLES}
    variables |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", **(env or {})}
    return [_program(), "--literal-pathspecs", "-c", "core.fsmonitor=false", *args], variables


@cache
def _program() -> str:
    """Windows would try the current folder first, where a stranger's branch could keep a `git.exe`."""
    if os.name != "nt":
        return "git"
    candidates = (os.path.join(folder, "git.exe") for folder in os.get_exec_path() if os.path.isabs(folder))
    return next(filter(os.path.isfile, candidates), "git")


def try_git(root: str, *args: str, stdin: bytes = b"") -> bytes | None:
    """For questions that a folder without history simply has no answer to."""
    try:
        return git(root, *args, stdin=stdin)
    except GitError:
        return None


def answer(root: str, *args: str) -> str | None:
    """As `try_git`, for output that is a line or a few."""
    output = try_git(root, *args)
    return None if output is None else os.fsdecode(output).rstrip("\n")


def commit_named(root: str, ref: str) -> str | None:
    """The commit's id, if the repository has it."""
    verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    # In two steps, since a ref such as `:/text` takes no suffix.
    found = answer(root, *verify, ref)
    return answer(root, *verify, f"{found}^{{commit}}") if found and found.isalnum() else None


def is_shallow(root: str) -> bool:
    return answer(root, "rev-parse", "--is-shallow-repository") == "true"


def blob_id(data: bytes, like: str) -> str:
    """The id that git gives these bytes, in a repository whose ids are as long as `like`."""
    import hashlib

    algorithm = "sha1" if len(like) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def split_names(output: bytes | None) -> list[str]:
    """The fields of `-z` output."""
    return [os.fsdecode(name) for name in (output or b"").split(b"\0") if name]


def read_blobs(root: str, ids: Iterable[str]) -> dict[str, bytes]:
    """Contents by object id, in two calls however many there are. Missing and oversized ones are left out."""
    wanted = "".join(f"{blob}\n" for blob in dict.fromkeys(ids)).encode()
    sizes = try_git(root, "cat-file", "--batch-check", stdin=wanted) if wanted else None
    rows = [row.split() for row in (sizes or b"").splitlines()]
    small = [row for row in rows if row[1] == b"blob" and int(row[2]) <= errors.FILE_BYTES]
    output = git(root, "cat-file", "--batch", stdin=b"".join(row[0] + b"\n" for row in small)) if small else b""
    blobs, position = {}, 0
    for blob, _, size in small:
        start = output.index(b"\n", position) + 1
        blobs[blob.decode()] = output[start : start + int(size)]
        position = start + int(size) + 1
    return blobs


def changed_since(root: str, commit: str, folder: str = ".") -> dict[str, str]:
    """The blob id at `commit` of each regular file under `folder` that may differ from it now, by repo name."""
    output = try_git(root, "diff-index", "--raw", "-z", "--no-renames", "--end-of-options", commit, "--", folder)
    fields = split_names(output)
    rows = zip(fields[0::2], fields[1::2], strict=True)
    return {name: row.split()[2] for row, name in rows if row.startswith(":100")}


def staged_deletions(root: str) -> list[str]:
    """Repo names that the commit being made removes, the old names of renamed files too."""
    return split_names(try_git(root, "diff-index", "--cached", "--name-only", "-z", "--diff-filter=D", "HEAD", "--"))


class Entry(NamedTuple):
    """Of git's index."""

    mode: str
    blob: str


def setting(repo: str, key: str, *options: str) -> str | None:
    return answer(repo, "config", *options, "--get", key)


def current_branch(repo: str) -> str | None:
    """None while HEAD is detached, as in a rebase."""
    name = answer(repo, "symbolic-ref", "--quiet", "HEAD")
    return name and name.removeprefix("refs/heads/")


def commits_only_in(repo: str, commit: str | None, other: str | None) -> int:
    """None stands for a branch with no commit yet."""
    return int(git(repo, "rev-list", "--count", commit, *([f"^{other}"] if other else []), "--")) if commit else 0


def index_entries(repo: str, *names: str, env: Mapping[str, str] | None = None) -> dict[str, Entry]:
    """Of the named files, or of all."""
    rows = split_names(git(repo, "ls-files", "--stage", "-z", "--", *names, env=env))
    return {name: Entry(*head.split()[:2]) for head, name in (row.split("\t", 1) for row in rows)}


def following_index() -> dict[str, str] | None:
    """`git commit PATH` commits from a temporary index, and goes on with `index.lock`: the variable for that one.

    What a hook stages must be in both, or the next commit would take it back.
    """
    folder, name = os.path.split(os.environ.get("GIT_INDEX_FILE", ""))
    following = os.path.join(folder, "index.lock")
    return {"GIT_INDEX_FILE": following} if name.startswith("next-index-") and os.path.exists(following) else None


@cache
def git_folder(repo: str) -> str:
    """The one that linked worktrees share."""
    return os.path.realpath(_path(repo, "--git-common-dir"))


def hooks_folder(repo: str) -> str:
    """Git's own answer, so `core.hooksPath` counts."""
    return _path(repo, "--git-path", "hooks")


def _path(repo: str, *question: str) -> str:
    return path_in(repo, os.fsdecode(git(repo, "rev-parse", *question)).rstrip("\n"))


class Index:
    """Names start at the top of the repository. Git's own variables say which index file is meant."""

    def __init__(self, repo: str) -> None:
        self.repo = repo
        options = ("--cached", "--raw", "-z", "--no-renames", "--no-abbrev", "--ita-invisible-in-index")
        fields = split_names(git(repo, "diff", *options))
        rows = {name: row.split() for row, name in zip(fields[0::2], fields[1::2], strict=True)}
        self.staged = {name: row[3] for name, row in rows.items() if row[1].startswith(_REGULAR)}
        self.deleted = [name for name, row in rows.items() if row[4] == "D"]

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return index_entries(self.repo)

    def contents(self, names: list[str]) -> dict[str, bytes]:
        """Of staged files; those past the size limit are left out."""
        blobs = read_blobs(self.repo, (self.staged[name] for name in names))
        return {name: blobs[self.staged[name]] for name in names if self.staged[name] in blobs}

    def holds(self, name: str, data: bytes | None) -> bool:
        """Whether `git add` of these bytes would change nothing, as with converted line ends."""
        entry = self.entries.get(name)
        if entry is None or data is None:
            return entry is None and data is None
        return entry.mode.startswith(_REGULAR) and self._hash(data, f"--path={name}") == entry.blob

    def stage(self, changes: Mapping[str, bytes | None]) -> None:
        """All at once, and from the bytes given: what is on disk by now may hold someone's newer edit."""
        rows = {name: self._row(name, data) for name, data in changes.items()}
        self._update(rows, {})
        if variables := following_index():
            entries = index_entries(self.repo, env=variables)
            self._update({n: row for n, row in rows.items() if entries.get(n) == self.entries.get(n)}, variables)

    def _row(self, name: str, data: bytes | None) -> bytes:
        entry = self.entries.get(name, Entry("100644", ""))
        entry = Entry("0", entry.blob) if data is None else Entry(entry.mode, self._hash(data, "-w", f"--path={name}"))
        return os.fsencode(f"{entry.mode} {entry.blob}\t{name}\0")

    def _hash(self, data: bytes, *options: str) -> str:
        return git(self.repo, "hash-object", *options, "--stdin", stdin=data).decode().strip()

    def _update(self, rows: Mapping[str, bytes], variables: Mapping[str, str]) -> None:
        git(self.repo, "update-index", "-z", "--index-info", stdin=b"".join(rows.values()), env=variables)
        git(self.repo, "update-index", "-q", "--unmerged", "--refresh", env=variables)
