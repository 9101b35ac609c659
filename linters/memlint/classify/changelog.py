"""Tells an entry that only records work from one that holds knowledge.

The model, the rules for stamped entries and the cues are imported when first needed: many runs need none of them.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from memlint.classify.evidence import Kind, ceiling, dump_margin, may_report, read_context
from memlint.classify.patterns import compiled
from memlint.classify.reading import read_entry
from memlint.classify.stamps import is_adr_pointer, is_receipt, split_stamp

if TYPE_CHECKING:
    from memlint.classify.model import Model

__all__ = ["AGREEMENT_BONUS", "Kind", "Verdict", "judge", "kind_of", "reads_as_report"]

_OPENS_WITH_PULL_REQUEST = r"PR ?#\d++ ?(?=[^\W\d])"
# An entry this long is a document: whatever its opening, it is not safe to call it a mere record.
_LONGEST_ENTRY = 20_000
AGREEMENT_BONUS = 0.8
"""What the model's log-odds of a dump gain when the clause-by-clause rules find only a report too."""


class Verdict(NamedTuple):
    kind: Kind
    cues: tuple[str, ...]
    """The words that decided it, as the entry or its heading writes them. Empty for `KEEP`."""


_KEEP = Verdict(Kind.KEEP, ())


@cache
def _shipped_model() -> "Model":
    from memlint.classify.model import load_model

    return load_model()


@cache
def _report_reader() -> Callable[[str], bool]:
    from memlint.classify.reports import is_report

    return is_report


def reads_as_report(body: str) -> bool:
    return _report_reader()(body[3:] if body[:3] in ("[x]", "[X]") else body)


def _weighed(text: str, stamp: str, body: str, lines: tuple[str, ...], model: "Model | None") -> Kind:
    context = read_context(lines)
    if not may_report(f"{stamp} {body}" if stamp else body, context):
        return Kind.KEEP
    entry = read_entry(text, stamp, body)
    limit = ceiling(entry, context)
    if limit is Kind.KEEP:
        return limit
    model = model or _shipped_model()
    odds = model.log_odds(entry, context)
    bars = (model.likely, model.dump + dump_margin(entry))
    if any(0 < bar - odds <= AGREEMENT_BONUS for bar in bars) and reads_as_report(body):
        odds += AGREEMENT_BONUS
    return limit if odds >= bars[1] else Kind.LIKELY if odds >= bars[0] else Kind.KEEP


def kind_of(text: str, context: tuple[str, ...], model: "Model | None" = None) -> Kind:
    """The verdict without its cues. Cross-validation passes each fold's model."""
    stamp, body = split_stamp(text)
    if not body or len(body) > _LONGEST_ENTRY:
        return Kind.KEEP
    if "R" in stamp:  # it names a PR or MR, not just a date
        kind = Kind.DUMP if reads_as_report(body) else Kind.KEEP
    elif body.startswith("PR") and (opening := compiled[_OPENS_WITH_PULL_REQUEST].match(body)):
        if reads_as_report(body[opening.end() :]):
            kind = Kind.DUMP
        else:
            kind = _weighed(text, stamp, body, context, model) if context else Kind.KEEP
    else:
        kind = _weighed(text, stamp, body, context, model)
    return Kind.KEEP if kind is Kind.KEEP or is_adr_pointer(text) or is_receipt(text) else kind


def judge(text: str, context: Sequence[str] = ()) -> Verdict:
    """Judge an entry's raw Markdown under its heading lines, outermost first, and its lead-in line."""
    context = tuple(context)
    kind = kind_of(text, context)
    if kind is Kind.KEEP:
        return _KEEP
    from memlint.classify.cues import cues

    stamp, body = split_stamp(text)
    return Verdict(kind, cues(body, () if stamp else context))
