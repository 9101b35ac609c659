"""Fix the notes that a commit stages, and stage the result. No unstaged edit is ever staged or overwritten."""

import contextlib
from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from memlint.disk.transaction import Conflict
from memlint.engine.options import Options, Policy
from memlint.engine.plan import Plan
from memlint.engine.planning import plan_fixes
from memlint.engine.writing import start, write_plan
from memlint.hosts.commits.index import Index
from memlint.rules.model import Tier
from memlint.store import archive, git
from memlint.store.config import Configs
from memlint.store.discovery import Target
from memlint.store.locator import Locator
from memlint.store.paths import name_in, path_in
from memlint.store.snapshot import Snapshot
from memlint.store.store import Store

_TRIES = 3


class Healed(NamedTuple):
    files: list[str]  # names in the repository
    fixed: Counter[str]  # findings, by rule
    archived: Counter[str]  # pieces, by file
    notices: list[str]


def staged_stores(index: Index) -> list[Snapshot]:
    locator = Locator(Configs())
    parts: dict[str, tuple[Store, list[str], list[str]]] = {}
    for name in (*index.staged, *index.deleted):
        if store := locator.store_of(path := path_in(index.repo, name)):
            _, files, deleted = parts.setdefault(store.root, (store, [], []))
            (files if name in index.staged else deleted).append(name_in(store.root, path))
    targets = (Target(store, (), tuple(files), tuple(deleted)) for store, files, deleted in parts.values())
    return [Snapshot.of(target, locator, date.today()) for target in targets]


def heal(index: Index, snapshot: Snapshot) -> Healed:
    notices: list[str] = []

    def attempt() -> Healed:
        current, revision, settled = start(snapshot)
        notices.extend(settled)
        healed = _Healer(index, current).run(revision)
        return healed._replace(notices=notices + healed.notices)

    for _ in range(_TRIES - 1):
        with contextlib.suppress(Conflict):  # The agent wrote again. Next time that file counts as partly staged.
            return attempt()
    return attempt()


class _Healer:
    def __init__(self, index: Index, disk: Snapshot) -> None:
        self.index = index
        self.disk = disk
        self.prefix = f"{name_in(index.repo, disk.store.root)}/".lstrip("/")
        staged = index.contents([self.prefix + name for name in disk.target.files])
        self.as_staged = {name: staged.get(self.prefix + name) for name in disk.target.files}
        self.partly_staged = {name for name in disk.target.files if self._has_unstaged_edits(name)}

    def run(self, revision: object) -> Healed:
        plan = self._plan()
        changes = {change.name: change.after for change in plan.changes}
        on_disk = {name: data for name, data in changes.items() if name not in self.partly_staged}
        notices = write_plan(
            plan._replace(after=plan.before.with_changes(on_disk)), "memlint hook git", revision=revision
        )
        changes |= self._unstaged_archives() | archive.archive_files(plan.records)
        if changes:
            self.index.stage({self.prefix + name: data for name, data in changes.items()})
        files = [self.prefix + change.name for change in plan.changes if change.is_note]
        archived = Counter(self.prefix + record.file for record in {r.id: r for r in plan.records}.values())
        for name in self._too_big(plan.after, plan.after.focus):
            notices.append(f"{self.prefix}{name} is still over the size limit; see `memlint compact --diff`")
        return Healed(files, plan.counts, archived, notices + plan.notices)

    def _plan(self) -> Plan:
        """On the store as the commit will have it. A fix that would reach a file with unstaged edits is left."""
        untracked = {name for name in self.disk.names if self.prefix + name not in self.index.entries}
        view = self.disk.with_changes(dict.fromkeys(untracked) | {n: self.as_staged[n] for n in self.partly_staged})
        options, frozen = Options(cache=False), frozenset(untracked)
        while True:
            plan = plan_fixes(view, options, Policy(Tier.COMPACT, unattended=True, frozen=frozen))
            changed = {change.name for change in plan.changes if change.is_note}
            if edited := {name for name in changed - self.as_staged.keys() - frozen if self._has_unstaged_edits(name)}:
                frozen |= edited
            elif changed & self.partly_staged and any(c.after is None for c in plan.changes) and not options.ignore:
                options = options._replace(ignore=("paths",))  # A merge of files must be whole on disk as well.
            elif grown := self._too_big(plan.after, changed - set(view.target.files)):  # as by a merge into them
                view = view.refocused(view.target._replace(files=(*view.target.files, *grown)))
            else:
                return plan

    def _has_unstaged_edits(self, name: str) -> bool:
        data = self.disk.on_disk(name)
        is_as_staged = data is not None and data == self.as_staged.get(name)
        return not (is_as_staged or self.index.holds(self.prefix + name, data))

    def _unstaged_archives(self) -> dict[str, bytes]:
        """What an earlier run took from the staged notes. `commit -a` would leave it behind, being untracked."""
        options = ("-z", "--others", "--exclude-standard", "--", self.prefix + archive.FOLDER)
        names = [name[len(self.prefix) :] for name in git.split_names(git.git(self.index.repo, "ls-files", *options))]
        notes = {*self.disk.target.files, *self.disk.target.deleted} - self.partly_staged
        files = {name: self.disk.on_disk(name) or b"" for name in names if name.endswith(".jsonl")}
        return {name: data for name, data in files.items() if not notes.isdisjoint(archive.notes_in(data))}

    @staticmethod
    def _too_big(snapshot: Snapshot, names: Iterable[str]) -> list[str]:
        limit = snapshot.store.settings.max_file_size
        return sorted(name for name in names if name.endswith(".md") and len(snapshot.data(name) or b"") > limit)
