"""Tells an entry that only records work from one that holds knowledge."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memlint.classify.cues import cues
from memlint.classify.evidence import Kind, read_context, weigh_up
from memlint.classify.features import read_entry
from memlint.classify.model import Model, fitted_model
from memlint.classify.patterns import compiled
from memlint.classify.stamps import is_adr_pointer, is_receipt, split_stamp

__all__ = ["Kind", "Verdict", "judge", "kind_of"]

_OPENS_WITH_PULL_REQUEST = r"PR ?#\d++ ?(?=[^\W\d])"
# An entry this long is a document: whatever its opening, it is not safe to call it a mere record.
_LONGEST_ENTRY = 20_000


class Verdict(NamedTuple):
    kind: Kind
    cues: tuple[str, ...]
    """The words that decided it, as the entry or its heading writes them. Empty for `KEEP`."""


_KEEP = Verdict(Kind.KEEP, ())


def _is_report(body: str) -> bool:
    from memlint.classify.reports import is_report  # Only stores with stamps pay for its word lists.

    return is_report(body)


def kind_of(text: str, context: tuple[str, ...], model: Callable[[], Model] = fitted_model) -> Kind:
    """The verdict without its cues. Cross-validation passes each fold's model."""
    stamp, body = split_stamp(text)
    if not body or len(body) > _LONGEST_ENTRY:
        return Kind.KEEP
    if "R" in stamp:
        kind = Kind.DUMP if _is_report(body) else Kind.KEEP
    elif body.startswith("PR") and not context and (opening := compiled[_OPENS_WITH_PULL_REQUEST].match(body)):
        kind = Kind.DUMP if _is_report(body[opening.end() :]) else Kind.KEEP
    else:
        kind = weigh_up(read_entry(text, stamp, body), read_context(context), model)
    return Kind.KEEP if kind is Kind.KEEP or is_adr_pointer(text) or is_receipt(text) else kind


def judge(text: str, context: Sequence[str] = ()) -> Verdict:
    """Judge an entry's raw Markdown under its heading lines, outermost first, and its lead-in line."""
    context = tuple(context)
    kind = kind_of(text, context)
    if kind is Kind.KEEP:
        return _KEEP
    stamp, body = split_stamp(text)
    return Verdict(kind, cues(body, () if stamp else context))
