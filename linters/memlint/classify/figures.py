"""Reads one clause: does it give a figure from one run, and does it give anything else?"""

from memlint.classify.grammar import GRAMMAR
from memlint.classify.patterns import compiled
from memlint.classify.vocabulary import Vocabulary

FIGURES = Vocabulary(
    {
        "figure target": "G",
        "figure zero": "n",
        "figure test files": "T",
        "figure ordinal": "o",
        "figure tests": "t",
        "figure suite": "u",
        "figure passed": "p",
        "figure failed": "f",
        "figure coverage": "c",
        "figure files": "F",
        "figure lines": "L",
        "figure changed": "g",
        "figure diff": "i",
        "figure errors": "e",
        "figure linter": "l",
        "figure counter": "k",
        "figure filler": "z",
    },
    {
        **dict.fromkeys('`"~.;/[]•≈+', "_"),
        **dict.fromkeys(",)&", ","),
        **dict.fromkeys(":=(|—→", ":"),
        "<n>": "n",
        "<all>": "A",
        "<few>": "r",
        "<ratio>": "r",
        "<percent>": "%",
        "<whole>": "%",
        "<signed>": "s",
        "<diff>": "D",
        "<measure>": "m",
        "<path>": "/",
        "<name>": "/",
        "✅": "v",
        ">": "G",
    },
)
_WORDY = 7
_NUMBERS = frozenset("nAr%sD")
_ORDER = "(?:^|^.{1,3}:)(?:[IJ][a0]|Wa|Jx[axs`Q]{1,4}[(])"  # over the tags of `grammar`

# Patterns over the tags above.
_RESULT = (
    r"(?<!o)[nAr]k?[zxu/]{0,2}[tu]{1,2}[zk:]{0,3}[pv]"  # 245 unit tests passed
    r"|(?<!o)[nA]k?z?p(?!x{2})|(?<!o)Ap|Av|pz?:?A|^[z:v]*+rp|rp(?:$|[,:])"  # 339/339 pass
    r"|(?<!o)nk?[zxp],?nk?f|Fz?[/x]A|z/A"
    r"|[tu][z:]{0,3}p{1,2}[z:v/]{0,3}(?:[Ar%]|n(?![xL]))|pz?:%:[Ar]|%p(?!x)"  # pass rate: 194/194
    r"|[tu][z:v/]{0,3}A|[tu][z:v]{0,3}r(?![xL])"  # pytest (25/25)
    r"|p:?nk?[zu]?t|(?<!o)npt|(?<!o)rk?[zu]?t|[tu][zx/]{0,3}p[z:]?r|[tu][zx/:]{0,4}:r,|u[zx/]{0,3}r$"
)
_FAILURES = r"(?<!o)[nr]k?z?[tu]{1,2}z{0,2}f|[tu][z:]{0,2}nk?f|[tu]f:nk|f:?nk?t"
_COUNT = (
    r"(?<!o)[nAsr](?:k[zugx]{0,3}t(?!x)|[zug]{0,2}[x/]?[zu]{0,2}t)"  # 12 new parser tests
    r"|tz{0,2}:[zv]?[ns](?![xL])|tgs?nk|:nu,|^[zv:,x/]{0,3}A(?!x)|[tulp].{0,8}A|A.{0,3}[tup]"
    r"|[tu]z{1,4}:?n[zx:]{1,2}n(?![xL])|^(?:[tu]n,){2}|[tu]x?:s"
    r"|(?<!o)nug|gz?nu|n[zx]?T[z:]n|(?:^|[g:,])[ns]k?[zu]?T(?!x)"
)
_COVERAGE = (
    r"(?<!x)c[ztuoL:v]{0,5}(?:/[z:]{1,3}|[/x]{1,2}z{2,3})?%(?!:?x{3})"  # coverage rose to 91%
    r"|^cx{1,2}z{1,2}%|^cz?[ns]k?x?,?z%|c.{0,8}%:%|[tu]z%c|%[zo]?[tu]{1,2}c|%[zo]{0,2}c(?!x)|[tu]c[zx/:]{0,4}%|c[zx]{0,2}z%[z:]{1,3}%"
)
_DIFF = (
    r"(?<!o)nk?[ztu]?Fz?g|g[z:]{0,2}nk?[ztu]?F|Fg[z:]{0,2}n(?![xL])"  # 7 files changed
    r"|D|ss(?:z?nk?)?[LF]?,?$|[FL][:,z]?ss|ni|sL|Lz?:s|(?<!o)nLz?g|g[z:]{0,2}nL|nk?F[:,z]{0,2}[sn]L"
    r"|gz{1,2}nL|nL[zG,]nk?F|nk?F,nL|znL?[zg]{1,2}nL|nL?:nL|nL:z?nL"  # from 429 lines to 280 lines
)
_LINT = r"l[zv:p/,]{0,5}nk?[zl]?e|v:?ne|/:ne,?$|(?<!o)nk?z?l{1,2}e|le[z:]{1,3}n|ne,nz?e"
# Each pattern after the tags that it needs, so that few are ever compiled or tried.
_PATTERNS = (("pAvr", _RESULT), ("tATu", _COUNT), ("c", _COVERAGE), ("FLDis", _DIFF), ("f", _FAILURES), ("e", _LINT))
_NUMBER_NEAR_SUBJECT = (
    r"[AD]|[nrs].{0,6}[tuTpfe]|[ns].{0,2}[FLi]|[tupf].{0,7}[nr%s]|[FLe].{0,3}[ns]|ss|c.{0,10}%|%.{0,3}[cp]"
)


def may_be_figure(tags: str) -> bool:
    """A quick test for a whole entry, which most fail."""
    return not _NUMBERS.isdisjoint(tags) and compiled[_NUMBER_NEAR_SUBJECT].search(tags) is not None


def figure_tags(words: list[str]) -> str:
    return FIGURES.tags(words).replace("_", "")


def has_figure(words: list[str], tags: str) -> bool:
    """Whether the clause gives a measured figure. A target, threshold or condition is none."""
    if not may_be_figure(tags):
        return False
    present = set(tags)
    matches = (compiled[pattern].search(tags) for needs, pattern in _PATTERNS if not present.isdisjoint(needs))
    found = next(filter(None, matches), None)
    if not found:
        return False
    grammar = GRAMMAR.tags(words)
    if "%c" in tags and "t" not in tags and "u" not in tags and "S" in grammar:
        return False  # the scanner provides 60% coverage
    if _is_order(grammar):
        return False
    if "<whole>" in words and found.group()[0] + found.group()[-1] == "%c" and not _reports_event(grammar):
        return False  # "100% coverage" is an aim or a figure of speech more often than a measurement.
    if is_result(tags):
        is_quoted_output = "`" in words and "S" in GRAMMAR.tags(words[: words.index("`")])  # pytest prints `3 passed`
        return not is_quoted_output and "G" not in tags[max(0, found.start() - 6) : found.end() + 1]
    is_target = "G" in tags[: found.end()] + tags[found.end() : found.end() + 4].partition(":")[0]
    if is_target or _is_other_number(words, tags):
        return False
    return is_bare(tags) or not _is_lasting(grammar, tags)


def is_result(tags: str) -> bool:
    """Whether the figure counts passing tests, which only a run can."""
    return not frozenset("pAvr").isdisjoint(tags) and bool(compiled[_RESULT].search(tags))


def is_bare(tags: str) -> bool:
    """Whether the clause holds only numbers and the words that go with figures."""
    return "x" not in tags and "/" not in tags and "G" not in tags


def _reports_event(grammar: str) -> bool:
    return not frozenset("DFA✅").isdisjoint(grammar)


def _is_other_number(words: list[str], tags: str) -> bool:
    """`3-5 lines` is a range, `2 s x 50 tests` a sum, and `rooms valid 16/16` counts something else."""
    if "—" in words and "→" not in words and compiled["^[^tsDg]*n:nL"].match(tags):
        return True
    return "×" in words or ("A" in tags and tags.count("x") > 1 and frozenset("tTulpv").isdisjoint(tags))


def _is_lasting(grammar: str, tags: str) -> bool:
    """A count in passing, in a clause that is about something else and reports nothing."""
    if _states_a_fact(grammar):
        return True
    return tags.count("x") >= _WORDY and not tags.startswith("nt") and frozenset("DFVA✅").isdisjoint(grammar)


def _is_order(grammar: str) -> bool:
    """`Task: migrate 7 tests` and `run the suite (12 specs)` count work to do."""
    return compiled[_ORDER].match(grammar) is not None and frozenset("DF✅").isdisjoint(grammar)


def _states_a_fact(grammar: str) -> bool:
    """`The 3 slow tests need Docker` counts tests, but describes the project rather than a run."""
    opening = grammar.partition(":")[0].partition("(")[0]
    return not frozenset("MCSE").isdisjoint(opening) and frozenset("DFA").isdisjoint(opening)
