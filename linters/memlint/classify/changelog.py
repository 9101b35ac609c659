"""Tells an entry that only records work from one that holds knowledge.

The networks and the cues are imported when first needed: many runs need none of them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memlint.classify.evidence import Kind, may_report, may_report_stamped, read_context
from memlint.classify.patterns import compiled
from memlint.classify.stamps import is_adr_pointer, is_receipt, split_stamp

if TYPE_CHECKING:
    from memlint.classify.model import Model

__all__ = ["Kind", "Models", "Verdict", "judge", "kind_of"]

_OPENS_WITH_PULL_REQUEST = r"PR ?#\d++ ?(?=[^\W\d])"
# An entry this long is a document: whatever its opening, it is not safe to call it a mere record.
_LONGEST_ENTRY = 20_000


class Verdict(NamedTuple):
    kind: Kind
    cues: tuple[str, ...]
    """The words that decided it, as the entry or its heading writes them. Empty for `KEEP`."""


class Models(NamedTuple):
    """The networks to ask in place of the shipped ones, as cross-validation does."""

    entries: "Model | None" = None
    clauses: "Model | None" = None


_KEEP = Verdict(Kind.KEEP, ())
_SHIPPED = Models()


def _stamped(body: str, models: Models) -> Kind:
    if not may_report_stamped(body):
        return Kind.KEEP
    from memlint.classify.stamped import stamped_kind

    return stamped_kind(body, models.clauses)


def _unstamped(text: str, stamp: str, body: str, lines: tuple[str, ...], models: Models) -> Kind:
    context = read_context(lines)
    if not may_report(f"{stamp} {body}" if stamp else body, context):
        return Kind.KEEP
    from memlint.classify.weighing import weighed_kind

    return weighed_kind(text, context, models.entries, models.clauses)


def kind_of(text: str, context: tuple[str, ...], models: Models = _SHIPPED) -> Kind:
    """The verdict without its cues."""
    stamp, body = split_stamp(text)
    if not body or len(body) > _LONGEST_ENTRY:
        return Kind.KEEP
    if "R" in stamp:  # it names a PR or MR, not just a date
        kind = _stamped(body, models)
    elif body.startswith("PR") and (opening := compiled[_OPENS_WITH_PULL_REQUEST].match(body)):
        kind = _stamped(body[opening.end() :], models)
        if kind is not Kind.DUMP and context:
            kind = _unstamped(text, stamp, body, context, models)
    else:
        kind = _unstamped(text, stamp, body, context, models)
    return Kind.KEEP if kind is Kind.KEEP or is_adr_pointer(text) or is_receipt(text) else kind


def judge(text: str, context: Sequence[str] = ()) -> Verdict:
    """Judge an entry's raw Markdown under its heading lines, outermost first, and its lead-in line."""
    context = tuple(context)
    kind = kind_of(text, context)
    if kind is Kind.KEEP:
        return _KEEP
    from memlint.classify.telling import cues

    stamp, body = split_stamp(text)
    return Verdict(kind, cues(body, () if stamp else context))
