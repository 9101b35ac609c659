"""Turns the model's odds into a verdict, within fixed rules that the model cannot overrule."""

from collections.abc import Callable
from enum import Enum
from functools import lru_cache

from memlint.classify.features import Reading, context_features, entry_features, read_heading
from memlint.classify.model import Model

EVENT_TAGS = "DFVA✅1h#dvWP"
"""Most telling first."""

_OWN_EVENT = frozenset(EVENT_TAGS[:-2])
_HEADING_EVENT = frozenset(EVENT_TAGS[:-1] + "L")
_STRONG_KNOWLEDGE = frozenset("BMUYTO⬜⚠?")
_KNOWLEDGE_HEADING = frozenset("BXYO")
_OWN_REPORT = frozenset("DFVA1h")
# An entry that reports nothing itself is judged mostly on its heading, and must clear a higher bar.
_HEADING_ONLY_MARGIN = 0.7


class Kind(Enum):
    KEEP = "keep"
    LIKELY = "likely"
    DUMP = "dump"


class Context:
    """The headings above an entry, read once for all the entries under them."""

    def __init__(self, lines: tuple[str, ...]) -> None:
        self.headings = [read_heading(line) for line in lines]
        self.suggests_event = any(not _HEADING_EVENT.isdisjoint(heading.tags) for heading in self.headings)
        self.announces_knowledge = bool(lines) and not _KNOWLEDGE_HEADING.isdisjoint(self.headings[-1].tags)
        self._weighed: tuple[Model, int] | None = None

    def weight(self, model: Model) -> int:
        if not self._weighed or self._weighed[0] is not model:
            self._weighed = model, model.weigh(context_features(self.headings))
        return self._weighed[1]


read_context = lru_cache(maxsize=4096)(Context)


def ceiling(entry: Reading, context: Context) -> Kind:
    """The worst that may be said of an entry: nothing without a sign of an event, and no dump if it explains."""
    if entry.form == "o" or not (context.suggests_event or entry.form == "x" or not _OWN_EVENT.isdisjoint(entry.tags)):
        return Kind.KEEP
    if context.announces_knowledge or not _STRONG_KNOWLEDGE.isdisjoint(entry.tags):
        return Kind.LIKELY
    return Kind.DUMP


def log_odds(entry: Reading, context: Context, model: Model) -> float:
    return model.log_odds(model.weigh(entry_features(entry)) + context.weight(model))


def dump_margin(entry: Reading) -> float:
    return 0.0 if entry.form == "x" or not _OWN_REPORT.isdisjoint(entry.tags) else _HEADING_ONLY_MARGIN


def weigh_up(entry: Reading, context: Context, load_model: Callable[[], Model]) -> Kind:
    limit = ceiling(entry, context)
    if limit is Kind.KEEP:
        return limit
    model = load_model()
    odds = log_odds(entry, context, model)
    if odds >= model.dump + dump_margin(entry):
        return limit
    return Kind.LIKELY if odds >= model.likely else Kind.KEEP
