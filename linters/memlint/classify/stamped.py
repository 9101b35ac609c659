"""Judges a stamped entry clause by clause. It is a dump only if every clause is part of a report.

A stamp says nothing about an entry's worth and its heading says little, so the network for entries, which leans on
headings, is not asked. Another one scores each clause in its place, and the entry gets the lowest score.
"""

from collections.abc import Iterator
from math import inf

from memlint.classify.digests import closing_bonus
from memlint.classify.evidence import Kind
from memlint.classify.features import UNIT, Group, shared, tag_pairs
from memlint.classify.model import Model, shipped
from memlint.classify.reports import Placed, Report, read_report
from memlint.classify.roles import Role

_FLATTEN = str.maketrans("/K", "`x")


def clause_features(report: Report) -> Iterator[list[Group]]:
    roles = [placed.role.name[:3] for placed in report.clauses]
    for (clause, _, place), role, after in zip(report.clauses, roles, [*roles[1:], ""], strict=False):
        tags, marks = clause.tags.translate(_FLATTEN), clause.marks
        gap = next((sign for sign in ".:—;(•," if sign in clause.gap), "")
        script = "u" if clause.unspaced else "a" if "".join(clause.words).isascii() else "s"
        size = min((len(tags) ** 2).bit_length(), 9)
        figures = clause.figures
        words, pairs = set(clause.words), tag_pairs(tags)
        shape = [
            f"r{role}{place}",
            f"g{role}{place}{gap}",
            f"s{role}{place}{script}",
            f"n{role}{size}",
            f"a{place}{tags[0]}",
            f"b{tags[:2]}",
            f"c{tags[:3]}",
            f"z{tags[-1]}{script}",
            f"f{place}{clause.following[:1]}{after}",
            f"G{gap}{clause.following[:1]}{size // 2}",
            f"u{place}{min(clause.unknown, 6)}",
            f"p{place}{4 * clause.process_words // len(tags)}{clause.process_words > 0:d}",
            f"x{place}{min(figures.count('x'), 5)}",
            f"m{marks[0]}{marks[-1]}",
            f"v{clause.may_have_verb:d}{clause.opens_ambiguously:d}",
        ]
        yield [
            ("w", words, shared(len(words))),
            ("l", clause.words[:1], UNIT),
            ("t", set(tags), UNIT),
            ("p", pairs, shared(len(pairs))),
            ("m", {mark + str(min(at, 2)) for at, mark in enumerate(marks) if mark != "x"}, UNIT),
            ("f", set(figures), UNIT // 2),
            ("s", shape, UNIT * 3 // 4),
        ]


def report_odds(report: Report, model: Model, floor: float = -inf) -> float:
    """The log-odds that the least report-like clause is part of a report. Stops once they are below `floor`."""
    lowest = inf
    for placed, groups in zip(report.clauses, clause_features(report), strict=True):
        odds = model.log_odds(model.weigh(groups))
        if report.is_digest:
            odds += closing_bonus(placed.clause)
        lowest = min(lowest, odds)
        if lowest < floor:
            break
    return lowest


def _is_title(placed: Placed) -> bool:
    return placed.role is Role.TITLE and placed.clause.following != ":"


def stamped_kind(body: str, model: Model | None = None) -> Kind:
    """The verdict on the text after a stamp."""
    report = read_report(body)
    if not report or not (report.says_done or report.is_digest or any(map(_is_title, report.clauses[:1]))):
        return Kind.KEEP
    model = model or shipped("clauses")
    odds = report_odds(report, model, floor=model.likely)
    if odds < model.likely:
        return Kind.KEEP
    return Kind.DUMP if odds >= model.dump and report.says_done else Kind.LIKELY
