"""Every git command that memlint runs. Names and refs always reach git as data, never as options or patterns."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from memlint import errors
from memlint.errors import MemlintError
from memlint.system.paths import ancestors, find_program, path_in
from memlint.system.remote import ANSWER_SECONDS, TRANSFER_SECONDS, RemoteError, cause_in, without_pieces_of_passwords

if TYPE_CHECKING:
    from memlint.system.process import Finished

# Set by git for its hooks; they would point any other repository at the one being committed.
_LOCAL_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
    | {"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_IMPLICIT_WORK_TREE"}
)
_NO_PROMPTS = {
    "GIT_ASKPASS": "",  # Empty also overrides `core.askPass` and SSH_ASKPASS.
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "30",
    "LC_ALL": "C",
}
_BATCH_SSH = f"ssh -o BatchMode=yes -o ConnectTimeout={ANSWER_SECONDS} -o ServerAliveInterval=10"
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames")  # the format that `_parse_changes` reads
_LOG = ("log", "--no-show-signature", "--no-follow", "--no-renames", "--root")  # the same under any user's config
_REGULAR = "100"  # how the mode of a regular file starts


class GitError(MemlintError):
    """Git is missing or refused. The message is git's own, and may hold a remote's URL."""


class Change(NamedTuple):
    """One file in a diff."""

    name: str
    status: str  # git's letter, such as A, M or D
    old_blobs: list[str]  # one for each parent
    blob: str
    was_regular: bool  # a regular file: not a link, a submodule or absent
    is_regular: bool
    commit: str  # in a log, the header of the commit that made it


class Departure(NamedTuple):
    """A file that a commit deleted, renamed or copied."""

    commit: str
    name: str
    blob: str
    new_name: str  # empty if it was deleted
    similarity: int  # in percent


class Entry(NamedTuple):
    """One file in git's index."""

    mode: str
    blob: str
    is_sparse: bool = False  # left out of the checkout, not deleted


class Heads(NamedTuple):
    """The branches of a remote."""

    default: str | None  # None: the remote is empty
    commits: dict[str, str]  # by branch


def repo_root(folder: str) -> str | None:
    """The top of the work tree that holds `folder`, found without starting git."""
    return next((top for top in ancestors(folder) if os.path.exists(os.path.join(top, ".git"))), None)


class Repo:
    """Git, run in the folder `root`. File names are relative to it.

    A failure raises `GitError`. With `check=False`, a listing that fails is empty instead, which suits callers for
    whom a repository with no commits is normal. Methods that may return None never raise.
    """

    def __init__(self, root: str, check: bool = True) -> None:
        self.root = root
        self._check = check

    # Files

    def tracked(self) -> list[str]:
        return self._names("ls-files", "-z")

    def untracked(self, *paths: str) -> list[str]:
        """Without the ignored files."""
        return self._names("ls-files", "-z", "--others", "--exclude-standard", "--", *paths)

    def ignored(self, path: str) -> list[str]:
        """An ignored folder is listed without its contents."""
        return self._names("ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory", "--", path)

    def ignored_among(self, names: Iterable[str]) -> set[str]:
        """The untracked names that git ignores, whether or not the files exist. A folder's name ends with `/`."""
        # This command refuses literal pathspecs. It expands no glob, and `./` keeps a leading `:` from being magic.
        stdin = b"".join(os.fsencode(f"./{name}") + b"\0" for name in names)
        if not stdin:
            return set()
        output = self._try("--no-literal-pathspecs", "check-ignore", "-z", "--stdin", stdin=stdin) or b""
        return {os.fsdecode(name[2:]) for name in output.split(b"\0") if name}

    def filters(self, names: Iterable[str]) -> dict[str, str]:
        """The filter, such as `git-crypt`, of each name that has one. The files need not exist."""
        stdin = b"".join(os.fsencode(name) + b"\0" for name in names)
        fields = os.fsdecode(self._read("check-attr", "-z", "--stdin", "filter", stdin=stdin)).split("\0")
        values = dict(zip(fields[::3], fields[2::3], strict=False))
        return {name: value for name, value in values.items() if value not in ("unspecified", "unset", "set", "")}

    def unwatched(self) -> set[str]:
        """The tracked files whose edits git is told to overlook, by `--skip-worktree` or `--assume-unchanged`."""
        return {row[2:] for row in self._names("ls-files", "-z", "-v") if row[0] == "S" or row[0].islower()}

    def entries(self, *paths: str, env: Mapping[str, str] | None = None) -> dict[str, Entry]:
        """The index entries under `paths`, or all of them."""
        rows = (row.split("\t", 1) for row in self._names("ls-files", "-z", "-t", "--stage", "--", *paths, env=env))
        fields = ((name, head.split()) for head, name in rows)
        return {name: Entry(mode, blob, tag == "S") for name, (tag, mode, blob, _) in fields}

    def tree(self, commit: str, *paths: str) -> dict[str, str]:
        """The blob id of each file that the commit has under `paths`."""
        rows = (row.partition("\t") for row in self._names("ls-tree", "-r", "-z", commit, "--", *paths))
        return {name: head.split()[2] for head, _, name in rows if " blob " in head}

    def status(self, *paths: str) -> list[str] | None:
        """The lines of `git status --porcelain`."""
        output = self._ask("status", "--porcelain", "--", *paths)
        return None if output is None else output.splitlines()

    def stage(self, names: list[str]) -> None:
        """`git add`, from within a commit hook too."""
        self._run("add", "--", *names)
        if variables := _next_index():
            self._run("add", "--", *names, env=variables)

    # Contents

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Contents by object id, in two calls however many there are. Missing and oversized ones are left out."""
        wanted = _lines(dict.fromkeys(ids))
        sizes = self._try("cat-file", "--batch-check", stdin=wanted) if wanted else None
        rows = [row.split() for row in (sizes or b"").splitlines()]
        small = {row[0].decode(): int(row[2]) for row in rows if row[1] == b"blob" and int(row[2]) <= errors.FILE_BYTES}
        output = self._run("cat-file", "--batch", stdin=_lines(small)) if small else b""
        blobs, position = {}, 0
        for blob, size in small.items():
            start = output.index(b"\n", position) + 1
            blobs[blob] = output[start : start + size]
            position = start + size + 1
        return blobs

    def file_at(self, commit: str, name: str) -> bytes | None:
        return self._try("cat-file", "blob", f"{commit}:{name}")

    def checked_out(self, blob: str, name: str) -> bytes | None:
        """The blob as a checkout would write it to `name`, with line ends converted and filters applied."""
        return self._try("cat-file", "--filters", f"--path={name}", blob)

    # Differences

    def staged(self) -> list[Change]:
        """What the next commit changes. A renamed file counts as deleted and added, here and below."""
        return self._changes("diff", *_RAW, "--cached", "--ita-invisible-in-index")

    def diff(self, revisions: str) -> list[Change]:
        """Between a commit and the work tree, or over a range such as `A...B`."""
        return self._changes("diff", *_RAW, "--end-of-options", revisions, "--")

    def changed_since(self, commit: str, *paths: str) -> list[Change]:
        """Quicker than `diff`, since it reads no file: one with only a new mtime is listed too."""
        return self._changes("diff-index", *_RAW, "--end-of-options", commit, "--", *paths)

    def renamed_since(self, commit: str) -> list[Change]:
        """The renamed files, under their new names."""
        return self._changes("diff-index", *_RAW, "-M", "--diff-filter=R", commit, "--")

    def changes_in(self, commits: list[str], *paths: str) -> list[Change]:
        """What each commit changes. For a merge, only what no parent had, such as a resolved conflict."""
        options = ("--stdin", "-r", "-c", "--root")
        return self._changes("diff-tree", *_RAW, *options, "--", *paths, stdin=_lines(commits)) if commits else []

    def differences(self, commits: list[str], base: str, statuses: str = "ADMT") -> list[Change]:
        """How each commit differs from `base`, whose files are the old ones."""
        pairs = _lines(f"{commit} {base}" for commit in commits)
        return self._changes("diff-tree", *_RAW, "--stdin", "-r", f"--diff-filter={statuses}", stdin=pairs)

    # History

    def commit(self, ref: str) -> str | None:
        """The id of the commit that `ref` names, if the repository has it."""
        found = self.object_id(ref)  # In two steps, since a ref such as `:/text` takes no suffix.
        return self.object_id(f"{found}^{{commit}}") if found and found.isalnum() else None

    def object_id(self, name: str) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", name)

    def parents(self, commit: str) -> list[str]:
        """Read from the commit itself, so a shallow clone knows them too."""
        header = os.fsdecode(self._read("cat-file", "commit", commit).partition(b"\n\n")[0])
        return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]

    def merge_base(self, one: str, other: str) -> str | None:
        return self._ask("merge-base", one, other)

    def count_ahead(self, commit: str | None, other: str | None) -> int:
        """How many commits `commit` has that `other` lacks. None stands for a branch with no commit yet."""
        return int(self._run("rev-list", "--count", commit, *([f"^{other}"] if other else []), "--")) if commit else 0

    def commits_ahead(self, commit: str, others: Iterable[str]) -> list[str]:
        """The commits up to `commit` that none of `others` has, oldest first. Unknown `others` are skipped."""
        revisions = _lines([commit, *(f"^{other}" for other in others)])
        return self._read("rev-list", "--reverse", "--ignore-missing", "--stdin", stdin=revisions).decode().split()

    def commits_touching(self, path: str, off_branch: bool = False) -> list[str]:
        """Those of the current branch, or with `off_branch` those only in other branches, the stash or the reflog."""
        revisions = ("--all", "--reflog", "--not", "HEAD") if off_branch else ("HEAD",)
        return self._read("rev-list", "--full-history", *revisions, "--", path).decode().split()

    def messages(self, commits: list[str]) -> list[tuple[str, bytes]]:
        """Each commit's id with its message."""
        options = ("--no-walk=unsorted", "--stdin", "--encoding=UTF-8", "-z", "--format=%H %B")
        output = self._read(*_LOG, *options, stdin=_lines(commits)) if commits else b""
        rows = (row.partition(b" ") for row in output.split(b"\0") if row)
        return [(commit.decode(), message) for commit, _, message in rows]

    def log(self, path: str) -> list[tuple[float | None, Change]]:
        """Every change under `path` with its author time, newest first."""
        changes = self._changes(*_LOG, *_RAW, "--format=/%at", "--", path)  # The slash keeps a header from being empty.
        return [(_seconds(change.commit[1:]), change) for change in changes]

    def versions(self, *paths: str) -> list[Change]:
        """Every change under `paths` on any way to HEAD, newest first."""
        options = ("--format=%H", "--full-history", "--date-order", "--no-relative")
        return self._changes(*_LOG, *_RAW, *options, "--", *paths)

    def commit_at(self, moment: float) -> str | None:
        """The last commit that the current branch had by then."""
        return self._ask("rev-list", "-1", "--first-parent", f"--min-age={int(moment)}", "HEAD", "--") or None

    def deletions(self, commit: str, since: str | None = None) -> list[tuple[str, list[str]]]:
        """Each commit that deleted or renamed files, with their old names, oldest first."""
        options = ("--diff-filter=D", "--name-only", "-z", "--format=/%H", "--date-order", "--no-relative")
        found: list[tuple[str, list[str]]] = []
        for field in self._names(*_LOG, *options, commit, *([f"^{since}"] if since else []), "--"):
            if field.startswith("/"):
                found.append((field[1:], []))
            else:
                found[-1][1].append(field if found[-1][1] else field.removeprefix("\n"))
        return found[::-1]

    def departures(self, commits: list[str], parent: str = "") -> list[Departure]:
        """A file that became two is listed twice. With `parent`, the commits are compared with that one."""
        commits = [f"{commit} {parent}".strip() for commit in commits]
        options = ("--stdin", "-r", "--raw", "-z", "--no-abbrev", "-C", "-l2000", "--diff-filter=DRC")
        fields, commit, found = iter(self._names("diff-tree", *options, stdin=_lines(commits))), "", []
        for field in fields:
            if not field.startswith(":"):
                commit = field
                continue
            _, _, blob, _, status = field.split()
            name, new_name = next(fields), "" if status == "D" else next(fields)
            found.append(Departure(commit, name, blob, new_name, int(status[1:] or 0)))
        return found

    def last_commit_time(self, name: str) -> float | None:
        return _seconds(self._ask(*_LOG, "-1", "--format=%at", "--", name) or "")

    def is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository") == "true"

    # Branches

    def branch(self) -> str | None:
        """The current branch. None while HEAD is detached, as in a rebase."""
        name = self._ask("symbolic-ref", "--quiet", "HEAD")
        return name and name.removeprefix("refs/heads/")

    def default_branch_tips(self) -> list[str]:
        """The last commits of the default branch, here and on `origin`. Empty if no branch is known to be that."""
        listing = self._ask("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes/origin")
        tips = dict(row.rsplit(" ", 1) for row in (listing or "").split("\n") if row)
        places = ("refs/heads/", "refs/remotes/origin/")
        named = (self._ask("symbolic-ref", "--quiet", f"{places[1]}HEAD") or "").removeprefix(places[1])
        for name in (named, "main", "master", "trunk", self.setting("init.defaultBranch")):
            if found := [tips[f"{place}{name}"] for place in places if f"{place}{name}" in tips]:
                return found
        return list(tips.values()) if len(set(tips.values())) == 1 else []

    def rename_branch(self, name: str) -> None:
        self._run("branch", "--move", "--", name)

    def switch(self, branch: str, create: bool) -> None:
        self._run("switch", "--quiet", *([f"--create={branch}"] if create else ["--", branch]))

    def fast_forward(self, ref: str) -> None:
        self._run("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", ref)

    def move_head(self, old: str, new: str, reason: str) -> bool:
        """Move the current branch, unless it has left `old`. Returns whether it moved."""
        return self._try("update-ref", "-m", reason, "HEAD", new, old) is not None

    def set_upstream(self, branch: str, remote: str) -> None:
        """Make the branch track the one of the same name on `remote`."""
        self._run("config", "--local", "--replace-all", f"branch.{branch}.remote", remote)
        self._run("config", "--local", "--replace-all", f"branch.{branch}.merge", f"refs/heads/{branch}")

    def delete_refs(self, prefix: str) -> None:
        commands = self._run("for-each-ref", "--format=delete %(refname)", prefix)
        self._run("update-ref", "--no-deref", "--stdin", stdin=commands)

    # Config and folders

    def setting(self, key: str, local: bool = False) -> str | None:
        """With `local`, from the repository's own config only."""
        return self._ask("config", *["--local"] * local, "--get", key)

    def flag(self, key: str) -> bool | None:
        value = self._ask("config", "--bool", "--get", key)
        return None if value is None else value == "true"

    def local_values(self, key: str) -> list[str]:
        return (self._ask("config", "--local", "--get-all", key) or "").splitlines()

    def configure(self, key: str, value: str, replacing: str | None = None) -> None:
        """Set a key in the repository's own config. If it has several values, `replacing` says which one."""
        if replacing is None:
            self._run("config", "--local", key, value)
        else:
            self._run("config", "--local", "--fixed-value", "--replace-all", key, value, replacing)

    def unset(self, key: str) -> None:
        self._run("config", "--local", "--unset-all", key)

    def remove_section(self, section: str) -> bool:
        """Returns whether the config had it."""
        return self._try("config", "--local", "--remove-section", section) is not None

    def verify(self) -> None:
        """Raise `GitError` if git is missing or refuses this repository."""
        self._run("rev-parse", "--git-dir")

    def is_top(self) -> bool:
        """Whether `root` is the top of a work tree."""
        return not self._run("rev-parse", "--show-cdup").strip()

    def git_folder(self) -> str:
        """The `.git` folder, which linked work trees share."""
        return _git_folder(self.root)

    def index_path(self) -> str:
        return self._path("--git-path", "index")

    def hooks_folder(self) -> str:
        """Follows `core.hooksPath`."""
        return self._path("--git-path", "hooks")

    # Remotes. What reaches one has a time limit, and raises `RemoteError`.

    def remotes(self) -> list[tuple[str, str]]:
        """The name and URL of each, once for fetching and once for pushing."""
        rows = (row.split() for row in self._read("remote", "-v").decode("utf-8", "replace").splitlines())
        return [(row[0], row[1]) for row in rows if len(row) > 1]

    def remote_heads(self, remote: str, seconds: float, preferred: str | None = None) -> Heads:
        """A bare repository's HEAD often names a branch that nobody pushed; then one that exists is the default."""
        listing = self._run_remote("ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*", seconds=seconds)
        rows = [row.split("\t", 1) for row in os.fsdecode(listing).split("\n") if "\t" in row]
        commits = {name.removeprefix("refs/heads/"): commit for commit, name in rows if name.startswith("refs/heads/")}
        named = [target.removeprefix("ref: refs/heads/") for target, name in rows if name == "HEAD"]
        candidates = (*named, preferred, "main", "master", *commits)
        return Heads(next((name for name in candidates if name in commits), None), commits)

    def clone(self, url: str, branch: str | None, config: Mapping[str, str]) -> None:
        """Clone into `root`, which is empty. `config` holds from the first checkout on."""
        options = [f"--config={key}={value}" for key, value in config.items()]
        if branch:
            options.append(f"--branch={branch}")
        self._run_remote("clone", "--quiet", "--origin=origin", *options, "--", url, ".")

    def fetch(self, refspec: str) -> None:
        self._run_remote("fetch", "--quiet", "--", "origin", refspec)

    def push(self, remote: str, refspec: str) -> None:
        self._run_remote("push", "--quiet", "--", remote, refspec)

    def try_fetch(self, depth: int, *refs: str) -> bool:
        """Fetch into a CI checkout, with the credentials that the job has set up. A full clone stays full."""
        options = ["--no-tags", "--no-recurse-submodules", *[f"--depth={depth}"] * self.is_shallow()]
        try:
            return self._run_limited(["fetch", *options, "--", "origin", *refs], {}, TRANSFER_SECONDS).status == 0
        except GitError:
            return False

    # Running git

    def _changes(self, *args: str, stdin: bytes = b"") -> list[Change]:
        return list(_parse_changes(self._names(*args, stdin=stdin)))

    def _names(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> list[str]:
        """The fields of `-z` output."""
        return [os.fsdecode(name) for name in self._read(*args, stdin=stdin, env=env).split(b"\0") if name]

    def _path(self, *args: str) -> str:
        return path_in(self.root, os.fsdecode(self._run("rev-parse", *args)).rstrip("\r\n"))

    def _ask(self, *args: str) -> str | None:
        output = self._try(*args)
        return None if output is None else os.fsdecode(output).rstrip("\n")

    def _read(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        return (self._run if self._check else self._try)(*args, stdin=stdin, env=env) or b""

    def _try(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes | None:
        try:
            return self._run(*args, stdin=stdin, env=env)
        except GitError:
            return None

    def _run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        import subprocess  # Slow to import, and a check outside git never needs it.

        variables = self._environment(env or {})
        try:
            done = subprocess.run(_command(args), cwd=self.root, env=variables, input=stdin, capture_output=True)
        except (OSError, ValueError) as error:
            raise _cannot_run(error) from None
        if done.returncode:
            raise GitError(done.stderr.decode("utf-8", "replace").strip() or f"git {args[0]} failed")
        return done.stdout

    def _run_remote(self, *args: str, seconds: float = TRANSFER_SECONDS) -> bytes:
        """Never prompts, hangs or shows a password."""
        own_ssh = os.environ.get("GIT_SSH_COMMAND") or os.environ.get("GIT_SSH") or self.setting("core.sshCommand")
        done = self._run_limited(args, _NO_PROMPTS | ({} if own_ssh else {"GIT_SSH_COMMAND": _BATCH_SSH}), seconds)
        if done.status is None:
            raise RemoteError(f"no answer in {seconds:g} seconds")
        if done.status:
            urls = [*args, *(self._ask("config", "--get-regexp", r"^remote\..*url$") or "").split()]
            raise RemoteError(cause_in(without_pieces_of_passwords(done.errors, urls)) or f"git {args[0]} failed")
        return done.output

    def _run_limited(self, args: Iterable[str], env: Mapping[str, str], seconds: float) -> "Finished":
        from memlint.system.process import run_program

        try:
            return run_program(_command(args), seconds, folder=self.root, env=self._environment(env))
        except (OSError, ValueError) as error:
            raise _cannot_run(error) from None

    def _environment(self, extra: Mapping[str, str]) -> dict[str, str]:
        is_current = repo_root(os.getcwd()) == self.root
        variables = {key: value for key, value in os.environ.items() if is_current or key not in _LOCAL_VARIABLES}
        return variables | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", **extra}


class Index:
    """The commit being made, as its hook sees it. Git's own variables say which index file is meant."""

    def __init__(self, repo: str) -> None:
        self.repo = repo
        self._git = Repo(repo)
        changes = self._git.staged()
        self.staged = {change.name: change.blob for change in changes if change.is_regular}
        self.deleted = deleted_in(changes)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self._git.entries()

    def contents(self, names: list[str]) -> dict[str, bytes]:
        """The staged bytes of these files. Those over the size limit are left out."""
        blobs = self._git.blobs(self.staged[name] for name in names)
        return {name: blobs[self.staged[name]] for name in names if self.staged[name] in blobs}

    def holds(self, name: str, data: bytes | None) -> bool:
        """Whether `git add` of these bytes would change nothing, as with converted line ends."""
        entry = self.entries.get(name)
        if entry is None or data is None:
            return entry is None and data is None
        return entry.mode.startswith(_REGULAR) and self._hash(data, f"--path={name}") == entry.blob

    def has_held(self, name: str, data: bytes | None) -> bool:
        """Whether git has these bytes, as it does once they were staged."""
        return data is not None and self._git.object_id(f"{self._hash(data, f'--path={name}')}^{{blob}}") is not None

    def stage(self, changes: Mapping[str, bytes | None]) -> None:
        """Stage the given bytes, all at once. The files on disk may hold someone's newer edit by now."""
        rows = {name: self._row(name, data) for name, data in changes.items()}
        self._update(rows, {})
        if variables := _next_index():
            entries = self._git.entries(env=variables)
            self._update({n: row for n, row in rows.items() if entries.get(n) == self.entries.get(n)}, variables)

    def commit_in(self, index_file: str, changes: Mapping[str, bytes | None], parent: str, message: str) -> str:
        """Stage the bytes in another index file, and make a commit of that. No branch moves, and no hook runs."""
        variables = {"GIT_INDEX_FILE": index_file}
        self._update({name: self._row(name, data) for name, data in changes.items()}, variables)
        tree = self._git._run("write-tree", env=variables).decode().strip()
        signing = ["-S"] if self._git.flag("commit.gpgSign") else []
        return self._git._run("commit-tree", *signing, "-p", parent, "-m", message, tree).decode().strip()

    def _row(self, name: str, data: bytes | None) -> bytes:
        entry = self.entries.get(name, Entry("100644", ""))
        entry = Entry("0", entry.blob) if data is None else Entry(entry.mode, self._hash(data, "-w", f"--path={name}"))
        return os.fsencode(f"{entry.mode} {entry.blob}\t{name}\0")

    def _hash(self, data: bytes, *options: str) -> str:
        return self._git._run("hash-object", *options, "--stdin", stdin=data).decode().strip()

    def _update(self, rows: Mapping[str, bytes], variables: Mapping[str, str]) -> None:
        self._git._run("update-index", "-z", "--index-info", stdin=b"".join(rows.values()), env=variables)
        self._git._run("update-index", "-q", "--unmerged", "--refresh", env=variables)


def deleted_in(changes: Iterable[Change]) -> list[str]:
    return [change.name for change in changes if change.status == "D"]


def old_blobs(changes: Iterable[Change]) -> dict[str, str]:
    """By name, the earlier blob id of each changed file that was a regular one."""
    return {change.name: change.old_blobs[0] for change in changes if change.was_regular}


def blob_id(data: bytes, like: str) -> str:
    """The id that git gives these bytes, in a repository whose ids are as long as `like`."""
    import hashlib

    algorithm = "sha1" if len(like) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _parse_changes(output: list[str]) -> Iterator[Change]:
    """A row has a colon for each parent, then the parents' modes and the new one, the ids likewise, and a status."""
    fields, commit = iter(output), ""
    for field in fields:
        if not (parents := field.count(":")):
            commit = field
            continue
        *columns, status = field.replace(":", "").split()
        modes, (*old, blob) = columns[: parents + 1], columns[parents + 1 :]
        name = next(fields)
        if parents == 1 and status.startswith("R"):  # The old name came first.
            name = next(fields)
        yield Change(name, status, old, blob, modes[0].startswith(_REGULAR), modes[-1].startswith(_REGULAR), commit)


def _next_index() -> dict[str, str] | None:
    """During `git commit PATH`, the variable that selects the index which git keeps afterwards.

    Git then commits from a temporary index. What a hook stages must be in both, or the next commit would revert it.
    """
    folder, name = os.path.split(os.environ.get("GIT_INDEX_FILE", ""))
    following = os.path.join(folder, "index.lock")
    return {"GIT_INDEX_FILE": following} if name.startswith("next-index-") and os.path.exists(following) else None


@cache
def _git_folder(root: str) -> str:
    return os.path.realpath(Repo(root)._path("--git-common-dir"))


def _command(args: Iterable[str]) -> list[str]:
    program = find_program("git.exe" if os.name == "nt" else "git")  # A `git.bat` would read names as commands.
    if program is None:
        raise GitError("cannot run git: it is not on the PATH")
    return [program, "--literal-pathspecs", "-c", "core.fsmonitor=false", *args]


def _cannot_run(error: Exception) -> GitError:
    return GitError(f"cannot run git: {getattr(error, 'strerror', error)}")


def _lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def _seconds(text: str) -> float | None:
    return float(text) if text.isdecimal() else None
