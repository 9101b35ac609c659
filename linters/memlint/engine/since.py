"""`--since REF`: keep the findings that the commit did not have."""

import os
from typing import NamedTuple

from memlint.engine import revision
from memlint.engine.checking import check_store
from memlint.engine.findings import Finding
from memlint.engine.known import Known, marks_of, pair_up, sketches_of
from memlint.engine.options import Options
from memlint.rules.catalog import RULES
from memlint.rules.model import Scope
from memlint.store import git
from memlint.store.discovery import Project, Target
from memlint.store.paths import shown
from memlint.store.snapshot import Snapshot


class Resized(NamedTuple):
    path: str
    before: int | None  # None: the file is new
    after: int | None  # None: it is deleted


def sift_store(
    snapshot: Snapshot, findings: list[Finding], ref: str, options: Options
) -> tuple[list[Finding], list[Resized]]:
    """The new findings, and the files that changed. Both sides are judged by today's config."""
    store, repo = snapshot.store, snapshot.repo
    commit = revision.commit_of(repo, ref, store.root)
    old_bytes = revision.differences(snapshot, repo or store.root, commit)
    earlier = snapshot.with_changes(old_bytes)
    gone = [name for name, data in old_bytes.items() if data and snapshot.content(name) is None]
    changed = sorted(old_bytes.keys() & ({*snapshot.names, *earlier.names, *(gone if store.loose else ())}))
    marks = marks_of(snapshot, findings)
    doubtful = [
        f for f, mark in zip(findings, marks, strict=True) if mark.name in old_bytes or _rests_on_others(f.rule)
    ]
    if doubtful:
        names = {mark.name for mark in marks_of(snapshot, doubtful)}.union(changed)
        earlier = earlier.refocused(Target(store, files=tuple(sorted(names))))
        # Old bytes would only push today's out of the cache; and loss is measured against HEAD, not against REF.
        once = options._replace(cache=False, progress=None, ignore=(*options.ignore, "lost-content"))
        old_marks = marks_of(earlier, check_store(earlier, once))
        # What an unchanged file still has was set aside above, and must not stand for a copy elsewhere.
        old_marks = [mark for mark in old_marks if mark.name in old_bytes or _rests_on_others(mark.rule)]
        known = Known(old_marks, sketches_of(earlier, (m.name for m in old_marks if m.name in old_bytes)))
        doubtful = _new_among(snapshot, doubtful, changed, known, options)
    in_run = set(snapshot.focus)
    resized = [
        Resized(shown(store.path(name)), _length(old_bytes[name]), _length(snapshot.data(name)))
        for name in changed
        if name in in_run or snapshot.was_deleted(name)
    ]
    return doubtful, resized


def sift_project(project: Project, findings: list[Finding], ref: str) -> list[Finding]:
    """The copy has no history, so drift is new where the source has changed."""
    repo = git.repo_root(project.root)
    commit = revision.commit_of(repo, ref, project.root)
    changed = revision.changed_paths(repo or project.root, commit) if findings else set()
    return [finding for finding in findings if os.path.abspath(finding.path) in changed]


def _new_among(
    snapshot: Snapshot, findings: list[Finding], changed: list[str], known: Known, options: Options
) -> list[Finding]:
    """An entry may have come from a changed file outside this run, so those files are judged too."""
    judged = set(snapshot.focus)
    others = tuple(name for name in changed if name not in judged and snapshot.content(name) is not None)
    theirs = check_store(snapshot.refocused(Target(snapshot.store, files=others)), options) if others else []
    own = set(findings)
    wide = snapshot.refocused(snapshot.target._replace(files=(*snapshot.target.files, *others)))
    pairs = pair_up(wide, [*findings, *(found for found in theirs if found not in own)], known)
    return [pair.finding for pair in pairs if pair.is_new and pair.finding in own]


def _rests_on_others(rule: str) -> bool:
    """Whether the finding can be new in a file that is itself unchanged."""
    return RULES[rule].scope is not Scope.NOTE and rule != "file-size"


def _length(data: bytes | None) -> int | None:
    return None if data is None else len(data)
