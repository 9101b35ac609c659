"""Apply the verdicts that pass, to the notes as they are now, as one run. Every way of reviewing ends here."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from memlint.commands.archive import whole_notes
from memlint.commands.review.agenda import Agenda
from memlint.commands.review.checks import UNKNOWN, check
from memlint.commands.review.edits import RULE, fixes_for
from memlint.commands.review.subjects import Subjects, may_go_whole
from memlint.commands.review.target import cuts_for
from memlint.commands.review.verdicts import ARCHIVE, KEEP, REPLACE, UNSETTLED, Verdict, Verdicts
from memlint.commands.review.worksheet import earlier_ratings
from memlint.disk.journal import new_run
from memlint.engine.plan import Plan, plan_from
from memlint.engine.write import write
from memlint.errors import MemlintError
from memlint.fixes.fix import Fix
from memlint.fixes.outline import CONTENT
from memlint.store.kept import Kept, Mark, is_kept, kept_files, kept_mark, read_kept
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown

_IMMOVABLE = "the rest has no worth, or may not go"


class Missed(NamedTuple):
    """A target that was not met."""

    path: str
    size: int
    target: int
    cause: str


class Outcome(NamedTuple):
    plans: list[Plan]
    taken: list[Verdict]  # with the cuts for a target
    skipped: list[str]  # why each of the others was not taken
    notices: list[str]
    changed: list[str]  # the notes that someone else wrote while the judge was at work
    missed: list[Missed]
    is_unanswered: bool = False  # the judge was asked, and gave no verdict

    @property
    def counts(self) -> Counter[str]:
        """The entries that the verdicts decided, by action."""
        return Counter(verdict.action for verdict in self.taken for _ in verdict.ids)

    @property
    def reasons(self) -> Counter[str]:
        return Counter(verdict.reason for verdict in self.taken if verdict.reason)


def apply(agenda: Agenda, verdicts: Verdicts, on_hold: Mapping[Note, str], is_provisional: bool) -> Outcome:
    """One `undo` takes all the stores back. A note `on_hold`, for the cause given, loses nothing for its target.

    `is_provisional`: a deep clean is to ask again about what these verdicts keep.
    """
    before = list(agenda.subjects.snapshots.values())
    current = [snapshot.reread() for snapshot in before]
    changed = [path for old, new in zip(before, current, strict=True) for path in _changed_notes(old, new)]
    outcome, run_id = Outcome([], [], [], [], changed, []), new_run()
    roots = {key: subject.note.store.root for key, subject in agenda.subjects.by_id.items()}
    outcome.skipped.extend(f"{key[:40]}: skipped: {UNKNOWN}" for key in verdicts if key not in roots)
    for snapshot in current:
        root = snapshot.store.root
        own = {key for key in verdicts if roots.get(key) == root}
        targets = {note: size for note, size in agenda.targets.items() if note.store.root == root}
        if not (own or targets):
            continue
        cutting = {note.name: size for note, size in targets.items() if note not in on_hold}
        rated = {note.name for note in targets}
        request = _Request(current, verdicts, own, earlier_ratings(agenda), cutting, rated, is_provisional)
        make_plan = partial(_plan, request)
        if agenda.options.preview:
            planned = make_plan(snapshot, frozenset())
        else:
            planned, notices = write(snapshot, "memlint review", make_plan, run_id)
            outcome.notices.extend(notices)
        outcome.plans.append(planned.plan)
        outcome.taken.extend(planned.taken)
        outcome.skipped.extend(planned.skipped)
        outcome.notices.extend(planned.plan.notices)
        for note, target in targets.items():
            size = len(planned.plan.after.data(note.name) or b"")
            if size > target:
                outcome.missed.append(Missed(note.shown_path, size, target, on_hold.get(note, _IMMOVABLE)))
    return outcome


def _changed_notes(before: Snapshot, after: Snapshot) -> list[str]:
    names = sorted({*before.names, *before.focus, *after.names})
    return [shown(before.store.path(name)) for name in names if before.data(name) != after.data(name)]


class _Request(NamedTuple):
    """What is to be done in one store."""

    stores: Sequence[Snapshot]  # An id depends on the entries of all the stores.
    verdicts: Verdicts  # of all the stores, since a repeat may name an entry of another
    own: Collection[str]
    ratings: Verdicts
    targets: Mapping[str, int]  # by the note's name
    rated: Collection[str]  # the names of the notes with a target, on hold or not
    is_provisional: bool


class _Planned(NamedTuple):
    plan: Plan
    taken: list[Verdict]
    skipped: list[str]


def _plan(request: _Request, snapshot: Snapshot, busy: frozenset[str]) -> _Planned:
    """Plan for one store that was read again."""
    root = snapshot.store.root
    subjects = Subjects([snapshot if other.store.root == root else other for other in request.stores])
    accepted, refused = check(subjects, request.verdicts)
    kept, fixes, taken = read_kept(snapshot.store), list[tuple[Note, Fix]](), list[Verdict]()
    leaving: dict[Note, list[Verdict]] = {}
    for note in (note for note in subjects.by_note if note.store.root == root):
        own = {key: accepted[key] for key in subjects.by_note[note] if key in accepted}
        if note.name in busy:
            refused |= dict.fromkeys(own, "another program is writing the file")
            continue
        if note.name in request.targets:
            merged = {other for verdict in own.values() for other in verdict.also}
            ratings = {key: verdict for key, verdict in request.ratings.items() if key not in merged}
            own |= cuts_for(subjects, note, ratings | accepted, request.targets[note.name])
        if _goes_whole(subjects, note, own):
            leaving[note] = list(own.values())
        elif own:
            staying = [key for key, one in subjects.by_note[note].items() if is_kept(note, one.block, kept)]
            wanted = list(fixes_for(subjects, note, own.values(), staying).items())
            possible, impossible = _possible(snapshot, note, [], wanted)
            fixes += [(note, fix) for _, fix in possible]
            refused |= impossible
            taken += [verdict for key, verdict in own.items() if key not in impossible and verdict.action != UNSETTLED]
    try:
        plan = plan_from(snapshot, [*fixes, *_archiving_whole(snapshot, leaving)], RULE)
        taken += [verdict for verdicts in leaving.values() for verdict in verdicts]
    except MemlintError as error:
        plan = plan_from(snapshot, fixes, RULE)
        refused |= {verdict.id: _cause(error) for verdicts in leaving.values() for verdict in verdicts}
    files = kept_files(snapshot.store, _newly_kept(subjects, taken, kept, request), str(snapshot.today))
    here = (key for key in refused if key in request.own or key in accepted)
    skipped = [skip_message(subjects, key, refused[key]) for key in here]
    return _Planned(plan._replace(after=plan.after.with_changes(files)), taken, skipped)


def skip_message(subjects: Subjects, key: str, cause: str) -> str:
    if key not in subjects.by_id:
        return f"{key[:40]}: skipped: {cause}"
    return f"{subjects[key].note.shown_path}:{subjects[key].line}: skipped {key}: {cause}"


def _goes_whole(subjects: Subjects, note: Note, verdicts: Verdicts) -> bool:
    """If a verdict says so, or if an index would be left with a line for an empty note."""
    archived = [subjects[key] for key, verdict in verdicts.items() if verdict.action == ARCHIVE]
    if any(subject.is_whole_note for subject in archived):
        return True
    snapshot = subjects.snapshot_of(note)
    is_emptied = 0 < len(archived) == sum(block.kind in CONTENT for block in note.document.blocks)
    if not is_emptied or note.profile.receipts or not may_go_whole(note, snapshot):
        return False
    return len(whole_notes(snapshot, [note])) > 1


def _archiving_whole(snapshot: Snapshot, leaving: Mapping[Note, list[Verdict]]) -> Iterator[tuple[Note, Fix]]:
    for note, fix in whole_notes(snapshot, list(leaving)):
        reason = leaving[note][0].reason if note in leaving else ""
        yield note, fix._replace(pieces=tuple(piece._replace(reason=reason) for piece in fix.pieces))


def _newly_kept(
    subjects: Subjects, verdicts: list[Verdict], kept: Kept, request: _Request
) -> Iterator[tuple[str, str, Mark]]:
    """For the kept list. In a note with a target, a worth of 0 records that the judge was asked and gave none."""
    for verdict in verdicts:
        subject = subjects[verdict.id]
        note, block, is_rated = subject.note, subject.block, subject.note.name in request.rated
        is_provisional = request.is_provisional and not (is_rated or subject.is_whole_note)
        mark = Mark(verdict.worth if verdict.worth or is_rated else None, is_provisional)
        if verdict.action == REPLACE and mark.worth is not None:
            yield note.name, verdict.text, mark
        elif verdict.action == KEEP and mark != kept_mark(note, block, kept):
            yield note.name, block.text, mark


def _possible(
    snapshot: Snapshot, note: Note, taken: list[tuple[str, Fix]], pairs: list[tuple[str, Fix]]
) -> tuple[list[tuple[str, Fix]], dict[str, str]]:
    """`taken` with those of `pairs` that can be made too, and the causes for the others, found by halving."""
    if not pairs:
        return taken, {}
    try:
        plan_from(snapshot, [(note, fix) for _, fix in taken + pairs], RULE)
    except MemlintError as error:
        if len(pairs) == 1:
            return taken, {pairs[0][0]: _cause(error)}
        taken, first = _possible(snapshot, note, taken, pairs[: len(pairs) // 2])
        taken, second = _possible(snapshot, note, taken, pairs[len(pairs) // 2 :])
        return taken, first | second
    return taken + pairs, {}


def _cause(error: MemlintError) -> str:
    return str(error).removesuffix("; nothing was changed")
