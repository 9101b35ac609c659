"""A whole review: the rounds with a model, or one round that a person or an agent has answered."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from memlint.commands.review.agenda import Agenda, open_agenda
from memlint.commands.review.apply import Outcome, apply, skip_message
from memlint.commands.review.calls import TIMEOUT_SECONDS, Judge, Watcher, digest_of
from memlint.commands.review.checks import Checked, Refusals, check, with_id_for_place
from memlint.commands.review.instructions import INSTRUCTIONS
from memlint.commands.review.items import Worksheet
from memlint.commands.review.subjects import Subjects
from memlint.commands.review.target import is_mostly_judged
from memlint.commands.review.verdicts import ARCHIVE, KEEP, REPLACE, UNSETTLED, Verdict, Verdicts, decided_ids
from memlint.commands.review.worksheet import Worksheets, asking_again, earlier_ratings
from memlint.disk.cache import digest
from memlint.engine.options import Options
from memlint.store.note import Note

_TIMES_THE_NOTE = 3  # what all rounds together may send
_RANK_SHARE = 0.8  # of what the first round left; the rest is for mending refused verdicts
_LEAST_RANK_BYTES = 24_000  # For a small note, the instructions alone would use that up.
_FAILED = "a call failed; run the command again"


def bring_down(path: str, command: str) -> Outcome:
    """Have `command` review one note, and if it is over its limit, shorten it to three quarters of that.

    Nothing is printed, and nothing is locked until the one write at the end. What is saved meanwhile stays.
    """
    return review_with_model(open_agenda([path], Options(), within_limits=True), command)


def review_with_model(
    agenda: Agenda, command: str, seconds: float = TIMEOUT_SECONDS, watcher: Watcher | None = None
) -> Outcome:
    """Ask all the rounds, and apply their result. After a preview of the same notes, that result is applied unasked."""
    resolve = partial(with_id_for_place, agenda.subjects)
    judge = Judge(command, seconds, agenda.options.cache, watcher or Watcher(), resolve)
    key = _preview_key(agenda)
    previewed = None if agenda.options.preview else judge.recall().get(key)
    result = _Result.from_data(previewed) if previewed else _ask_all_rounds(agenda, judge)
    if previewed or (agenda.options.preview and result.verdicts):
        judge.remember({key: None if previewed else result.as_data()})
    on_hold = {note: _FAILED for note in agenda.targets if note.shown_path in result.failed}
    outcome = apply(agenda, result.verdicts, on_hold, is_provisional=not agenda.deep)
    outcome.skipped.extend(skip_message(agenda.subjects, *refusal) for refusal in result.refused.items())
    outcome.notices.extend(result.complaints)
    return outcome._replace(is_unanswered=bool(result.failed) and not (result.verdicts or result.refused))


def apply_answer(agenda: Agenda, verdicts: Verdicts, by_person: bool = False) -> Outcome:
    """Apply one round. Entries go for a target only once the judge has seen the survivors together."""
    accepted, refused = check(agenda.subjects, verdicts)
    known = earlier_ratings(agenda) | verdicts
    on_hold: dict[Note, str] = {}
    for note, target in agenda.targets.items():
        own = agenda.subjects.by_note[note].keys()
        is_rated_in_parts = agenda.unrated(note) and not own.isdisjoint(agenda.ratings)
        if is_rated_in_parts or own.isdisjoint(verdicts) or not is_mostly_judged(agenda.subjects, note, known, target):
            on_hold[note] = "it needs another round"
    # An answer to a deep clean may come without `--all`, but then it goes beyond the plain questions.
    is_plain = not agenda.deep and {key for asked in agenda.questions.values() for key in asked}.issuperset(accepted)
    taken = accepted | _unsettled(agenda.subjects, verdicts, refused)
    outcome = apply(agenda, taken, on_hold, is_provisional=is_plain and not by_person)
    outcome.skipped.extend(skip_message(agenda.subjects, *refusal) for refusal in refused.items())
    return outcome


class _Result(NamedTuple):
    """What the rounds came to."""

    verdicts: Verdicts
    refused: Refusals
    failed: list[str]  # the paths of the notes in calls that failed
    complaints: list[str]

    def as_data(self) -> list[Any]:
        return [list(self.verdicts.values()), *self[1:]]

    @classmethod
    def from_data(cls, data: list[Any]) -> "_Result":
        verdicts = (Verdict(*row) for row in data[0])
        return cls({verdict.id: verdict._replace(also=tuple(verdict.also)) for verdict in verdicts}, *data[1:])


def _preview_key(agenda: Agenda) -> str:
    notes = [(note.store.path(note.name), digest(note.document.data)) for note in agenda.subjects.by_note]
    return digest_of(INSTRUCTIONS, notes, agenda.deep, list(agenda.questions.values()), list(agenda.targets.values()))


def _ask_all_rounds(agenda: Agenda, judge: Judge) -> _Result:
    subjects, sheets = agenda.subjects, Worksheets(agenda)
    (verdicts, refused), failed = _ask_round(subjects, judge, list(sheets.first_calls()), {}, "judge")
    rankings = []
    for note in agenda.targets:
        if note.shown_path not in failed:
            room = int((_TIMES_THE_NOTE * len(note.document.data) - judge.sent[note.shown_path]) * _RANK_SHARE)
            rankings.append(sheets.ranking(note, earlier_ratings(agenda) | verdicts, max(room, _LEAST_RANK_BYTES)))
    if rankings := [sheet for sheet in rankings if sheet["files"]]:
        (verdicts, refused_later), failed_later = _ask_round(subjects, judge, rankings, verdicts, "rank")
        settled = decided_ids({key: verdict for key, verdict in verdicts.items() if verdict.action != UNSETTLED})
        refused = {key: cause for key, cause in refused.items() if key not in settled} | refused_later
        failed += failed_later
    return _Result(verdicts, refused, failed, judge.complaints)


def _ask_round(
    subjects: Subjects, judge: Judge, sheets: list[Worksheet], earlier: Verdicts, purpose: str
) -> tuple[Checked, list[str]]:
    """The verdicts so far, and the notes in calls that failed. What is refused is asked once more, with the reason."""
    given, failed = judge.ask(sheets, purpose)
    accepted, refused = check(subjects, _combined(earlier, given))
    along = decided_ids({key: given[key] for key in refused if key in given})
    again = [asking_again(sheet, refused, along) for sheet in sheets]
    if mended := judge.ask([sheet for sheet in again if sheet["files"]], "mend refused verdicts").verdicts:
        replaced = decided_ids(mended)
        given = {key: verdict for key, verdict in given.items() if key not in replaced} | mended
        accepted, refused = check(subjects, _combined(earlier, given))
    if refused:
        passed = {key: verdict for key, verdict in given.items() if key not in refused}
        accepted, more = check(subjects, _combined(earlier, passed | _unsettled(subjects, given, refused)))
        refused |= more
    return Checked(accepted, refused), [file["path"] for sheet in failed for file in sheet["files"]]


def _unsettled(subjects: Subjects, verdicts: Verdicts, refused: Mapping[str, str]) -> Verdicts:
    """A refused rewrite still rates its entry. A refused merge does not, or the target could take it in pieces."""
    rewrites = (verdicts[key] for key in refused if key in verdicts and key in subjects.by_id)
    single = (one for one in rewrites if one.action == REPLACE and subjects[one.id].is_open)
    return {one.id: Verdict(one.id, UNSETTLED, worth=0 if one.also else one.worth) for one in single}


def _combined(earlier: Verdicts, later: Verdicts) -> Verdicts:
    """Verdicts on the entries as the notes have them, from a later round that saw the earlier one's rewrites."""
    combined = dict(earlier)
    for key, verdict in later.items():
        before = earlier.get(key, Verdict(key, UNSETTLED))
        worth = verdict.worth or before.worth
        if verdict.action == ARCHIVE:
            combined |= {one: verdict._replace(id=one) for one in before.ids}
        elif verdict.action == REPLACE:
            parts = [earlier.get(one, Verdict(one, KEEP)) for one in verdict.ids]
            also = tuple(dict.fromkeys(one for part in parts for one in part.ids if one != key))
            combined[key] = verdict._replace(also=also, worth=worth or max(part.worth for part in parts))
            for one in verdict.also:
                if one not in later:
                    combined.pop(one, None)
        elif before.action == REPLACE or (verdict.action == UNSETTLED and key in earlier):
            combined[key] = before._replace(worth=worth)
        else:
            combined[key] = verdict._replace(worth=worth)
    return combined
