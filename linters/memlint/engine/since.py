"""`--since REF`: read a store as a commit had it, and keep the findings that are new.

Only the changed files are judged, and for each store rule the files that it says a change can affect.
Git's failures are errors here, never an empty answer: "nothing changed" would hide every finding.
"""

import os
from functools import cache
from typing import NamedTuple

from memlint.engine.check import RuleProbe, check_notes, check_store
from memlint.engine.linter import Finding, Linter, in_order
from memlint.engine.new_findings import EarlierFindings, added_lines, marks_of, on_new_entry, pair_up, sketches_of
from memlint.engine.options import Options, Selection
from memlint.errors import MemlintError
from memlint.rules.catalog import RULES
from memlint.rules.rule import Revision, Rule, Scope
from memlint.store.discover import Project, Target
from memlint.store.leftovers import unnumbered
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo, blob_id, deleted_in, repo_root
from memlint.system.paths import is_within, name_in, path_in, shown


class Resized(NamedTuple):
    path: str
    before: int | None  # None: the file is new
    after: int | None  # None: it is deleted


class Compared(NamedTuple):
    new: list[Finding]
    known: int  # the findings in the changed files that the commit had too
    resized: list[Resized]


def new_in_store(snapshot: Snapshot, ref: str, options: Options) -> Compared:
    """Both sides are judged by today's config, and only as far as they can differ."""
    store, repo = snapshot.store, snapshot.repo
    commit = commit_of(repo, ref, store.root)
    old_bytes = differences(snapshot, repo or store.root, commit)
    earlier = snapshot.compare_with(commit, old_bytes)
    gone = [name for name, data in old_bytes.items() if data and snapshot.content(name) is None]
    changed = sorted(old_bytes.keys() & ({*snapshot.names, *earlier.names, *(gone if store.loose else ())}))
    # An entry may have come from a changed file outside this run.
    earlier = earlier.refocused(snapshot.target._replace(files=(*snapshot.target.files, *changed)))

    rules = Selection(store.settings, options.only, store.profile).rules(Scope.STORE, Scope.META)
    reach = _reach(Revision(earlier, snapshot, sorted(old_bytes)), rules)
    findings = new = _check_within(snapshot, changed, reach, options)
    if findings:
        fired = tuple({found.rule for found in findings if not RULES[found.rule].compares_with_head})
        # No cache: the old bytes would push today's out of it.
        once = options._replace(cache=False, progress=None, only=fired)
        old_marks = marks_of(earlier, _check_within(earlier, changed, reach, once))
        before = EarlierFindings(old_marks, sketches_of(earlier, (m.name for m in old_marks if m.name in old_bytes)))
        new = _new_among(snapshot, findings, changed, before, options)
    known = sum(mark.name in old_bytes for mark in marks_of(snapshot, findings))
    known -= sum(mark.name in old_bytes for mark in marks_of(snapshot, new))

    in_run = set(snapshot.focus)
    resized = [
        Resized(shown(store.path(name)), _length(old_bytes[name]), _length(snapshot.data(name)))
        for name in changed
        if name in in_run or snapshot.was_deleted(name)
    ]
    return Compared(_on_new_entries(snapshot, earlier, new), known, resized)


def _reach(revision: Revision, rules: list[Rule]) -> dict[str, set[str]]:
    """By rule, the files to judge besides the changed ones. A rule that is not listed judges all."""
    found = {affected: set(affected(revision)) for affected in {rule.affected for rule in rules} if affected}
    return {rule.name: found[rule.affected] for rule in rules if rule.affected}


def _check_within(
    snapshot: Snapshot, changed: list[str], reach: dict[str, set[str]], options: Options
) -> list[Finding]:
    """As `check_store`, with the note rules on the changed files alone, and each store rule within its reach."""
    store, linter = snapshot.store, Linter(snapshot.store, options)
    judged = snapshot.narrowed([*changed, *_copies(snapshot, changed)]).focus
    notes = snapshot.refocused(Target(store, files=tuple(judged)))
    findings = check_notes(notes, linter, options)
    widest = snapshot.narrowed(set(changed).union(*reach.values()))
    probe = RuleProbe(widest, linter)
    for rule in linter.selection.rules(Scope.STORE, Scope.META):
        part = snapshot.narrowed(reach[rule.name].union(changed)) if rule.name in reach else snapshot
        findings += Linter(store, options._replace(only=(rule.name,))).store_findings(part, probe)
    return [finding._replace(path=shown(store.path(finding.path))) for finding in findings]


def _copies(snapshot: Snapshot, changed: list[str]) -> list[str]:
    """The files that a change to their original may have turned into conflict copies."""
    originals = {name for name in changed if snapshot.exists(name)}
    return [name for name in snapshot.focus if unnumbered(name) in originals]


def new_in_project(project: Project, findings: list[Finding], ref: str) -> list[Finding]:
    """The copy has no history, so drift is new where the source has changed."""
    repo = repo_root(project.root)
    commit = commit_of(repo, ref, project.root)
    changed = changed_paths(repo or project.root, commit) if findings else set()
    return [finding for finding in findings if os.path.abspath(finding.path) in changed]


def _on_new_entries(snapshot: Snapshot, earlier: Snapshot, findings: list[Finding]) -> list[Finding]:
    """Of two entries in one finding, blame the one that was added."""

    @cache
    def new_lines(name: str) -> set[int]:
        if name not in earlier.changes or (note := snapshot.note(name)) is None:
            return set()
        old = earlier.note(name)
        return added_lines(old.document.text if old else "", note.document.text)

    return in_order([on_new_entry(snapshot, finding, new_lines) for finding in findings])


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
    prefix = f"{folder}/" if (folder := name_in(repo, store.root)) else ""
    linked = {name: _source(snapshot, repo, name) for name in snapshot.names if os.path.islink(f"{store.root}/{name}")}
    sources = {name: prefix + name for name in snapshot.names} | linked
    elsewhere = [source for source in linked.values() if not is_within(path_in(repo, source), store.root)]
    git = Repo(repo)
    tree = git.tree(commit, folder or ".", *elsewhere)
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
    """The repository's name for the file that holds a symbolic link's bytes."""
    path = snapshot.store.path(name)
    return name_in(repo, os.path.realpath(path) if snapshot.in_bounds(path) else path)


def _differs(data: bytes | None, blob: str) -> bool:
    """By content, since the index may be stale or told to assume a file unchanged."""
    return data is None or blob_id(data, like=blob) != blob


def _may_be_filtered(blob: bytes, now: bytes) -> bool:
    """Whether a checkout may have changed the line ends, or decrypted the file."""
    return (b"\r\n" in now and b"\r\n" not in blob) or (b"\0" in blob[:100]) != (b"\0" in now[:100])
