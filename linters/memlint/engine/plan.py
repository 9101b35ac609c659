"""Work out a store's changes in memory. Nothing is written here: `write.write` takes the `Plan` to disk.

`plan_fixes` plans what the rules propose, and `plan_from` plans the fixes that a command has chosen itself.
"""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memlint.disk.journal import Ledger
from memlint.disk.secrets import learn_secrets
from memlint.engine.check import RuleProbe, check_notes
from memlint.engine.fix_note import (
    Fixed,
    Refused,
    Removed,
    apply_batch,
    edited,
    fix_note,
    fix_once,
    stamped_today,
    without_overlaps,
)
from memlint.engine.linter import Linter, Proposal, allowed_fix
from memlint.engine.options import Options, Policy
from memlint.errors import MemlintError, Unreadable, as_own_fault
from memlint.fixes.fix import Fix
from memlint.rules.catalog import RULES
from memlint.rules.rule import Tier
from memlint.store.archive import FOLDER, Record, archive_files, new_record
from memlint.store.note import OWN_FOLDER, Note, Store
from memlint.store.snapshot import Snapshot
from memlint.store.visibility import IGNORED, visibilities
from memlint.system.paths import is_read_only, is_within, shown


class FileChange(NamedTuple):
    name: str
    before: bytes | None  # None: the file is new
    after: bytes | None  # None: it is deleted

    @property
    def is_note(self) -> bool:
        return not self.name.startswith(f"{OWN_FOLDER}/")


class Plan(NamedTuple):
    before: Snapshot
    after: Snapshot
    records: list[Record]  # what goes to the archive; `after` holds the file that they are in
    counts: Counter[str]  # findings fixed, by rule
    notices: list[str]

    @classmethod
    def replacing(cls, snapshot: Snapshot, files: Mapping[str, bytes | None]) -> "Plan":
        """A plan that sets the bytes of whole files, with no checks and no archive. None deletes a file."""
        return cls(snapshot, snapshot.with_changes(files), [], Counter(), [])

    @property
    def changes(self) -> list[FileChange]:
        pairs = (FileChange(name, self.before.data(name), data) for name, data in sorted(self.after.changes.items()))
        return [change for change in pairs if change.before != change.after]


def plan_fixes(snapshot: Snapshot, options: Options, policy: Policy) -> Plan:
    """Apply the selected rules' fixes until none is left."""
    snapshot.may_cache = options.cache
    planner = _Planner(snapshot, options, policy)
    planner.fix_all()
    return planner.finish()


def plan_from(snapshot: Snapshot, fixes: Iterable[tuple[Note, Fix]], reason: str) -> Plan:
    """Apply the given fixes, under the same guards as a rule's. Raises `MemlintError` unless all can be made.

    Each fix is made against its note as `snapshot` has it; for a new file, pass an empty `Note`. What the fixes
    remove is archived, with `reason` in the place of a rule's name.
    """
    learn_secrets(snapshot)
    planner = _Planner(snapshot, Options(), Policy(Tier.FIX))
    planner.apply_all([(note, Proposal(reason, fix)) for note, fix in fixes])
    return planner.finish()


class _Planner:
    """Holds a plan while it grows: `snapshot` has the changes so far."""

    def __init__(self, snapshot: Snapshot, options: Options, policy: Policy) -> None:
        self.start = self.snapshot = snapshot
        self.options = options
        self.policy = policy
        self.linter = Linter(snapshot.store, options)
        self.records: list[Record] = []
        self.counts = Counter[str]()
        self.notices: list[str] = []
        self.compacted: set[str] = set()
        self.visibility: dict[str, str] = {}

    def fix_all(self) -> None:
        """Fix the notes one by one, then make the store rules' fixes; repeat for the notes that those changed."""
        findings = check_notes(self.snapshot, self.linter, self.options)
        wanted = ("fix",) if self.policy.tier is Tier.FIX else ("fix", "compact")
        to_fix = {finding.path for finding in findings if finding.fix in wanted}
        # A note without frontmatter may get real fields from its twin, so it waits for the merges.
        repos = f"{self.snapshot.store.profile.repos_folder}/"
        waiting = {f.path for f in findings if RULES[f.rule].fixed_after_merges and f.path.startswith(repos)} & to_fix
        states = set()
        while True:
            self._fix_notes(sorted(to_fix - waiting))
            to_fix = self._fix_across_files()
            if not to_fix and waiting:
                to_fix, waiting = waiting, set()
                continue
            if not to_fix:
                return
            if (state := hash(frozenset(self.snapshot.changes.items()))) in states:
                raise MemlintError(f"{shown(self.snapshot.store.root)}: the fixes undo each other; nothing was changed")
            states.add(state)

    def apply_all(self, proposals: list[tuple[Note, Proposal]]) -> None:
        """Apply every proposal in one pass, or raise `MemlintError`."""
        changes: dict[str, bytes | None] = {}
        local: dict[str, tuple[Note, list[Proposal]]] = {}
        for note, proposal in proposals:
            if not allowed_fix(proposal.fix, note):
                raise self._refusal(note, "the text is protected, or holds a secret")
            if not _spans_files(proposal.fix):
                local.setdefault(note.name, (note, []))[1].append(proposal)
            elif not self._apply_spanning(note.name, proposal, changes):
                raise self._refusal(note, "the change to several files cannot be made whole")
        for note, batch in local.values():
            if not self._may_change(note.name):
                raise self._refusal(note, obstacle_to_writing(note.store, note.name) or "it is excluded")
            if note.name in changes or without_overlaps(batch) != batch:
                raise self._refusal(note, "two changes overlap")
            try:
                self._accept(note, apply_batch(note, _rebound(note, batch), compacting=True), changes)
            except Refused as refusal:
                raise self._refusal(note, f"that would {refusal.harm}") from None
            except ValueError:  # A removal also takes blank lines and emptied headings, where an edit may lie.
                raise self._refusal(note, "two changes overlap") from None
        self.compacted.update(name for name, data in changes.items() if data is not None)
        self.snapshot = self.snapshot.with_changes(changes)

    def _refusal(self, note: Note, cause: str) -> MemlintError:
        return MemlintError(f"cannot change {note.shown_path}: {cause}; nothing was changed")

    def finish(self) -> Plan:
        notes = (self.snapshot.note(name) for name in sorted(self.compacted))
        changes: dict[str, bytes | None] = {note.name: stamped_today(note).document.data for note in notes if note}
        archives = archive_files(self.snapshot.store, self.records)
        changes |= archives
        self._check_archive_is_shared(archives)
        notices = list(dict.fromkeys(self.notices))
        return Plan(self.start, self.snapshot.with_changes(changes), self.records, self.counts, notices)

    def _check_archive_is_shared(self, archives: Iterable[str]) -> None:
        """Say so if text leaves a committed note for an archive that no clone will have."""
        shared = [name for name in archives if name.startswith(f"{FOLDER}/")]
        if IGNORED in visibilities(self.snapshot.store, shared).values():
            self._notify(FOLDER, "git ignores this archive, so `git add` leaves its text out; change the ignore rule")

    def _fix_notes(self, names: list[str]) -> None:
        changes: dict[str, bytes | None] = {}
        judged = set(self.snapshot.focus)
        for number, name in enumerate(names, 1):
            if name in judged and (note := self.snapshot.note(name)):
                try:
                    self._accept(note, fix_note(note, self.linter, self.policy), changes)
                except MemlintError:
                    raise
                except Exception as error:
                    self._notify(name, f"left as it is: {as_own_fault(error).cause}")
            if self.options.progress:
                self.options.progress(number, len(names))
        self.snapshot = self.snapshot.with_changes(changes)

    def _fix_across_files(self) -> set[str]:
        """One pass of the store rules; returns the changed names. Each file takes one spanning fix at most."""
        snapshot, changes = self.snapshot, dict[str, bytes | None]()
        local: dict[str, list[Proposal]] = {}
        for name, proposal in self.linter.store_fixes(snapshot, RuleProbe(snapshot), self.policy, changes.keys()):
            if _spans_files(proposal.fix):
                self._apply_spanning(name, proposal, changes)
            else:
                local.setdefault(name, []).append(proposal)
        for name, proposals in local.items():
            if name not in changes and (note := snapshot.note(name)):
                self._accept(note, fix_once(Fixed.unchanged(note), _rebound(note, proposals)), changes)
        changes = {name: data for name, data in changes.items() if data != snapshot.data(name)}
        self.snapshot = snapshot.with_changes(changes)
        return set(changes)

    def _apply_spanning(self, name: str, proposal: Proposal, changes: dict[str, bytes | None]) -> bool:
        """Add to `changes` a fix that edits other files or deletes its own, whole or not at all."""
        from memlint.fixes.verify import code_survives_move, frontmatter_survives

        snapshot, rule, fix = self.snapshot, proposal.rule, proposal.fix
        edits = {other.name: other.edits for other in fix.others} | ({name: fix.edits} if fix.edits else {})
        touched = [*edits, *([name] if fix.delete_file else [])]
        if any(other in changes for other in touched) or not all(map(self._may_change, touched)):
            return False
        if not all(self._are_equally_public(other.name, other.trades_with) for other in fix.others):
            return False
        results: dict[str, bytes | None] = {name: None} if fix.delete_file else {}
        # A note that is archived whole takes its code along; a merged one must leave it in its twin.
        is_merged = fix.delete_file and not any(piece.kind == "note" for piece in fix.pieces)
        deleted = snapshot.note(name) if is_merged else None
        old, new = {name: deleted.document} if deleted else {}, {}
        for other, its_edits in edits.items():
            exists = snapshot.content(other) is not None
            before = snapshot.note(other) if exists else Note(snapshot.store, other, b"", snapshot.today)
            if exists and before and before.is_read_only:
                return False
            try:
                after = edited(before, its_edits) if before else None
            except Unreadable:
                after = None
            if not (before and after and frontmatter_survives(before.document, after.document)):
                self._notify(other, f"dropped the `{rule}` fix, which could not leave this file sound")
                return False
            results[other] = after.document.data
            old[other], new[other] = before.document, after.document
        if not code_survives_move(old, new, edits, "\n".join(p.text for p in fix.pieces if p.kind != "file")):
            self._notify(name, f"dropped the `{rule}` fix, which would change code")
            return False
        changes.update(results)
        self.counts[rule] += proposal.count
        self._archive(name, [(rule, piece) for piece in fix.pieces])
        if self.policy.compacts(name):
            self.compacted.update(other for other in edits if results[other] != snapshot.data(other))
        return True

    def _are_equally_public(self, one: str, other: str | None) -> bool:
        """Whether text may move between two files. Otherwise git would publish it, or the clones would lose it."""
        if other is None:
            return True
        if not {one, other} <= self.visibility.keys():  # All at once, since each question starts git.
            unknown = {one, other, *self.snapshot.names} - self.visibility.keys()
            self.visibility |= visibilities(self.snapshot.store, unknown)
        if self.visibility[one] == self.visibility[other]:
            return True
        self._notify(other, f"no text was moved: it is {self.visibility[other]}, but {one} is {self.visibility[one]}")
        return False

    def _accept(self, note: Note, fixed: Fixed, changes: dict[str, bytes | None]) -> None:
        for complaint in fixed.complaints:
            self._notify(note.name, complaint)
        if fixed.note.document.data != note.document.data and self._may_change(note.name):
            changes[note.name] = fixed.note.document.data
            self.counts += fixed.counts
            self._archive(note.name, fixed.removed)
            if self.policy.compacts(note.name):
                self.compacted.add(note.name)

    def _may_change(self, name: str) -> bool:
        if name in self.policy.frozen or self.snapshot.is_excluded(name):
            return False
        if obstacle := obstacle_to_writing(self.snapshot.store, name):
            self._notify(name, f"not fixed: {obstacle}")
        return obstacle is None

    def _archive(self, name: str, removed: list[Removed]) -> None:
        today = self.snapshot.today.isoformat()
        for rule, piece in removed:
            record = new_record(today, name, piece.section, piece.lead_in, rule, piece.kind, piece.text)
            self.records.append(record._replace(reason=piece.reason))

    def _notify(self, name: str, words: str) -> None:
        self.notices.append(f"{shown(self.snapshot.store.path(name))}: {words}")


def _spans_files(fix: Fix) -> bool:
    return bool(fix.others or fix.delete_file)


def _rebound(note: Note, proposals: list[Proposal]) -> list[Proposal]:
    """The proposals with this note's own blocks: it may have been parsed again since they were made."""
    by_start = {block.start: block for block in note.document.blocks}
    return [
        Proposal(p.rule, p.fix._replace(drop=tuple(by_start[block.start] for block in p.fix.drop)), p.count)
        for p in proposals
    ]


def obstacle_to_writing(store: Store, name: str) -> str | None:
    """Why the file cannot be written, or None."""
    path = os.path.realpath(store.path(name))
    if not is_within(path, store.root):
        return "it is a link to a file outside the store"
    if not Ledger.of_store(store.root).may_write(path):
        return "memlint only writes Markdown and text files"
    return "it is read-only" if is_read_only(path) else None
