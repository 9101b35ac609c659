"""Tells an entry that only records work from one that holds knowledge. Start reading here.

The model gives each entry a score, a few guards overrule it, and thresholds turn the score into a verdict.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memlint.classify.cues import classes_in
from memlint.classify.features import Context, clauses, line_features, total_weight, word_weights
from memlint.classify.memo import compiled
from memlint.classify.model import LEAST_DUMP_SCORE, Model, shipped
from memlint.classify.stamps import is_adr_pointer, is_receipt, is_stamped, split_stamp
from memlint.classify.words import as_written, words
from memlint.document.blocks import Block, without_directives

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
    removes: tuple[Block, ...] = ()  # the entry, or its whole numbered list; empty if it must stay


def judge(text: str, context: Sequence[str] = ()) -> Verdict:
    """Judge one entry's raw Markdown, with no neighbours."""
    model = shipped()
    score = own_score(text, tuple(context) or None, model)
    return Verdict(_kind(text, score, tuple(context), model), score.final)


def score_entries(contexts: Mapping[Block, Context], model: Model) -> dict[Block, Score]:
    """The score of each entry of a file."""
    scores = {entry: own_score(without_directives(entry.text), lines, model) for entry, lines in contexts.items()}
    placed = [entry for entry, score in scores.items() if not score.alone]
    finals = model.among_neighbours([scores[entry].own for entry in placed], [contexts[entry] for entry in placed])
    for entry, final in zip(placed, finals, strict=True):
        own = scores[entry].own
        # A dated entry was written on its own, so its neighbours say nothing against it.
        scores[entry] = Score(own, min(own, final) if not own or is_stamped(entry.text) else final, False)
    return scores


def judge_entries(
    contexts: Mapping[Block, Context], scores: Mapping[Block, Score], model: Model, pinned: Collection[Block] = ()
) -> dict[Block, Verdict]:
    """The entries that are, or may be, changelog. One that must stay, as the `pinned` ones must, is at most likely."""
    kinds = {
        entry: EntryKind.KEEP if leads(entry) else _kind(entry.text, scores[entry], contexts[entry], model)
        for entry in contexts
    }
    if not any(kinds.values()):
        return {}
    verdicts: dict[Block, Verdict] = {}
    following = dict(pairwise(contexts))
    for unit in reversed(units(contexts)):  # backwards, since an entry may be needed by the next
        kind = min([kinds[entry] for entry in unit])
        after = following.get(unit[-1])
        is_needed = (
            kind is not EntryKind.KEEP
            and after is not None
            and (after not in verdicts or verdicts[after].kind < kind or not verdicts[after].removes)
            and _needs(after, unit[-1])
        )
        stays = kind is EntryKind.KEEP or is_needed or any(entry.has_code or entry in pinned for entry in unit)
        score = min([scores[entry].final for entry in unit])
        certain = kind is EntryKind.DUMP and score >= model.thresholds["alone"]["certain"]
        certain = certain and all(is_stamped(entry.text) for entry in unit)
        for entry in filter(kinds.__getitem__, unit):
            final = scores[entry].final
            verdicts[entry] = Verdict(EntryKind.LIKELY, final) if stays else Verdict(kind, final, certain, unit)
    return {entry: verdicts[entry] for entry in contexts if entry in verdicts}


def read(text: str, context: Context | None) -> tuple[tuple[str, ...], Context | None]:
    """The words and headings that the model is shown. An entry that names its PR is independent of its place."""
    stamp, body = split_stamp(text)
    if "R" in stamp:  # a PR or MR, not just a date
        return words(body), None
    if body.startswith("PR") and not context and (opening := compiled[_OPENS_WITH_PULL_REQUEST].match(body)):
        return words(body[opening.end() :]), None
    return words(stamp) + words(body) if stamp else words(body), context


@lru_cache(maxsize=1 << 13)  # Fixing judges a note again after each pass.
def own_score(text: str, context: Context | None, model: Model) -> Score:
    if len(text) > _LONGEST_ENTRY:
        return Score(0.0, 0.0, False)
    found, context = read(text, context)
    score = model.own_score(found, context) if found else 0.0
    if score > _LESSON_SCORE:
        if is_receipt(text) or is_adr_pointer(text) or _has_open_box(text):
            score = 0.0
        else:
            score = min(score, _lesson_ceiling(found))
    return Score(score, score, context is None)


def _kind(text: str, score: Score, context: Context, model: Model) -> EntryKind:
    thresholds = model.thresholds["alone" if score.alone else "in place"]
    if score.final < thresholds["likely"] or score.own < _LEAST_FLAGGED_SCORE:
        return EntryKind.KEEP
    is_dump = score.final >= thresholds["dump"] and score.own >= LEAST_DUMP_SCORE
    if is_dump and (score.alone or not (_is_under("plan heading", context) or _is_inventory(text, context))):
        return EntryKind.DUMP
    return EntryKind.LIKELY


def _lesson_ceiling(text: Sequence[str]) -> float:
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
    return "[ ]" in text and compiled[r"(?:^|[-*+.)]\s)\s*\[ \]"].search(text) is not None


def _is_under(heading_class: str, context: Context) -> bool:
    """Whether the line right above has a word of the class. Under "Success criteria", "all tests pass" is a wish."""
    return bool(context) and any(heading_class in classes for classes in classes_in(words(context[-1])))


def _is_inventory(text: str, context: Context) -> bool:
    """Under "Completed features", an entry with no verb of work says what there is, and not what was done."""
    return _is_under("inventory heading", context) and not any(map(_WORK.intersection, classes_in(words(text))))


def leads(entry: Block) -> bool:
    """It stands or falls with what it introduces. A stamp makes an entry of its own, even if a list follows it."""
    return entry.introduces and (not is_stamped(entry.text) or entry.text.rstrip("*_ ").endswith((":", "：")))


def units(entries: Iterable[Block]) -> list[tuple[Block, ...]]:
    """The entries as they may be removed: each alone, but the steps of a numbered list together."""
    found: list[list[Block]] = []
    for entry in entries:
        if found and _is_next_step(entry, found[-1][-1]):
            found[-1].append(entry)
        else:
            found.append([entry])
    return list(map(tuple, found))


def _is_next_step(entry: Block, before: Block) -> bool:
    """Under a new heading too, if the numbers go on."""
    if not (entry.is_numbered and before.is_numbered):
        return False
    this, last = (int(compiled[r"\d{1,9}"].findall(step.text[:20])[0]) for step in (entry, before))
    return this == last + 1 or (entry.heading, entry.lead_in) == (before.heading, before.lead_in)


def _needs(entry: Block, before: Block) -> bool:
    """Whether the entry leans on the one before it: it opens with "this" or "but", or with a setting of that one."""
    if entry.heading is not before.heading or is_stamped(entry.text):
        return False
    body = split_stamp(entry.text)[1]
    if any("refers back" in classes for classes in classes_in(words(body)[:1])):
        return True
    return not is_stamped(before.text) and compiled[r"`[\w.-]+ ?[:=] ?[^`]+`"].match(body) is not None


def cues(text: str, context: Context) -> tuple[str, ...]:
    """The words, as written, and the heading whose features weighed most for an event."""
    weights = shipped().event
    found, lines = read(without_directives(text), context)
    ranked = [
        (weight, word, False)
        for word, weight in zip(found, word_weights(found, weights), strict=True)
        if word not in '`¶•.,;:()[]—"&+=/|'
    ]
    for line, prefix in zip(reversed(lines or ()), ("heading:", "outer:"), strict=False):
        ranked.append((total_weight(line_features(line, prefix), weights), line, True))
    ranked.sort(key=lambda cue: -cue[0])
    best = dict.fromkeys([cue[1:] for cue in ranked if cue[0] > 0 and cue[0] >= ranked[0][0] / 4])
    shown = [cue if is_line else as_written(cue, split_stamp(text)[1]) for cue, is_line in list(best)[:_MOST_CUES]]
    return tuple(dict.fromkeys(filter(None, map(_shortened, shown))))


def _shortened(text: str) -> str:
    text = " ".join(text.replace("**", "").split()).removeprefix("#" * text.count("#", 0, 6) + " ").strip("*:： ")
    return text if len(text) <= _LONGEST_CUE else text[: _LONGEST_CUE - 1].rstrip() + "…"
