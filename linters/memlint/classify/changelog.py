"""Tells an entry that only records work from one that holds knowledge. Start reading here.

The model gives each entry a score, a few guards overrule it, and thresholds turn the score into a verdict.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from memlint.classify.evidence import holds_a_choice, is_for_looking_up, is_open, is_workaround, reports_work
from memlint.classify.features import clauses
from memlint.classify.lists import Unit, leans_on, units
from memlint.classify.model import LEAST_DUMP_SCORE, Model, shipped
from memlint.classify.receipts import is_adr_pointer, is_receipt
from memlint.document.blocks import Context, Entry
from memlint.text.words import Words, all_classes, classes_in, prose_words

_OPENS_WITH_PULL_REQUEST = r"PR ?#\d++ ?(?=[^\W\d])"
_LONGEST_ENTRY = 20_000  # Anything longer is a document, and it is not safe to call it a mere record.
_PHRASE_ENDS = frozenset(".;•?,:—")
_WORK = frozenset(["done", "tenseless work"])
_REPORT = _WORK | {"finished", "aspect", "check", "wrap-up"}
_REASON = frozenset(["explaining", "purpose"])
_STATEMENT = frozenset(["is", "present", "stating", "pronoun"])
_LESSON_SCORE = 0.1
_STATEMENT_SCORE = 0.7
_LEAST_FLAGGED_SCORE = 0.15
_LEAST_RECORD_SCORE = 0.5
_LEAST_SURE_SHARE = 1 / 3  # of a list's items


class EntryKind(IntEnum):
    KEEP = 0
    LIKELY = 1
    DUMP = 2


class Score(NamedTuple):
    """The probability that an entry only records work."""

    own: float  # from its text and headings
    final: float  # with its neighbours
    alone: bool  # judged without headings or neighbours


class Verdict(NamedTuple):
    kind: EntryKind
    score: float
    certain: bool = False  # a stamped dump that is safe to remove with no one watching
    removes: tuple[Entry, ...] = ()  # the entry, or its whole list; empty if it must stay


def judge(text: str, context: Context = ()) -> Verdict:
    """Judge one entry's raw Markdown, with no neighbours."""
    entry, model = Entry.from_text(text, context), shipped()
    score = own_score(entry, model, alone=not context)
    return Verdict(_kind(entry, score, model), score.final)


def score_entries(entries: Iterable[Entry], model: Model) -> dict[Entry, Score]:
    """The score of each entry of a file."""
    scores = {entry: own_score(entry, model) for entry in entries}
    placed = [entry for entry, score in scores.items() if not score.alone]
    finals = model.among_neighbours([scores[entry].own for entry in placed], [entry.context for entry in placed])
    for entry, final in zip(placed, finals, strict=True):
        own = scores[entry].own
        # A dated entry was written on its own, so its neighbours say nothing against it.
        scores[entry] = Score(own, min(own, final) if entry.stamp or not own else final, False)
    return scores


def judge_entries(
    scores: Mapping[Entry, Score], model: Model, pinned: Collection[Entry] = (), apart: Collection[Entry] = ()
) -> dict[Entry, Verdict]:
    """The entries that are, or may be, changelog. One that must stay, as the `pinned` ones must, is at most likely.

    The bullets that are `apart` are judged as if they stood in no list.
    """
    kinds = {entry: _kind(entry, score, model) for entry, score in scores.items()}
    if not any(kinds.values()):
        return {}
    verdicts: dict[Entry, Verdict] = {}
    following = dict(pairwise(scores))

    def is_needed(unit: Unit, kind: EntryKind) -> bool:
        """Whether the next entry leans on the unit, and does not go with it."""
        after = following.get(unit[-1])
        if after is None or (after in verdicts and verdicts[after].kind >= kind and verdicts[after].removes):
            return False
        return leans_on(after, unit)

    reports = {entry for entry, kind in kinds.items() if kind}
    for unit in reversed(units(scores, reports, apart)):  # backwards, since an entry may be needed by the next
        flagged = [entry for entry in unit if kinds[entry]]
        if not flagged:
            continue
        kind = _kind_of_list(unit, kinds, scores)
        if not kind or any(entry.has_code or entry in pinned for entry in unit) or is_needed(unit, kind):
            verdicts |= {entry: Verdict(EntryKind.LIKELY, scores[entry].final) for entry in flagged}
            continue
        least = model.thresholds["alone"]["certain"]
        certain = kind is EntryKind.DUMP and all(entry.stamp and scores[entry].final >= least for entry in unit)
        verdicts |= {entry: Verdict(kind, scores[entry].final, certain, unit) for entry in unit}
    return {entry: verdicts[entry] for entry in scores if entry in verdicts}


def _kind_of_list(unit: Unit, kinds: Mapping[Entry, EntryKind], scores: Mapping[Entry, Score]) -> EntryKind:
    """A list is a dump if a third of its items are, and the others likely are too and can go along."""
    weakest = min(kinds[entry] for entry in unit)
    if weakest is not EntryKind.LIKELY:
        return weakest
    unsure = [entry for entry in unit if kinds[entry] is EntryKind.LIKELY]
    has_enough_dumps = len(unit) - len(unsure) >= _LEAST_SURE_SHARE * len(unit)
    return (
        EntryKind.DUMP
        if has_enough_dumps and all(_goes_along(entry, scores[entry]) for entry in unsure)
        else EntryKind.LIKELY
    )


def _goes_along(entry: Entry, score: Score) -> bool:
    """Whether an item that is no sure dump reads like a record, and holds nothing to look up."""
    return (reports_work(entry) or score.own >= _LEAST_RECORD_SCORE) and not is_for_looking_up(entry)


def read(entry: Entry, alone: bool = False) -> tuple[Words, Context | None]:
    """The words and headings that the model is shown. An entry that names its PR is independent of its place."""
    if entry.stamp and entry.stamp.pull_request:
        return entry.prose, None
    if entry.body.startswith("PR") and not entry.context:
        opening = re.match(_OPENS_WITH_PULL_REQUEST, entry.body)
        if opening:
            return prose_words(entry.body[opening.end() :]), None
    found = prose_words(entry.stamp.text) + entry.prose if entry.stamp else entry.prose
    return found, None if alone else entry.context


def own_score(entry: Entry, model: Model, alone: bool = False) -> Score:
    """The entry's score by its text and headings, once the guards have had their say."""
    if len(entry.text) > _LONGEST_ENTRY:
        return Score(0.0, 0.0, False)
    found, context = read(entry, alone)
    score = model.own_score(found, context) if found else 0.0
    if score > _LESSON_SCORE:
        if is_receipt(entry) or is_adr_pointer(entry) or _has_open_box(entry.text):
            score = 0.0
        else:
            score = min(score, _lesson_ceiling(found))
    return Score(score, score, context is None)


def _kind(entry: Entry, score: Score, model: Model) -> EntryKind:
    if score.own < _LEAST_FLAGGED_SCORE or is_lead_in(entry):
        return EntryKind.KEEP
    thresholds = model.thresholds["alone" if score.alone else "in place"]
    if score.final < thresholds["likely"] or is_open(entry) or is_workaround(entry):
        return EntryKind.KEEP
    is_dump = score.final >= thresholds["dump"] and score.own >= LEAST_DUMP_SCORE
    return EntryKind.DUMP if is_dump and (score.alone or _is_plain_report(entry)) else EntryKind.LIKELY


def _is_plain_report(entry: Entry) -> bool:
    """Whether an entry in its place says that work was finished, and no more. A heading alone is no evidence."""
    if _is_planned(entry) or _is_inventory(entry) or holds_a_choice(entry):
        return False
    return entry.stamp is not None or reports_work(entry)


def _lesson_ceiling(text: Words) -> float:
    """A reason or a rule keeps an entry. A fact stated after the report makes it at most likely."""
    ceiling = 1.0
    for number, phrase in enumerate(clauses(text, _PHRASE_ENDS)):
        classes = classes_in(phrase)
        found = frozenset[str]().union(*classes)
        # In "added the required fields", the word of a rule only names a thing.
        if found & _REASON or ("rule" in found and not classes[0] & _WORK):
            return _LESSON_SCORE
        if number and len(phrase) > 2 and found & _STATEMENT and not found & _REPORT:
            ceiling = _STATEMENT_SCORE
    return ceiling


def _has_open_box(text: str) -> bool:
    return "[ ]" in text and re.search(r"(?:^|[-*+.)]\s)\s*\[ \]", text) is not None


def _is_planned(entry: Entry) -> bool:
    """Whether it stands in a section of goals. Under "Success criteria", "all tests pass" is a wish."""
    lines = [line for line in entry.context[:-1] if not line.startswith("# ")]  # A title speaks of the whole note.
    return any("plan heading" in all_classes(prose_words(line)) for line in (*lines, *entry.context[-1:]))


def _is_inventory(entry: Entry) -> bool:
    """Under "Completed features", an entry with no verb of work says what there is, and not what was done."""
    is_listed = any("inventory heading" in all_classes(prose_words(line)) for line in entry.context[-1:])
    return is_listed and _WORK.isdisjoint(all_classes(entry.prose))


def is_lead_in(entry: Entry) -> bool:
    """Whether the entry introduces the block below. A stamp makes an entry of its own, even if a list follows it."""
    return entry.introduces and (not entry.stamp or entry.text.rstrip("*_ ").endswith((":", "：")))
