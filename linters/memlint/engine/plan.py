"""Fix a whole store in memory. The result is a plan; nothing is written here."""

import os
from collections import Counter
from typing import NamedTuple

from memlint.disk.journal import Ledger
from memlint.engine.check import EngineTrial, check_notes, selection_for
from memlint.engine.fix_note import Fixed, Proposal, Removed, edited, fix_note, fix_once, stamped_today, wanted_fix
from memlint.engine.linter import store_problems
from memlint.engine.options import Options, Policy
from memlint.errors import MemlintError, Unreadable, as_own_fault
from memlint.fixes.fix import Fix
from memlint.rules.rule import Tier
from memlint.store.archive import Record, archive_files, new_record
from memlint.store.note import OWN_FOLDER, Note, Store
from memlint.store.snapshot import Snapshot
from memlint.system.paths import is_within, shown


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

    @property
    def changes(self) -> list[FileChange]:
        pairs = (FileChange(name, self.before.data(name), data) for name, data in sorted(self.after.changes.items()))
        return [change for change in pairs if change.before != change.after]


def plan_fixes(snapshot: Snapshot, options: Options, policy: Policy) -> Plan:
    planner = _Planner(snapshot, options, policy)
    planner.settle()
    return planner.finish()


class _Planner:
    def __init__(self, snapshot: Snapshot, options: Options, policy: Policy) -> None:
        self.start = self.snapshot = snapshot
        self.options = options
        self.policy = policy
        self.selection = selection_for(snapshot, options)
        self.records: list[Record] = []
        self.counts = Counter[str]()
        self.notices: list[str] = []
        self.compacted: set[str] = set()

    def settle(self) -> None:
        """Notes are fixed one by one; then the fixes that need the whole store may unsettle some again."""
        findings = check_notes(self.snapshot, self.selection, self.options)
        wanted = ("fix",) if self.policy.tier is Tier.FIX else ("fix", "compact")
        unsettled = {finding.path for finding in findings if finding.fix in wanted}
        # A bare note may get real fields from its twin, so none are made up for it before the merges.
        repos = f"{self.snapshot.store.profile.repos_folder}/"
        bare = {f.path for f in findings if f.rule == "frontmatter-missing" and f.path.startswith(repos)} & unsettled
        states = set()
        while True:
            self._fix_notes(sorted(unsettled - bare))
            unsettled = self._fix_across_files()
            if not unsettled and bare:
                unsettled, bare = bare, set()
                continue
            unsettled = unsettled or self._summarize()
            if not unsettled:
                return
            if (state := hash(frozenset(self.snapshot.changes.items()))) in states:
                raise MemlintError(f"{shown(self.snapshot.store.root)}: the fixes undo each other; nothing was changed")
            states.add(state)

    def finish(self) -> Plan:
        notes = (self.snapshot.note(name) for name in sorted(self.compacted))
        changes: dict[str, bytes | None] = {note.name: stamped_today(note).document.data for note in notes if note}
        changes |= archive_files(self.records)
        notices = list(dict.fromkeys(self.notices))
        return Plan(self.start, self.snapshot.with_changes(changes), self.records, self.counts, notices)

    def _fix_notes(self, names: list[str]) -> None:
        changes: dict[str, bytes | None] = {}
        judged = set(self.snapshot.focus)
        for number, name in enumerate(names, 1):
            if name in judged and (note := self.snapshot.note(name)):
                try:
                    self._accept(note, fix_note(note, self.selection, self.policy), changes)
                except MemlintError:
                    raise
                except Exception as error:
                    self._tell(name, f"left as it is: {as_own_fault(error).cause}")
            if self.options.progress:
                self.options.progress(number, len(names))
        self.snapshot = self.snapshot.with_changes(changes)

    def _fix_across_files(self) -> set[str]:
        """One pass. A fix that spans files has them to itself; others on those files wait for the next pass."""
        snapshot, changes = self.snapshot, dict[str, bytes | None]()
        tier = Tier.FIX if self.policy.unattended else self.policy.tier
        shared: dict[int, object] = {}
        local: dict[str, list[Proposal]] = {}
        for rule, problem in store_problems(
            snapshot, self.selection, EngineTrial(snapshot, self.selection, False), tier
        ):
            if id(problem.fix) in shared:  # One fix may clear several findings.
                self.counts[rule.name] += not problem.silent
                continue
            if not changes.keys().isdisjoint((problem.name, *problem.involves)):
                continue
            fix = wanted_fix(rule, problem, snapshot.note(problem.name), self.policy)
            if fix and (fix.others or fix.delete_file):
                if self._apply_spanning(rule.name, problem.name, fix, changes):
                    shared[id(problem.fix)] = problem.fix
                    self.counts[rule.name] += not problem.silent
            elif fix:
                local.setdefault(problem.name, []).append((rule.name, fix))
        for name, proposals in local.items():
            if name not in changes and (note := snapshot.note(name)):
                self._accept(note, fix_once(Fixed(note, [], Counter(), []), self._rebound(note, proposals)), changes)
        changes = {name: data for name, data in changes.items() if data != snapshot.data(name)}
        self.snapshot = snapshot.with_changes(changes)
        return set(changes)

    @staticmethod
    def _rebound(note: Note, proposals: list[Proposal]) -> list[Proposal]:
        """A large store's note may have been parsed anew since the rule saw it."""
        by_start = {block.start: block for block in note.document.blocks}
        fixes = {id(fix): fix._replace(drop=tuple(by_start[b.start] for b in fix.drop)) for _, fix in proposals}
        return [(rule, fixes[id(fix)]) for rule, fix in proposals]

    def _apply_spanning(self, rule: str, name: str, fix: Fix, changes: dict[str, bytes | None]) -> bool:
        from memlint.fixes.verify import code_survives_move, frontmatter_survives

        snapshot = self.snapshot
        edits = {other.name: other.edits for other in fix.others} | ({name: fix.edits} if fix.edits else {})
        touched = [*edits, *([name] if fix.delete_file else [])]
        if any(other in changes for other in touched) or not all(map(self._may_change, touched)):
            return False
        results: dict[str, bytes | None] = {name: None} if fix.delete_file else {}
        deleted = snapshot.note(name) if fix.delete_file else None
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
                self._tell(other, f"dropped the `{rule}` fix, which could not leave this file sound")
                return False
            results[other] = after.document.data
            old[other], new[other] = before.document, after.document
        if not code_survives_move(old, new, edits, "\n".join(p.text for p in fix.pieces if p.kind != "file")):
            self._tell(name, f"dropped the `{rule}` fix, which would change code")
            return False
        changes.update(results)
        self._archive(name, [(rule, piece) for piece in fix.pieces])
        if self.policy.tier > Tier.FIX and not self.policy.unattended:
            self.compacted.update(other for other in edits if results[other] != snapshot.data(other))
        return True

    def _summarize(self) -> set[str]:
        summarizer, changes = self.policy.summarizer, dict[str, bytes | None]()
        for name in self.snapshot.focus if summarizer else ():
            if summarizer and len(self.snapshot.data(name) or b"") > self.snapshot.store.settings.max_file_size:
                from memlint.engine.summarize import summarize

                if name not in self.policy.frozen and (note := self.snapshot.note(name)):
                    self._accept(note, summarize(note, self.selection, summarizer), changes)
        self.policy = self.policy._replace(summarizer=None)
        self.snapshot = self.snapshot.with_changes(changes)
        return set(changes)

    def _accept(self, note: Note, fixed: Fixed, changes: dict[str, bytes | None]) -> None:
        for complaint in fixed.complaints:
            self._tell(note.name, complaint)
        if fixed.note.document.data != note.document.data and self._may_change(note.name):
            changes[note.name] = fixed.note.document.data
            self.counts += fixed.counts
            self._archive(note.name, fixed.removed)
            oversized = len(note.document.data) > note.settings.max_file_size
            if self.policy.tier > Tier.FIX and (oversized or not self.policy.unattended):
                self.compacted.add(note.name)

    def _may_change(self, name: str) -> bool:
        if name in self.policy.frozen or self.snapshot.is_excluded(name):
            return False
        if obstacle := obstacle_to_writing(self.snapshot.store, name):
            self._tell(name, f"not fixed: {obstacle}")
        return obstacle is None

    def _archive(self, name: str, removed: list[Removed]) -> None:
        today = self.snapshot.today.isoformat()
        self.records += [new_record(today, name, p.section, p.lead_in, rule, p.kind, p.text) for rule, p in removed]

    def _tell(self, name: str, words: str) -> None:
        self.notices.append(f"{shown(self.snapshot.store.path(name))}: {words}")


def obstacle_to_writing(store: Store, name: str) -> str | None:
    path = os.path.realpath(store.path(name))
    if not is_within(path, store.root):
        return "it is a link to a file outside the store"
    if not Ledger.of_store(store.root).may_write(path):
        return "memlint only writes Markdown and text files"
    if not os.path.exists(path):
        return None
    is_open = os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)
    # The mode counts too, since root may write anything.
    return None if is_open and os.stat(path).st_mode & 0o222 else "it is read-only"
