"""Tells an entry that only records work from one that holds knowledge. Start reading here.

The model gives each entry a score, a few guards overrule it, and thresholds turn the score into a verdict.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from memlint.classify.features import clauses, line_features, total_weight, word_weights
from memlint.classify.model import LEAST_DUMP_SCORE, Model, shipped
from memlint.classify.receipts import is_adr_pointer, is_receipt
from memlint.document.blocks import Context, Entry
from memlint.text.words import Words, all_classes, as_written, classes_in, prose_words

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
_MOST_CUES = 3
_LONGEST_CUE = 40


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
    removes: tuple[Entry, ...] = ()  # the entry, or its whole numbered list; empty if it must stay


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


def judge_entries(scores: Mapping[Entry, Score], model: Model, pinned: Collection[Entry] = ()) -> dict[Entry, Verdict]:
    """The entries that are, or may be, changelog. One that must stay, as the `pinned` ones must, is at most likely."""
    kinds = {entry: _kind(entry, score, model) for entry, score in scores.items()}
    if not any(kinds.values()):
        return {}
    verdicts: dict[Entry, Verdict] = {}
    following = dict(pairwise(scores))

    def is_needed(entry: Entry, kind: EntryKind) -> bool:
        """Whether the next entry leans on this one, and does not go with it."""
        after = following.get(entry)
        if after is None or (after in verdicts and verdicts[after].kind >= kind and verdicts[after].removes):
            return False
        return _needs(after, entry)

    for unit in reversed(units(scores)):  # backwards, since an entry may be needed by the next
        flagged = [entry for entry in unit if kinds[entry]]
        if not flagged:
            continue
        kind = min(kinds[entry] for entry in unit)
        if not kind or any(entry.has_code or entry in pinned for entry in unit) or is_needed(unit[-1], kind):
            verdicts |= {entry: Verdict(EntryKind.LIKELY, scores[entry].final) for entry in flagged}
            continue
        least = model.thresholds["alone"]["certain"]
        certain = kind is EntryKind.DUMP and all(entry.stamp and scores[entry].final >= least for entry in unit)
        verdicts |= {entry: Verdict(kind, scores[entry].final, certain, unit) for entry in unit}
    return {entry: verdicts[entry] for entry in scores if entry in verdicts}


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
    if score.final < thresholds["likely"]:
        return EntryKind.KEEP
    is_dump = score.final >= thresholds["dump"] and score.own >= LEAST_DUMP_SCORE
    if is_dump and (score.alone or not (_is_under("plan heading", entry) or _is_inventory(entry))):
        return EntryKind.DUMP
    return EntryKind.LIKELY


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


def _is_under(heading_class: str, entry: Entry) -> bool:
    """Whether the line right above has a word of the class. Under "Success criteria", "all tests pass" is a wish."""
    return bool(entry.context) and heading_class in all_classes(prose_words(entry.context[-1]))


def _is_inventory(entry: Entry) -> bool:
    """Under "Completed features", an entry with no verb of work says what there is, and not what was done."""
    return _is_under("inventory heading", entry) and _WORK.isdisjoint(all_classes(entry.prose))


def is_lead_in(entry: Entry) -> bool:
    """Whether the entry introduces the block below. A stamp makes an entry of its own, even if a list follows it."""
    return entry.introduces and (not entry.stamp or entry.text.rstrip("*_ ").endswith((":", "：")))


def units(entries: Iterable[Entry]) -> list[tuple[Entry, ...]]:
    """The entries as they may be removed: each alone, but the steps of a numbered list together."""
    found: list[list[Entry]] = []
    for entry in entries:
        if found and _is_next_step(entry, found[-1][-1]):
            found[-1].append(entry)
        else:
            found.append([entry])
    return list(map(tuple, found))


def _is_next_step(entry: Entry, before: Entry) -> bool:
    """Under a new heading too, if the numbers go on."""
    if not (entry.is_numbered and before.is_numbered):
        return False
    this, last = (int(re.findall(r"\d{1,9}", step.text[:20])[0]) for step in (entry, before))
    return this == last + 1 or (entry.heading, entry.lead_in) == (before.heading, before.lead_in)


def _needs(entry: Entry, before: Entry) -> bool:
    """Whether the entry leans on the one before it: it opens with "this" or "but", or with a setting of that one."""
    if entry.heading is not before.heading or entry.stamp:
        return False
    if "refers back" in all_classes(entry.prose[:1]):
        return True
    return not before.stamp and re.match(r"`[\w.-]+ ?[:=] ?[^`]+`", entry.body) is not None


def cues(entry: Entry) -> tuple[str, ...]:
    """The words, as written, and the heading whose features weighed most for an event."""
    weights = shipped().event
    found, lines = read(entry)
    ranked = [
        (weight, word.text, False)
        for word, weight in zip(found, word_weights(found, weights), strict=True)
        if word.text not in '`¶•.,;:()[]—"&+=/|'
    ]
    for line, prefix in zip(reversed(lines or ()), ("heading:", "outer:"), strict=False):
        ranked.append((total_weight(line_features(line, prefix), weights), line, True))
    ranked.sort(key=lambda cue: -cue[0])
    best = dict.fromkeys([cue[1:] for cue in ranked if cue[0] > 0 and cue[0] >= ranked[0][0] / 4])
    shown = [cue if is_line else as_written(cue, entry.body) for cue, is_line in list(best)[:_MOST_CUES]]
    return tuple(dict.fromkeys(filter(None, map(_shortened, shown))))


def _shortened(text: str) -> str:
    text = " ".join(text.replace("**", "").split()).removeprefix("#" * text.count("#", 0, 6) + " ").strip("*:： ")
    return text if len(text) <= _LONGEST_CUE else text[: _LONGEST_CUE - 1].rstrip() + "…"
