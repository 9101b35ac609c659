"""Judges an unstamped entry that shows a sign of an event: the network's odds, within the fixed rules."""

from functools import lru_cache

from memlint.classify.ceilings import ceiling, dump_ceiling, dump_margin
from memlint.classify.evidence import Context, Kind
from memlint.classify.features import context_features, entry_features
from memlint.classify.model import Model, shipped
from memlint.classify.reading import Reading, read_entry
from memlint.classify.stamps import split_stamp

_MOST_AGREEMENT = 1.2
_AGREEMENT_PER_ODDS = 0.15
_DISAGREEMENT = -4.0
"""The odds of the worst clause at which agreement ends."""


@lru_cache(maxsize=4096)
def _weigh_context(model: Model, context: Context) -> int:
    return model.weigh(context_features(context.headings))


def entry_odds(entry: Reading, context: Context, model: Model) -> float:
    return model.log_odds(model.weigh(entry_features(entry)) + _weigh_context(model, context))


def agreement(body: str, clause_model: Model | None) -> float:
    """What the odds gain if the entry also reads as a report clause by clause, without its headings."""
    from memlint.classify.reports import read_report
    from memlint.classify.stamped import report_odds

    report = read_report(body)
    odds = report_odds(report, clause_model or shipped("clauses"), _DISAGREEMENT) if report else _DISAGREEMENT
    return min(_MOST_AGREEMENT, max(0.0, (odds - _DISAGREEMENT) * _AGREEMENT_PER_ODDS))


def weighed_kind(text: str, context: Context, model: Model | None, clause_model: Model | None) -> Kind:
    stamp, body = split_stamp(text)
    entry = read_entry(text, stamp, body)
    limit = ceiling(entry, context)
    if limit is Kind.KEEP:
        return limit
    model = model or shipped("entries")
    odds = entry_odds(entry, context, model)
    likely, dump = model.likely, model.dump + dump_margin(entry)
    if 0 < likely - odds <= _MOST_AGREEMENT or (limit is Kind.DUMP and 0 < dump - odds <= _MOST_AGREEMENT):
        odds += agreement(body, clause_model)
    if odds >= dump and limit is Kind.DUMP:
        return dump_ceiling(entry, context)
    return Kind.LIKELY if odds >= likely else Kind.KEEP
