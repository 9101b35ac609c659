"""The fixed rules around the fitted model: which entries it is asked about, and what it may not overrule."""

from enum import Enum
from functools import lru_cache

from memlint.classify.grammar import GRAMMAR
from memlint.classify.memo import Memo
from memlint.classify.reading import Reading, read_heading
from memlint.classify.tokens import tokens_of

_OWN_EVENT = frozenset("DFVA✅1h#d")
_OWN_REPORT = frozenset("DFVA1h")
_HEADING_EVENT = frozenset("DFVA✅1h#dvWL")
_STRONG_KNOWLEDGE = frozenset("BMUYTO⬜⚠?")
_KNOWLEDGE_HEADING = frozenset("BXYO")
_OPENING_CHUNKS = 7
# An entry that reports nothing itself is judged mostly on its heading, and must clear a higher bar.
_HEADING_ONLY_MARGIN = 0.7


class Kind(Enum):
    KEEP = "keep"
    LIKELY = "likely"
    DUMP = "dump"


_heading: Memo[str, Reading] = Memo(read_heading)
_tells_of_event: Memo[str, bool] = Memo(
    lambda chunk: not _OWN_EVENT.isdisjoint(map(GRAMMAR.tag_of.__getitem__, tokens_of[chunk]))
)


class Context:
    """The headings above an entry, read once for all the entries under them."""

    def __init__(self, lines: tuple[str, ...]) -> None:
        self.headings = [_heading[line] for line in lines]
        self.suggests_event = any(not _HEADING_EVENT.isdisjoint(heading.tags) for heading in self.headings)
        self.announces_knowledge = bool(lines) and not _KNOWLEDGE_HEADING.isdisjoint(self.headings[-1].tags)


read_context = lru_cache(maxsize=4096)(Context)


def may_report(body: str, context: Context) -> bool:
    """Whether the headings or the entry's opening show any sign of an event. Most knowledge stops here, unread."""
    if context.suggests_event or body[:3] in ("[x]", "[X]"):
        return not body.startswith("[ ]")
    opening = body.split(None, _OPENING_CHUNKS)[:_OPENING_CHUNKS]
    if any(map(_tells_of_event.__getitem__, opening)):
        return not body.startswith("[ ]")
    return len(opening) > 1 and GRAMMAR.tags(tokens_of[opening[0]] + tokens_of[opening[1]])[:1] == "D"  # set up


def ceiling(entry: Reading, context: Context) -> Kind:
    """The worst that may be said of an entry: one that explains, warns or plans is never a dump."""
    if not _STRONG_KNOWLEDGE.isdisjoint(entry.tags):
        is_advice = ("M" in entry.tags or "B" in entry.tags) and _OWN_EVENT.isdisjoint(entry.tags)
        return Kind.KEEP if is_advice and entry.form != "x" else Kind.LIKELY
    return Kind.LIKELY if context.announces_knowledge else Kind.DUMP


def dump_margin(entry: Reading) -> float:
    return 0.0 if entry.form == "x" or not _OWN_REPORT.isdisjoint(entry.tags) else _HEADING_ONLY_MARGIN
