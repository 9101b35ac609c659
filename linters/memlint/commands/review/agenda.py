"""Choose what to ask about, and the size that each note must come down to."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from memlint.commands.review.items import DEEP, RATE, REVIEW
from memlint.commands.review.subjects import Subjects
from memlint.document.blocks import Block, Entry
from memlint.engine.check import check_store
from memlint.engine.linter import Finding, Linter
from memlint.engine.options import Options
from memlint.engine.stores import no_store_error, open_stores
from memlint.hooks.limits import target_for_limit
from memlint.rules.catalog import RULES
from memlint.rules.content.changelog import entry_scores
from memlint.store.kept import kept_mark
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot

_WHOLE_NOTE = "finished-note"
_FAMILIES = ("content", "stale")
# In cross-validation, the entries from this score up hold 95% of the changelog's bytes, and 38% of all bytes.
_LEAST_SCORE = 0.05

Questions = dict[str, str]  # why each entry is asked about, by its id


class Agenda:
    """One review of some stores. With `within_limits`, a note over its limit gets a target even if none is given."""

    def __init__(
        self,
        snapshots: Sequence[Snapshot],
        options: Options,
        deep: bool = False,
        target: int | None = None,
        within_limits: bool = False,
    ) -> None:
        self.subjects = Subjects(snapshots)
        self.options = options
        self.deep = deep
        self._linters = {snapshot.store.root: Linter(snapshot.store, options) for snapshot in snapshots}
        self.targets: dict[Note, int] = {}  # of the notes that are above theirs
        for note in self.subjects.by_note:
            size = target or (self.target_for_limit(note) if within_limits else None)
            if size is not None and len(note.document.data) > size:
                self.targets[note] = size

    def target_for_limit(self, note: Note) -> int | None:
        """In bytes; None unless the note is over its own or its host's limit."""
        return target_for_limit(self.subjects.snapshot_of(note), note, self._linter(note))

    def round_of(self, note: Note) -> str:
        """The kind of its first round."""
        if note in self.targets:
            return RATE
        return DEEP if self.deep else REVIEW

    @cached_property
    def ratings(self) -> dict[str, int]:
        """What earlier reviews made of the entries of the notes with a target."""
        ratings = {}
        for note in self.targets:
            for key, subject in self.subjects.by_note[note].items():
                mark = kept_mark(note, subject.block, self._linter(note).kept)
                if subject.is_open and mark and mark.worth is not None:
                    ratings[key] = mark.worth
        return ratings

    def unrated(self, note: Note) -> list[str]:
        subjects = self.subjects.by_note[note].items()
        return [key for key, one in subjects if one.is_open and not one.is_whole_note and key not in self.ratings]

    @cached_property
    def questions(self) -> dict[Note, Questions]:
        """Those of the first round."""
        found = ((note, self._questions_on(note)) for note in self.subjects.by_note)
        return {note: questions for note, questions in found if questions}

    def evidence(self, note: Note) -> dict[Block, str]:
        """What git shows against the note's entries: the names that the code has lost."""
        found: dict[Block, list[str]] = {}
        for finding in self._findings.get(note.shown_path, []):
            for block in _flagged(note, [finding]) if finding.rule == "stale-name" else ():
                found.setdefault(block, []).append(finding.message)
        return {block: "; ".join(dict.fromkeys(messages)) for block, messages in found.items()}

    def _linter(self, note: Note) -> Linter:
        return self._linters[note.store.root]

    def _questions_on(self, note: Note) -> Questions:
        if note in self.targets:
            return dict.fromkeys(self.unrated(note), "all")
        linter, questions = self._linter(note), {}
        flagged = _flagged(note, self._findings.get(note.shown_path, []))
        for key, subject in self.subjects.by_note[note].items():
            mark = kept_mark(note, subject.block, linter.kept)
            if not subject.is_open or (mark and not (self.deep and mark.is_provisional)):
                continue
            if subject.is_whole_note:
                if linter.runs(_WHOLE_NOTE, note):
                    return {key: _WHOLE_NOTE}
            elif why := flagged.get(subject.block) or _doubt(note, subject.block, linter):
                questions[key] = why
            elif self.deep:
                questions[key] = "all"
        return questions

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        findings: dict[str, list[Finding]] = {}
        for snapshot in self.subjects.snapshots.values():
            for finding in check_store(snapshot, self.options):
                if RULES[finding.rule].family in _FAMILIES and finding.rule != _WHOLE_NOTE:
                    findings.setdefault(finding.path, []).append(finding)
        return findings


def open_agenda(
    paths: Sequence[str], options: Options, deep: bool = False, target: int | None = None, within_limits: bool = False
) -> Agenda:
    snapshots = open_stores(paths, options).snapshots
    if not snapshots:
        raise no_store_error(paths, options)
    for snapshot in snapshots:  # Read now, so that a change by the judge shows later.
        for name in snapshot.names:
            snapshot.content(name)
    return Agenda(snapshots, options, deep, target, within_limits)


def _flagged(note: Note, findings: list[Finding]) -> dict[Block, str]:
    blocks, line_of, flagged = note.document.blocks, note.document.line_of, dict[Block, str]()
    for finding in findings:
        first = bisect_left(blocks, finding.line, key=lambda block: line_of(block.end - 1))
        for block in blocks[first : bisect_right(blocks, finding.end_line, key=lambda block: line_of(block.start))]:
            flagged.setdefault(block, finding.rule)
    return flagged


def _doubt(note: Note, block: Block, linter: Linter) -> str | None:
    """Why an entry with no finding is asked about, or None."""
    span = block.start, block.start
    is_judged = any(linter.runs(rule, note, span) for rule in ("changelog-dump", "likely-changelog"))
    if not (is_judged and isinstance(block, Entry)):
        return None
    if note.in_log(block):
        return "log"
    return "maybe-changelog" if entry_scores(note)[block].final >= _LEAST_SCORE else None
