"""A store as a commit had it, laid over today's snapshot.

Git's failures are errors here, never an empty answer: "nothing changed" would hide every finding.
"""

import os

from memlint.errors import MemlintError
from memlint.store import git
from memlint.store.paths import is_within, name_in, path_in, shown
from memlint.store.snapshot import Snapshot


def commit_of(repo: str | None, ref: str, place: str) -> str:
    """The id of the commit that `--since REF` means for the folder `place`, which lies in `repo`."""
    if repo is None:
        raise MemlintError(f"--since {ref}: {shown(place)} is not in a git repository")
    git.git(repo, "rev-parse", "--git-dir")  # A missing or refusing git must not read as an unknown name.
    here = git.repo_root(os.getcwd())
    commit = None
    if here and here != repo and is_within(repo, here) and (outer := git.commit_named(here, ref)):
        # In a submodule, the outer repository's commit says which of its own is meant.
        link = git.answer(here, "rev-parse", "--verify", "--quiet", f"{outer}:{name_in(here, repo)}")
        commit = git.commit_named(repo, link) if link else None
    if commit := commit or git.commit_named(repo, ref):
        return commit
    hint = "; the clone is shallow, so fetch that commit first" if git.is_shallow(repo) else ""
    where = "this repository" if repo == here else shown(repo)
    raise MemlintError(f"--since: `{ref}` is not a commit, branch or tag in {where}{hint}")


def differences(snapshot: Snapshot, repo: str, commit: str) -> dict[str, bytes | None]:
    """By name, the commit's bytes of each file that differs from today's; None if it had no such file."""
    store = snapshot.store
    sources = {name: _source(snapshot, repo, name) for name in snapshot.names}
    folder = name_in(repo, store.root) or "."
    elsewhere = [source for source in sources.values() if not is_within(path_in(repo, source), store.root)]
    tree = _tree(repo, commit, [folder, *elsewhere])
    if not any(source in tree for source in sources.values()):
        tree |= _renamed(repo, commit)  # The whole store may have moved.
    ids = {name: tree.get(source) for name, source in sources.items()}
    ids = {name: blob for name, blob in ids.items() if blob is None or _differs(snapshot.data(name), blob)}
    deleted = {name_in(store.root, path_in(repo, source)): source for source in _deleted(repo, commit)}
    deleted |= {name: name_in(repo, store.path(name)) for name, data in snapshot.changes.items() if data is None}
    ids |= {
        name: tree[source]
        for name, source in deleted.items()
        if source in tree and store.role(name) and _is_note(snapshot, name)
    }
    blobs = git.read_blobs(repo, filter(None, ids.values()))
    # What else was deleted only has to exist, for the links to it to have been sound.
    old: dict[str, bytes | None] = {
        name: b"" for name in deleted if snapshot.exists(name) is False and name not in snapshot.changes
    }
    for name, blob in ids.items():
        data, now = blobs.get(blob or ""), snapshot.data(name)
        if data and now and name in sources and _may_be_filtered(data, now):
            data = git.try_git(repo, "cat-file", "--filters", f"--path={sources[name]}", str(blob)) or data
        if data != now or (blob is None and name in sources):
            old[name] = data
    return old


def changed_paths(repo: str, commit: str) -> set[str]:
    """The absolute paths that differ from the commit, untracked ones too."""
    names = git.split_names(git.git(repo, "diff", "--name-only", "-z", "--no-renames", commit, "--"))
    names += git.split_names(git.git(repo, "ls-files", "-z", "--others", "--exclude-standard"))
    return {path_in(repo, name) for name in names}


def _is_note(snapshot: Snapshot, name: str) -> bool:
    """A loose store is the named files, so only a Markdown file beside them can be an earlier name of one."""
    return not snapshot.store.loose or ("/" not in name and name.lower().endswith(".md"))


def _source(snapshot: Snapshot, repo: str, name: str) -> str:
    """The repository's name for the file that holds the bytes."""
    path = snapshot.store.path(name)
    return name_in(repo, os.path.realpath(path) if os.path.islink(path) and snapshot.in_bounds(path) else path)


def _tree(repo: str, commit: str, places: list[str]) -> dict[str, str]:
    rows = (row.partition("\t") for row in git.split_names(git.git(repo, "ls-tree", "-r", "-z", commit, "--", *places)))
    return {name: head.split()[2] for head, _, name in rows if " blob " in head}


def _renamed(repo: str, commit: str) -> dict[str, str]:
    """The old blob of each renamed file, by its new name."""
    fields = git.split_names(git.git(repo, "diff-index", "--raw", "-z", "-M", "--diff-filter=R", commit, "--"))
    return {name: row.split()[2] for row, name in zip(fields[0::3], fields[2::3], strict=True)}


def _deleted(repo: str, commit: str) -> list[str]:
    return git.split_names(git.git(repo, "diff-index", "--name-only", "-z", "--diff-filter=D", commit, "--"))


def _differs(data: bytes | None, blob: str) -> bool:
    """By content, since the index may be stale or told to assume a file unchanged."""
    return data is None or git.blob_id(data, like=blob) != blob


def _may_be_filtered(blob: bytes, now: bytes) -> bool:
    """Whether a checkout may have changed the line ends, or decrypted the file."""
    return (b"\r\n" in now and b"\r\n" not in blob) or (b"\0" in blob[:100]) != (b"\0" in now[:100])
