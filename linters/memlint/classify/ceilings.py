"""What the network for unstamped entries may not overrule."""

from memlint.classify.evidence import OWN_EVENT, Context, Kind
from memlint.classify.patterns import compiled
from memlint.classify.reading import Reading
from memlint.classify.vocabulary import Vocabulary

_STRONG_KNOWLEDGE = frozenset("BMUYTO⬜⚠?")
_KNOWLEDGE_HEADING = frozenset("BXYO")
_OWN_REPORT = frozenset("DFVA1h")
_EVENTFUL_HEADING = frozenset("WL")
_PAST_WORK = frozenset("DFA✅1h")
_WORK = "(?<![pa])D|[VA1h#]|^.?P"
# An entry that reports nothing itself is judged mostly on its heading, and must clear a higher bar.
_TICKED_MARGIN, _HEADING_ONLY_MARGIN = 0.3, 1.6

_HINTS = Vocabulary(
    {"inventory heading": "i", "procedure heading": "p", "praise": "a", "inquiry": "q", "remedy": "r"},
    {"<measure>": "=", "<version>": "=", "=": "=", ":": ":", ".": "."},
)


def ceiling(entry: Reading, context: Context) -> Kind:
    """The worst that may be said of an entry: one that explains, warns or plans is never a dump."""
    if not _STRONG_KNOWLEDGE.isdisjoint(entry.tags):
        is_advice = ("M" in entry.tags or "B" in entry.tags) and OWN_EVENT.isdisjoint(entry.tags)
        return Kind.KEEP if is_advice and entry.form != "x" else Kind.LIKELY
    if context.headings and not _KNOWLEDGE_HEADING.isdisjoint(context.headings[-1].tags):
        return Kind.LIKELY
    return Kind.DUMP


def _is_inventory(entry: Reading, context: Context, hints: str, heading_hints: str) -> bool:
    """`Log rotation (5 x 5MB)` under `Features` or `Phase 3: complete` says what there is, not what was done."""
    tags = "".join(
        "x" if hint == "a" and "i" in heading_hints else tag for tag, hint in zip(entry.tags, hints, strict=True)
    )
    if compiled[_WORK].search(tags):
        return False
    if "i" in heading_hints or ("=" in hints and "F" not in entry.tags and "W" not in entry.tags):
        return True
    heading = context.headings[-1].tags if context.headings else ""
    is_marked_done = entry.form == "x" or "✅" in entry.tags or "F" in entry.tags or entry.tags[:1] == "W"
    return "F" in heading and not is_marked_done and "0Q" not in entry.tags.replace("W", "")


def _is_step(entry: Reading, context: Context, heading_hints: str) -> bool:
    """Chinese orders work in the words that report it, so only the headings tell a plan."""
    if entry.form == "x" or not _PAST_WORK.isdisjoint(entry.tags):
        return False
    is_finished = bool(context.headings) and not _PAST_WORK.isdisjoint(context.headings[-1].tags)
    return not is_finished and ("p" in heading_hints or any("O" in heading.tags for heading in context.headings))


def _gives_finding(entry: Reading, hints: str) -> bool:
    """`Checked the theme. It follows the tokens.` and `Fix: set the pool size` hold what was learned."""
    if hints.startswith("r:"):
        return True
    _, _, rest = entry.tags.partition(".")
    return hints.startswith("q") and len(rest) > 3 and "1" not in rest


def _praises(entry: Reading, context: Context, hints: str) -> bool:
    """`Optimized layer caching`, with no heading about work done, describes a thing."""
    is_phrase = compiled["D[xsmWIKG`]{1,4}$"].match(entry.tags) is not None
    is_neutral = bool(context.headings) and _EVENTFUL_HEADING.isdisjoint(context.headings[-1].tags)
    return hints.startswith("a") and is_phrase and is_neutral and not context.tells_of_event


def dump_ceiling(entry: Reading, context: Context) -> Kind:
    """A closer look at an entry that the network calls a dump."""
    hints = _HINTS.tags(entry.words)
    heading_hints = _HINTS.tags(context.headings[-1].words) if context.headings else ""
    if _praises(entry, context, hints):
        return Kind.KEEP
    is_doubtful = (
        _is_inventory(entry, context, hints, heading_hints)
        or _is_step(entry, context, heading_hints)
        or _gives_finding(entry, hints)
    )
    return Kind.LIKELY if is_doubtful else Kind.DUMP


def dump_margin(entry: Reading) -> float:
    if entry.form == "x" or not _OWN_REPORT.isdisjoint(entry.tags):
        return 0.0
    return _TICKED_MARGIN if "✅" in entry.tags or "W" in entry.tags or "P" in entry.tags else _HEADING_ONLY_MARGIN
