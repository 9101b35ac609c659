"""Reads an entry as a report: which clauses only name work, and what role the others seem to have."""

from typing import NamedTuple

from memlint.classify.clauses import Clause, clauses, tagged
from memlint.classify.digests import digest_items, may_be_digest
from memlint.classify.patterns import compiled
from memlint.classify.roles import Role, role_of

_COMMIT_TYPES = "feat|fix|chore|docs|refactor|tests?|perf|style|build|ci|revert|Feat|Chore|Refactor"
_COMMIT_PREFIX = rf"(?:{_COMMIT_TYPES})(?:\([^()]{{1,40}}\))?!?[:：]"

_KNOWLEDGE = frozenset("BMUXYOTC⚠⬜?¶")
_FINISHED = "(?<![pa])[DP]|[FVAZ✅]"  # after a preposition or article, a participle is an adjective
_MOST_UNKNOWN = 14
_LONGEST_CLAUSE = 100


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
    return role is Role.WRAP_UP or (clause.matches(_FINISHED) and clause.unknown <= _MOST_UNKNOWN)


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
            says_done = says_done or clause.matches(_FINISHED)
            continue
        role = role_of(clause, reported, terse)
        placed.append(Placed(clause, role, "r" if reported else "-"))
        says_done = says_done or _says_done(clause, role)
        if role is not Role.DETAIL and (role is not Role.OTHER or clause.has("DFPV")):
            reported = True
            terse = terse or (clause.tags[0] in "IZ" and role is not Role.OTHER)
    return Report(placed, bool(items), says_done)
