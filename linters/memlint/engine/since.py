"""`--since REF`: read a store as a commit had it, and keep the findings that are new.

Git's failures are errors here, never an empty answer: "nothing changed" would hide every finding.
"""

import os
from typing import NamedTuple

from memlint.engine.check import check_store
from memlint.engine.linter import Finding, in_order
from memlint.engine.new_findings import EarlierFindings, added_lines, marks_of, on_new_entry, pair_up, sketches_of
from memlint.engine.options import Options
from memlint.errors import MemlintError
from memlint.rules.catalog import RULES
from memlint.rules.rule import Scope
from memlint.store.discover import Project, Target
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo, blob_id, deleted_in, repo_root
from memlint.system.paths import is_within, name_in, path_in, shown


class Resized(NamedTuple):
    path: str
    before: int | None  # None: the file is new
    after: int | None  # None: it is deleted


def new_in_store(
    snapshot: Snapshot, findings: list[Finding], ref: str, options: Options
) -> tuple[list[Finding], list[Resized]]:
    """The new findings, and the files that changed. Both sides are judged by today's config."""
    store, repo = snapshot.store, snapshot.repo
    commit = commit_of(repo, ref, store.root)
    old_bytes = differences(snapshot, repo or store.root, commit)
    earlier = snapshot.with_changes(old_bytes)
    gone = [name for name, data in old_bytes.items() if data and snapshot.content(name) is None]
    changed = sorted(old_bytes.keys() & ({*snapshot.names, *earlier.names, *(gone if store.loose else ())}))
    marks = marks_of(snapshot, findings)
    maybe_new = [
        f for f, mark in zip(findings, marks, strict=True) if mark.name in old_bytes or _depends_on_other_files(f.rule)
    ]
    if maybe_new:
        names = {mark.name for mark in marks_of(snapshot, maybe_new)}.union(changed)
        earlier = earlier.refocused(Target(store, files=tuple(sorted(names))))
        against_head = (rule.name for rule in RULES.values() if rule.compares_with_head)
        # No cache: the old bytes would push today's out of it.
        once = options._replace(cache=False, progress=None, ignore=(*options.ignore, *against_head))
        old_marks = marks_of(earlier, check_store(earlier, once))
        # An unchanged file still has its old findings, so they must not match a copy in another file.
        old_marks = [mark for mark in old_marks if mark.name in old_bytes or _depends_on_other_files(mark.rule)]
        before = EarlierFindings(old_marks, sketches_of(earlier, (m.name for m in old_marks if m.name in old_bytes)))
        maybe_new = _new_among(snapshot, maybe_new, changed, before, options)
        maybe_new = _on_new_entries(snapshot, earlier, maybe_new)
    in_run = set(snapshot.focus)
    resized = [
        Resized(shown(store.path(name)), _length(old_bytes[name]), _length(snapshot.data(name)))
        for name in changed
        if name in in_run or snapshot.was_deleted(name)
    ]
    return maybe_new, resized


def new_in_project(project: Project, findings: list[Finding], ref: str) -> list[Finding]:
    """The copy has no history, so drift is new where the source has changed."""
    repo = repo_root(project.root)
    commit = commit_of(repo, ref, project.root)
    changed = changed_paths(repo or project.root, commit) if findings else set()
    return [finding for finding in findings if os.path.abspath(finding.path) in changed]


def _on_new_entries(snapshot: Snapshot, earlier: Snapshot, findings: list[Finding]) -> list[Finding]:
    """Of two entries in one finding, blame the one that was added."""
    added: dict[str, set[int]] = {}
    moved = []
    for finding, mark in zip(findings, marks_of(snapshot, findings), strict=True):
        if mark.name in earlier.changes and earlier.data(mark.name) and (note := snapshot.note(mark.name)):
            if mark.name not in added:
                old = earlier.note(mark.name)
                added[mark.name] = added_lines(old.document.text, note.document.text) if old else set()
            finding = on_new_entry(note, finding, added[mark.name])
        moved.append(finding)
    return in_order(moved)


def _new_among(
    snapshot: Snapshot, findings: list[Finding], changed: list[str], before: EarlierFindings, options: Options
) -> list[Finding]:
    """An entry may have come from a changed file outside this run, so those files are judged too."""
    judged = set(snapshot.focus)
    others = tuple(name for name in changed if name not in judged and snapshot.content(name) is not None)
    theirs = check_store(snapshot.refocused(Target(snapshot.store, files=others)), options) if others else []
    own = set(findings)
    wide = snapshot.refocused(snapshot.target._replace(files=(*snapshot.target.files, *others)))
    pairs = pair_up(wide, [*findings, *(found for found in theirs if found not in own)], before)
    return [pair.finding for pair in pairs if pair.is_new and pair.finding in own]


def _depends_on_other_files(rule: str) -> bool:
    """Whether the finding can be new in a file that is itself unchanged."""
    return RULES[rule].scope is not Scope.NOTE and not RULES[rule].depends_on_one_file


def _length(data: bytes | None) -> int | None:
    return None if data is None else len(data)


def commit_of(repo: str | None, ref: str, place: str) -> str:
    """The id of the commit that `--since REF` means for the folder `place`, which lies in `repo`."""
    if repo is None:
        raise MemlintError(f"--since {ref}: {shown(place)} is not in a git repository")
    git = Repo(repo)
    git.verify()  # A missing or refusing git must not read as an unknown name.
    here = repo_root(os.getcwd())
    commit = None
    if here and here != repo and is_within(repo, here) and (outer := Repo(here).commit(ref)):
        # In a submodule, the outer repository's commit says which of its own is meant.
        link = Repo(here).object_id(f"{outer}:{name_in(here, repo)}")
        commit = git.commit(link) if link else None
    if commit := commit or git.commit(ref):
        return commit
    hint = "; the clone is shallow, so fetch that commit first" if git.is_shallow() else ""
    where = "this repository" if repo == here else shown(repo)
    raise MemlintError(f"--since: `{ref}` is not a commit, branch or tag in {where}{hint}")


def differences(snapshot: Snapshot, repo: str, commit: str) -> dict[str, bytes | None]:
    """By name, the commit's bytes of each file that differs from today's; None if it had no such file."""
    store = snapshot.store
    sources = {name: _source(snapshot, repo, name) for name in snapshot.names}
    folder = name_in(repo, store.root) or "."
    elsewhere = [source for source in sources.values() if not is_within(path_in(repo, source), store.root)]
    git = Repo(repo)
    tree = git.tree(commit, folder, *elsewhere)
    if not any(source in tree for source in sources.values()):
        # The whole store may have moved.
        tree |= {change.name: change.old_blobs[0] for change in git.renamed_since(commit)}
    ids = {name: tree.get(source) for name, source in sources.items()}
    ids = {name: blob for name, blob in ids.items() if blob is None or _differs(snapshot.data(name), blob)}
    gone = deleted_in(git.changed_since(commit))
    deleted = {name_in(store.root, path_in(repo, source)): source for source in gone}
    deleted |= {name: name_in(repo, store.path(name)) for name, data in snapshot.changes.items() if data is None}
    ids |= {
        name: tree[source]
        for name, source in deleted.items()
        if source in tree and store.role(name) and _is_note(snapshot, name)
    }
    blobs = git.blobs(filter(None, ids.values()))
    # What else was deleted only has to exist, for the links to it to have been sound.
    old: dict[str, bytes | None] = {
        name: b"" for name in deleted if snapshot.exists(name) is False and name not in snapshot.changes
    }
    for name, blob in ids.items():
        data, now = blobs.get(blob or ""), snapshot.data(name)
        if data and now and name in sources and _may_be_filtered(data, now):
            data = git.checked_out(str(blob), sources[name]) or data
        if data != now or (blob is None and name in sources):
            old[name] = data
    return old


def changed_paths(repo: str, commit: str) -> set[str]:
    """The absolute paths that differ from the commit, untracked ones too."""
    names = [change.name for change in Repo(repo).diff(commit)] + Repo(repo).untracked()
    return {path_in(repo, name) for name in names}


def _is_note(snapshot: Snapshot, name: str) -> bool:
    """A loose store is the named files, so only a Markdown file beside them can be an earlier name of one."""
    return not snapshot.store.loose or ("/" not in name and name.lower().endswith(".md"))


def _source(snapshot: Snapshot, repo: str, name: str) -> str:
    """The repository's name for the file that holds the bytes."""
    path = snapshot.store.path(name)
    return name_in(repo, os.path.realpath(path) if os.path.islink(path) and snapshot.in_bounds(path) else path)


def _differs(data: bytes | None, blob: str) -> bool:
    """By content, since the index may be stale or told to assume a file unchanged."""
    return data is None or blob_id(data, like=blob) != blob


def _may_be_filtered(blob: bytes, now: bytes) -> bool:
    """Whether a checkout may have changed the line ends, or decrypted the file."""
    return (b"\r\n" in now and b"\r\n" not in blob) or (b"\0" in blob[:100]) != (b"\0" in now[:100])
