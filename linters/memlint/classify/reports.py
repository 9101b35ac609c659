"""Reads a stamped entry clause by clause. It is a dump only if every clause is part of a report.

A stamp says nothing about an entry's worth and its heading says little, so the fitted model, which leans on headings,
is not asked. Any clause that these rules cannot place keeps the entry.
"""

from enum import Enum

from memlint.classify.figures import figure_tags, has_figure, is_bare
from memlint.classify.grammar import ENDINGS, SECTIONS, SIGNS
from memlint.classify.patterns import compiled
from memlint.classify.tokens import FIRST_IDEOGRAPH, prose, tokens
from memlint.classify.vocabulary import Vocabulary

# The tags of `grammar`, with finer ones that take precedence.
_REPORT = Vocabulary(
    {
        "topic": "z",
        "describing": "e",
        "subordinate": "R",
        "afterthought": "q",
        "sequence": "b",
        "weakly finished": "f",
        **SECTIONS,
    },
    SIGNS,
    ENDINGS,
)
_NOUNS = Vocabulary({"stative": "s", "deliverable": "d", "fault": "f", "team": "t"}, {})

_COMMIT_PREFIX = (
    r"(?:feat|fix|chore|docs|refactor|tests?|perf|style|build|ci|revert|Feat|Chore)(?:\([^()]{1,40}\))?!?[:：]"
)
_CLAUSE = r"([.;:—•,()]*+)([^.;:—•,()]++)"

_KNOWLEDGE = frozenset("BMUXYOTC⚠⬜?¶")
_STATEMENT = frozenset("ESn")
_VERBS = frozenset("DFVAPfIZW")
_UNKNOWN = "xsmKz"
_LONGEST_LABEL = 4


class _Role(Enum):
    EVENT = "says that work was done"
    WRAP_UP = "gives a figure, or closes the work: `merged`, `CI green`"
    TITLE = "names work without a verb: `settings page redesign`"
    DETAIL = "goes on with the clause before it"
    OTHER = "may hold knowledge"


class _Clause:
    def __init__(self, gap: str, words: list[str], tags: str) -> None:
        self.gap = gap
        self.words = words
        self.tags = tags.replace("_", "")
        self.unspaced = max(words) >= FIRST_IDEOGRAPH

    def has(self, tags: str) -> bool:
        return not frozenset(tags).isdisjoint(self.tags)

    def matches(self, pattern: str) -> bool:
        return compiled[pattern].search(self.tags) is not None

    @property
    def unknown(self) -> int:
        return sum(map(self.tags.count, _UNKNOWN)) // (2 if self.unspaced else 1)

    @property
    def nouns(self) -> str:
        return "".join(map(_NOUNS.tag_of.__getitem__, self.words))

    @property
    def may_have_verb(self) -> bool:
        """English verbs are too many to list: `S3 throttles the bursts`, `tokens expire`."""
        return self.matches(r"[x`/0vQLKW][sZ][a`/0%]|[x`/0v][sZ][xsmz]|[sz]J|[x`/]z[a`/0]")


def _is_wrap_up(clause: _Clause, reported: bool) -> bool:
    if clause.has("01%"):
        figures = figure_tags(clause.words)
        if is_bare(figures) and (reported or has_figure(clause.words, figures)):
            return True
        if clause.unknown <= 2 and not clause.has("lSb") and has_figure(clause.words, figures):
            return True
    if clause.has("lSJ") or (clause.has("E") and clause.unknown):
        return False
    if reported:
        is_all_clear = clause.matches("^[a&]?N") and not clause.has("EZI0") and len(clause.tags) <= 5
        closes = clause.has("Ff#h✅") and clause.unknown <= 2 and (clause.has("Q#hv") or len(clause.tags) <= 5)
        return closes or (is_all_clear and clause.has("QLW"))
    return clause.has("Ff") and clause.has("Q#hv") and not clause.unknown and clause.has("F#hA")


def _unspaced_role(clause: _Clause, reported: bool) -> _Role | None:
    """Chinese marks a finished action with 了 or 已, but a report may leave them out."""
    is_fix = clause.matches(r"^[A&wan]*V") and clause.nouns.endswith("f")
    if is_fix:
        return _Role.EVENT
    if clause.has("E"):
        return _Role.OTHER
    if clause.matches(r"[VFf][fVF]?A|A[^r]{0,8}[VFf]|^[&n]*A|^[&n]*[xzSJ]{1,2}A."):
        return _Role.OTHER if clause.has("l") and not clause.matches("[VFf]A") else _Role.EVENT
    if not clause.has("VF"):
        return None
    if clause.has("SJlb") or clause.matches(r"V.*[^V]p[x`/]+[VfF]$|^V.*[x`]f[x`]"):
        return _Role.OTHER
    if clause.matches(r"^[&nwai]*[VF]|^[&n]*[pe].*V|F$"):
        return _Role.EVENT
    return _Role.TITLE if clause.tags.endswith("V") or clause.matches(r"V(?:[pe]|[v`0/]+$)") or reported else None


def _spaced_role(clause: _Clause, reported: bool, terse: bool) -> _Role | None:
    """`terse` allows the bare verbs of a commit subject: `add X`, `handle Y`."""
    main = compiled["[Rq]"].split(clause.tags, maxsplit=1)[0]
    if not _STATEMENT.isdisjoint(main) and not (terse and "n" in main):
        return _Role.OTHER
    if clause.matches(r"^[^xsmzQLKW`/]*[DFP]R"):  # confirmed that …
        return _Role.OTHER
    if clause.matches(r"^[✅&imHw#]*[DF]"):
        # `Deleted users stay…` and `Generated files live…` only open like reports.
        is_subject = clause.matches(r"^[DF][xm`]?[sQL](?:J[pbNma]|N|x[pbm][a0`/])") and clause.words[0].isascii()
        return _Role.OTHER if is_subject else _Role.EVENT
    if clause.matches(r"^[&imH]*P"):
        return _Role.OTHER if clause.has("lJNb0") or clause.may_have_verb or ":" in clause.gap else _Role.EVENT
    if verb := compiled["[DF]|(?<=w)P"].search(main):
        return _subject_first_role(clause, verb.start())
    if terse and clause.matches("^&?[IJZ]"):
        return _Role.EVENT
    if clause.matches(r"^[aQ#]{0,2}Z[^p]") and (clause.tags[0] == "Z" or "t" in clause.nouns[:2]):
        is_habit = not clause.words[0].isascii() and not clause.words[0].endswith("т")
        return _Role.OTHER if is_habit or clause.has("lbNJ") else _Role.EVENT
    if clause.tags[0] == "I" and not reported and clause.words[0].isascii():
        is_advice = clause.has("lbNRJi") or clause.matches("^IW[sQL]|^I[x`]?[sZ][ax`/0]") or clause.may_have_verb
        return _Role.OTHER if is_advice else _Role.TITLE
    return None


def _subject_first_role(clause: _Clause, verb: int) -> _Role:
    """`The page was added` is a report; `upstream removed the flag` and `auth implemented via JWT` are facts."""
    before, after = clause.tags[:verb], clause.tags[verb + 1 :]
    if clause.has("lN") and "w" not in before:
        return _Role.OTHER
    if "w" in before or ("t" in clause.nouns[:2] and len(before) <= 2):
        return _Role.EVENT
    if before[0] in "pe":
        return _Role.OTHER if not frozenset("0v").isdisjoint(before) else _Role.EVENT
    if after[:1] not in ("", "p", "b", "&", "m", "F", "D", "→") or clause.may_have_verb:
        return _Role.OTHER
    is_state = "s" in clause.nouns and after[:1] in ("p", "b", "m") and not clause.has("#hv")
    return _Role.DETAIL if is_state else _Role.EVENT


def _verbless_role(clause: _Clause, reported: bool, listing: bool) -> _Role:
    if clause.has("ESwHGlq") or clause.may_have_verb or clause.matches("^&?[JI]" if clause.gap != "," else "^&?J[a`/]"):
        return _Role.OTHER
    if clause.has("nPZ") and not clause.matches("^[^PZn]*[pa]P[xsmz]"):
        return _Role.OTHER
    if clause.unspaced and (clause.has("Nb") or clause.matches("J")):
        return _Role.OTHER
    names_work = clause.has("W") or "d" in clause.nouns or clause.matches("^[xm`]?Qp")
    if not reported:
        if clause.has("0%bNJ=>") or clause.matches("^z$"):
            return _Role.OTHER
        is_title = clause.has("W") or (names_work and not clause.has("`/"))
        return _Role.TITLE if is_title and len(clause.tags) > 1 else _Role.DETAIL
    if frozenset(".;:—•").isdisjoint(clause.gap):
        is_prose = (
            clause.unspaced and clause.gap == "," and not names_work and not clause.has("e") and clause.unknown > 3
        )
        return _Role.OTHER if is_prose or clause.matches("^&?N.") else _Role.DETAIL
    if clause.has("0%N=>") or clause.matches("^z$|z$(?<![xsm]z)"):
        return _Role.OTHER
    is_list = listing or clause.has("&") or not clause.unknown
    return _Role.DETAIL if names_work or clause.has("Qe") or (is_list and "." not in clause.gap) else _Role.OTHER


def _role(clause: _Clause, reported: bool, terse: bool, listing: bool) -> _Role:
    if not _KNOWLEDGE.isdisjoint(clause.tags):
        return _Role.OTHER
    if clause.tags[0] == "R" and reported and clause.gap == ",":
        return _Role.DETAIL
    if clause.tags[0] in "Rq":
        return _Role.OTHER
    if _is_wrap_up(clause, reported):
        return _Role.WRAP_UP
    role = _unspaced_role(clause, reported) if clause.unspaced else _spaced_role(clause, reported, terse)
    return role or _verbless_role(clause, reported, listing)


def _clauses(body: str) -> list[_Clause]:
    words = tokens(prose(body))
    tags = _REPORT.tags(words)
    found = compiled[_CLAUSE].finditer(tags)
    return [_Clause(part[1], words[part.start(2) : part.end()], part[2]) for part in found if part[2].strip("_")]


def is_report(body: str) -> bool:
    """Whether the text after a stamp only records work."""
    prefix = compiled[_COMMIT_PREFIX].match(body) if ":" in body[:60] or "：" in body[:60] else None
    clauses = _clauses(body[prefix.end() :] if prefix else body)
    roles: set[_Role] = set()
    terse = bool(prefix)
    unplaced = False
    for at, clause in enumerate(clauses):
        following = clauses[at + 1].gap if at + 1 < len(clauses) else ""
        if prefix and not at:
            if not _KNOWLEDGE.isdisjoint(clause.tags) or clause.matches("^[^Rq]*E"):
                return False
            role = _Role.EVENT
        else:
            role = _role(clause, bool(roles) or (unplaced and ":" not in clause.gap), terse, following == ",")
        if role is _Role.OTHER:
            return False
        terse = terse or (role is not _Role.DETAIL and clause.tags[0] in "IZ")
        if role is _Role.DETAIL:
            unplaced = unplaced or not roles
        elif role is not _Role.TITLE or not _defines(clause, clauses[at + 1 : at + 2]):
            roles.add(role)
    return bool(roles)


def _defines(title: _Clause, following: list[_Clause]) -> bool:
    """`Migrations: Alembic` and `Обновление — раз в час` give a value; they do not name work."""
    return bool(following) and following[0].gap in (":", "—") and len(title.tags) <= 2 and title.tags[0] != "I"
