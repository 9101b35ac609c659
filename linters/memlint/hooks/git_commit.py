"""Fix the staged notes before a commit. The memory plugin hides a failed commit, so only a secret may stop one."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from typing import NamedTuple

from memlint.engine.fix_note import edited
from memlint.engine.linter import Linter
from memlint.engine.options import Options, Policy
from memlint.engine.plan import Plan, obstacle_to_writing, plan_fixes
from memlint.engine.write import write
from memlint.errors import MemlintError, Unreadable
from memlint.fixes.outline import keep_receipts
from memlint.hooks import git_push
from memlint.hooks.git_judge import judge_of
from memlint.hooks.git_secrets import conflicts_in, secrets_in, staged_files
from memlint.hooks.limits import oversize_notes
from memlint.rules.catalog import FAMILIES
from memlint.rules.content.changelog import changelog_dump
from memlint.rules.rule import Tier
from memlint.rules.size import index_size
from memlint.store import archive, kept
from memlint.store.discover import Target
from memlint.store.note import Note, Store
from memlint.store.recognize import Locator
from memlint.store.settings import Configs
from memlint.store.snapshot import Snapshot
from memlint.store.visibility import is_private
from memlint.system.git import Index, Repo, old_blobs, repo_root
from memlint.system.paths import name_in, path_in
from memlint.units import counted

_PLACES_SHOWN = 10
_FILES_NAMED = 3
_ARCHIVINGS_KEPT = 5


class Outcome(NamedTuple):
    messages: list[str]
    blocked: bool = False


class _Fixed(NamedTuple):
    files: list[str]  # names in the repository
    counts: Counter[str]  # findings, by rule
    archived: Counter[str]  # pieces, by file
    notices: list[str]


def before_commit() -> Outcome:
    repo = repo_root(os.getcwd())
    if repo is None:
        return Outcome(["this is no git repository, so there is no commit to check"])
    messages: list[str] = []
    faults: list[str] = []
    secrets: list[str] = []
    with _collecting_errors(faults):
        index = Index(repo)
        with _collecting_errors(faults):
            files = staged_files(index)
            secrets = secrets_in(repo, files)
            if conflicts := conflicts_in(repo, files):
                places = ", ".join(conflicts[:_PLACES_SHOWN])
                messages.append(
                    f"the commit goes ahead with conflict markers in {places}; resolve them and commit again"
                )
        for snapshot in [] if secrets else _staged_stores(index):
            with _collecting_errors(faults):
                messages += _describe_fixes(repo, _fix_store(index, snapshot))
    with _collecting_errors([]):
        for kind, texts in ((git_push.BLOCKED, secrets), (git_push.FAILED, faults)):
            if texts:
                git_push.record_event(repo, kind, "; ".join(texts[:_FILES_NAMED]))
            else:
                git_push.clear_events(repo, kind)
    if secrets:
        places = "".join(f"  {place}\n" for place in secrets[:_PLACES_SHOWN])
        remedy = "Take it out, revoke it, and stage the file again. If it is none: <!-- memlint: ignore secret -->"
        return Outcome([f"the commit was stopped, since it holds a secret:\n{places}{remedy}"], blocked=True)
    return Outcome(messages + [f"the commit goes ahead without fixes: {fault}" for fault in faults])


def _staged_stores(index: Index) -> list[Snapshot]:
    locator = Locator(Configs())
    parts: dict[str, tuple[Store, list[str], list[str]]] = {}
    for name in (*index.staged, *index.deleted):
        if store := locator.store_of(path := path_in(index.repo, name)):
            _, files, deleted = parts.setdefault(store.root, (store, [], []))
            (files if name in index.staged else deleted).append(name_in(store.root, path))
    targets = (Target(store, (), tuple(files), tuple(deleted)) for store, files, deleted in parts.values())
    return [Snapshot.of(target, locator, date.today()) for target in targets]


def _fix_store(index: Index, snapshot: Snapshot) -> _Fixed:
    # If the agent writes meanwhile, that file counts as partly staged in the next try.
    fixer, notices = write(snapshot, "memlint hook git", partial(_StagedFixer, index))
    return fixer.stage(notices)


class _StagedFixer:
    def __init__(self, index: Index, disk: Snapshot, busy: frozenset[str]) -> None:
        self.index = index
        self.disk = disk
        self.prefix = f"{name_in(index.repo, disk.store.root)}/".lstrip("/")
        staged = index.contents([self.prefix + name for name in disk.target.files])
        self.as_staged = {name: staged.get(self.prefix + name) for name in disk.target.files}
        self.partly_staged = {name for name in disk.target.files if self._has_unstaged_edits(name)}
        self.linter = Linter(disk.store, Options())
        self.for_commit = self._plan(busy)
        on_disk = {c.name: c.after for c in self.for_commit.changes if c.name not in self.partly_staged}
        self.plan = self.for_commit._replace(after=self.for_commit.before.with_changes(on_disk))

    def stage(self, notices: list[str]) -> _Fixed:
        """Put the fixes in the commit, once `plan` is written."""
        plan = self.for_commit
        changes = {change.name: change.after for change in plan.changes}
        # An archive file that was on disk already is no change, but the commit needs it too.
        changes |= {name: data for name, data in plan.after.changes.items() if archive.is_archive(name)}
        changes = {name: data for name, data in changes.items() if not is_private(name)} | self._unstaged_archives()
        if changes:
            self.index.stage({self.prefix + name: data for name, data in changes.items()})
        files = [self.prefix + change.name for change in plan.changes if change.is_note]
        archived = Counter(self.prefix + record.file for record in {r.id: r for r in plan.records}.values())
        notices += self._dumps_left(plan.after)
        for name in oversize_notes(plan.after, plan.after.focus, self.linter):
            review = "have a model shorten it with `memlint review --with claude`"
            way_on = "it is left to the judge" if judge_of(self.index.repo) else review
            notices.append(f"{self.prefix}{name} is still over the size limit; {way_on}")
        return _Fixed(files, plan.counts, archived, notices + plan.notices)

    def _plan(self, in_use: frozenset[str]) -> Plan:
        """Plan on the store as the commit will have it. Skip fixes that would reach a file with unstaged edits."""
        untracked = {name for name in self.disk.names if self.prefix + name not in self.index.entries}
        view = self.disk.with_changes(dict.fromkeys(untracked) | {n: self.as_staged[n] for n in self.partly_staged})
        options, frozen = Options(cache=False), in_use | untracked
        at_head = self._at_head()
        restored = _with_receipts(view, at_head) if view.store.profile.receipts else {}
        new_entries, oversize = _new_entries(view, at_head), self._over_limit(view, view.focus)
        while True:
            policy = Policy(Tier.COMPACT, unattended=True, oversize=oversize, new_entries=new_entries, frozen=frozen)
            plan = plan_fixes(view.with_changes(restored), options, policy)
            plan = plan._replace(before=view, counts=plan.counts + Counter(receipts=len(restored)))
            changed = {change.name for change in plan.changes if change.is_note}
            if busy := {name for name in changed - self.as_staged.keys() - frozen if self._has_unstaged_edits(name)}:
                frozen |= busy
            elif changed & self.partly_staged and any(c.after is None for c in plan.changes) and not options.only:
                # A merge of files must be whole on disk as well.
                options = options._replace(only=tuple(family for family in FAMILIES if family != "paths"))
            elif grown := self._over_limit(plan.after, changed) - oversize:  # as by a merge into them
                oversize |= grown
                view = view.refocused(view.target._replace(files=tuple(sorted({*view.target.files, *grown}))))
            else:
                return plan

    def _at_head(self) -> dict[str, Note]:
        """The notes that the commit changes or deletes, as HEAD has them."""
        git, disk = Repo(self.index.repo), self.disk
        changed = old_blobs(git.staged())
        names = (name for name in (*disk.target.files, *disk.target.deleted) if name.lower().endswith(".md"))
        ids = {name: changed[self.prefix + name] for name in names if self.prefix + name in changed}
        blobs, notes = git.blobs(ids.values()), {}
        for name, blob in ids.items():
            with contextlib.suppress(Unreadable):
                notes[name] = Note(disk.store, name, blobs.get(blob, b""), disk.today)
        return notes

    def _has_unstaged_edits(self, name: str) -> bool:
        data = self.disk.on_disk(name)
        is_as_staged = data is not None and data == self.as_staged.get(name)
        return not (is_as_staged or self.index.holds(self.prefix + name, data))

    def _unstaged_archives(self) -> dict[str, bytes]:
        """Untracked files of archived or kept entries of the staged notes, which `commit -a` would leave behind."""
        untracked = (Repo(self.index.repo).untracked(self.prefix + folder) for folder in (archive.FOLDER, kept.FOLDER))
        names = [name[len(self.prefix) :] for found in untracked for name in found]
        notes = {*self.disk.target.files, *self.disk.target.deleted} - self.partly_staged
        files = {name: self.disk.on_disk(name) or b"" for name in names if name.endswith(".jsonl")}
        return {name: data for name, data in files.items() if notes & (archive.notes_in(data) | kept.notes_in(data))}

    def _over_limit(self, snapshot: Snapshot, names: Iterable[str]) -> frozenset[str]:
        """The notes among these that are too large, and the indexes that no longer load whole."""
        indexes = {problem.name for problem in index_size.check(snapshot) if not problem.silent}
        full = (name for name in indexes if (note := snapshot.note(name)) and self.linter.runs(index_size.name, note))
        return frozenset({*oversize_notes(snapshot, names, self.linter), *full})

    def _dumps_left(self, snapshot: Snapshot) -> Iterator[str]:
        """One line for each staged note that still holds changelog, with its last lines first."""
        linter = Linter(snapshot.store, Options(only=(changelog_dump.name,)))
        for note in filter(None, map(snapshot.note, snapshot.focus)):
            starts = [problem.start for rule, problem in linter.problems(note) if rule is changelog_dump]
            if lines := [str(note.document.line_of(start)) for start in reversed(starts)]:
                places = ", ".join(lines[:_PLACES_SHOWN]) + ", …" * (len(lines) > _PLACES_SHOWN)
                yield (
                    f"{self.prefix}{note.name}:{places}: {changelog_dump.name}: this only records work done; "
                    "keep only the lesson, or run `memlint compact`"
                )


def _new_entries(view: Snapshot, at_head: dict[str, Note]) -> frozenset[str]:
    """The texts of the entries that the commit brings. One that only moves, as with a renamed note, is not new."""
    staged = filter(None, (view.note(name) for name in view.focus if name.lower().endswith(".md")))
    return frozenset[str]().union(*map(_entry_texts, staged)).difference(*map(_entry_texts, at_head.values()))


def _with_receipts(view: Snapshot, at_head: dict[str, Note]) -> dict[str, bytes]:
    """The staged notes that lost a PR number since HEAD, with those numbers put in their receipts line."""
    with_numbers = {name: note for name, note in at_head.items() if "PR#" in note.document.text}
    if not with_numbers:
        return {}
    staged = {name: note for name in view.focus if name.lower().endswith(".md") and (note := view.note(name))}
    earlier: dict[str, str] = {}
    for name, old in with_numbers.items():
        if heir := _successor(old, staged, at_head) if name in view.target.deleted else name:
            earlier[heir] = f"{earlier.get(heir, '')}\n{old.document.text}"
    restored = {}
    for name, text in earlier.items():
        note = staged.get(name)
        if note is None or note.is_read_only or obstacle_to_writing(view.store, name):
            continue
        if edits := keep_receipts(text, note.document):
            with contextlib.suppress(Unreadable):
                restored[name] = edited(note, edits).document.data
    return restored


def _successor(gone: Note, staged: dict[str, Note], at_head: dict[str, Note]) -> str | None:
    """The note that a deleted one was renamed to or merged into.

    It gained half of the entries, or has the same file name and gained any. Entries with a PR number count only where
    they were kept, since a rewrite drops those first.
    """
    entries, scores = _entry_texts(gone), []
    lessons = {text for text in entries if "PR#" not in text}
    for name, note in staged.items():
        gained = entries & (_entry_texts(note) - (_entry_texts(at_head[name]) if name in at_head else set()))
        is_namesake = os.path.basename(name).lower() == os.path.basename(gone.name).lower()
        if gained and (is_namesake or 2 * len(gained) >= len((lessons or entries) | gained)):
            scores.append((is_namesake, len(gained), name))
    return max(scores)[2] if scores else None


def _entry_texts(note: Note) -> set[str]:
    return {entry.text for entry in note.document.entries}


def _describe_fixes(repo: str, fixed: _Fixed) -> list[str]:
    messages = []
    if fixed.files:
        where = ", ".join(fixed.files) if len(fixed.files) <= _FILES_NAMED else counted(len(fixed.files), "file")
        messages.append(f"fixed and staged {where} ({', '.join(sorted(fixed.counts))})")
    if fixed.archived:
        source = ", ".join(fixed.archived) if len(fixed.archived) <= _FILES_NAMED else f"{len(fixed.archived)} files"
        what = f"{counted(fixed.archived.total(), 'piece')} from {source}"
        git_push.record_event(repo, git_push.ARCHIVED, what, keep=_ARCHIVINGS_KEPT)
        messages.append(f"archived {what}; `memlint recall` searches the archive")
    return messages + fixed.notices


@contextlib.contextmanager
def _collecting_errors(faults: list[str]) -> Iterator[None]:
    """Add any error to `faults` and go on. For a bug only its type is given, since its text may quote a secret."""
    try:
        yield
    except (MemlintError, OSError) as error:
        faults.append(str(error))
    except Exception as error:
        faults.append(f"memlint failed ({type(error).__name__}); please report it")
