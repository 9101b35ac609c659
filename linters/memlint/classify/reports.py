"""Reads a stamped entry clause by clause. It is a dump only if every clause is part of a report.

A stamp says nothing about an entry's worth and its heading says little, so the network for entries, which leans on
headings, is not asked. Another one scores each clause in its place, and the entry gets the lowest score.
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from memlint.classify.clauses import Clause, clauses, tagged
from memlint.classify.digests import digest_items, may_be_digest
from memlint.classify.evidence import Kind
from memlint.classify.features import UNIT, Group, shared, tag_pairs
from memlint.classify.figures import figure_tags
from memlint.classify.model import Model, shipped
from memlint.classify.patterns import compiled
from memlint.classify.roles import Role, role_of

_COMMIT_TYPES = "feat|fix|chore|docs|refactor|tests?|perf|style|build|ci|revert|Feat|Chore|Refactor"
_COMMIT_PREFIX = rf"(?:{_COMMIT_TYPES})(?:\([^()]{{1,40}}\))?!?[:：]"

_KNOWLEDGE = frozenset("BMUXYOTC⚠⬜?¶")
_FINISHED = "DFPVAZ✅"
_LONGEST_CLAUSE = 100
_FLATTEN = str.maketrans("/K", "`x")
_FIGURE_WORDS = frozenset("tTupfcFLiel")
_DIGEST_BONUS = {0: 4.0, 1: 2.5, 2: 1.0}
"""By the number of words that have nothing to do with figures, reviews or releases."""


class Placed(NamedTuple):
    clause: Clause
    role: Role
    place: str
    """What came before: `r` if some report, or else `-`."""


class Report(NamedTuple):
    clauses: list[Placed]
    """The clauses that are left to score."""
    is_digest: bool
    says_done: bool
    """Without a verb of work, a figure or a closer, a title cannot be told from a to-do or a description."""


def _holds_knowledge(clause: Clause) -> bool:
    if clause.has(_KNOWLEDGE) or len(clause.words) > _LONGEST_CLAUSE:
        return True
    return clause.gives_recipe or (clause.gap[-1:] != "," and clause.opens_with_subject)


def _says_done(clause: Clause, role: Role) -> bool:
    if role is Role.TITLE:
        return clause.unspaced and clause.matches("V[pe`v]")  # 迁移至…
    return role is Role.WRAP_UP or clause.has(_FINISHED)


def read_report(body: str) -> Report | None:
    """The entry's clauses in their places, or None if a cue word shows knowledge."""
    body = body[3:] if body[:3] in ("[x]", "[X]") else body
    prefix = compiled[_COMMIT_PREFIX].match(body) if ":" in body[:60] or "：" in body[:60] else None
    words, tags = tagged(body[prefix.end() :] if prefix else body)
    if not (may_be_digest(tags) or _KNOWLEDGE.isdisjoint(tags)):
        return None
    parts = clauses(words, tags)
    items = digest_items(parts, tags)
    if not parts or any(_holds_knowledge(part) for part in parts if part not in items):
        return None
    placed = []
    reported = terse = says_done = bool(prefix)
    for clause in parts:
        is_subject = bool(prefix) and clause is parts[0] and not clause.matches("^[^R]*E|^[^IDFVR]*l")
        if clause in items or is_subject:
            reported = True
            says_done = says_done or clause.has(_FINISHED)
            continue
        role = role_of(clause, reported, terse)
        placed.append(Placed(clause, role, "r" if reported else "-"))
        says_done = says_done or _says_done(clause, role)
        if role is not Role.DETAIL and (role is not Role.OTHER or clause.has("DFPV")):
            reported = True
            terse = terse or (clause.tags[0] in "IZ" and role is not Role.OTHER)
    return Report(placed, bool(items), says_done)


def clause_features(report: Report) -> Iterator[list[Group]]:
    roles = [placed.role.name[:3] for placed in report.clauses]
    for (clause, _, place), role, after in zip(report.clauses, roles, [*roles[1:], ""], strict=False):
        tags, marks = clause.tags.translate(_FLATTEN), clause.marks
        gap = next((sign for sign in ".:—;(•," if sign in clause.gap), "")
        script = "u" if clause.unspaced else "a" if "".join(clause.words).isascii() else "s"
        size = min((len(tags) ** 2).bit_length(), 9)
        figures = figure_tags(clause.words)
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


def _closing_bonus(clause: Clause) -> float:
    """After a digest, a sentence with a figure or a word about reviews and releases nearly always closes it."""
    figures = figure_tags(clause.words)
    is_figure = clause.has("01%") and not _FIGURE_WORDS.isdisjoint(figures)
    if not (clause.has("Ff#01%") or clause.process_words) or clause.has("lb" if is_figure else "SJlb"):
        return 0.0
    others = min(figures.count("x") // (2 if clause.unspaced else 1), clause.unknown - clause.process_words)
    if "v" in clause.marks or (others > 0 and clause.has("EN")) or (clause.has("%") and "G" in figures):
        return 0.0
    return _DIGEST_BONUS.get(max(0, others), 0.0)


def report_odds(report: Report, model: Model, floor: float = -inf) -> float:
    """The log-odds that the least report-like clause is part of a report. Stops once they are below `floor`."""
    lowest = inf
    for placed, groups in zip(report.clauses, clause_features(report), strict=True):
        odds = model.log_odds(model.weigh(groups))
        if report.is_digest:
            odds += _closing_bonus(placed.clause)
        lowest = min(lowest, odds)
        if lowest < floor:
            break
    return lowest


def stamped_kind(body: str, model: Model | None = None) -> Kind:
    """The verdict on the text after a stamp."""
    report = read_report(body)
    if not report:
        return Kind.KEEP
    model = model or shipped("clauses")
    odds = report_odds(report, model, floor=model.likely)
    if odds < model.likely:
        return Kind.KEEP
    return Kind.DUMP if odds >= model.dump and report.says_done else Kind.LIKELY
