"""Reads one clause: does it give a figure from one run, and does it say anything else?

Each word gets one role. A number is a figure if the right roles stand near it.
"""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import chain, compress, count

from memlint.classify.cues import classes_of
from memlint.classify.memo import CHUNKS_KEPT, Memo, compiled
from memlint.classify.words import prose, tokens_of


class Role(StrEnum):
    """A value that begins with `figure` is a class in the language files. A word takes the first that lists it."""

    TESTS = "figure tests"
    SUITE = "figure suite"
    TEST_TOOL = "figure test tool"
    PASSED = "figure passed"
    CLEAN = "figure clean"
    FAILED = "figure failed"
    SKIPPED = "figure skipped"
    COVERAGE = "figure coverage"
    FILES = "figure files"
    LINES = "figure lines"
    DIFF = "figure diff"
    CHANGED = "figure changed"
    ERRORS = "figure errors"
    LINTER = "figure linter"
    ZERO = "figure zero"
    NONE = "figure none"
    FILLER = "figure filler"
    ORDINAL = "figure ordinal"
    TARGET = "figure target"
    COUNT = "count"
    RATIO = "ratio"
    PERCENT = "percent"
    WHOLE = "whole"
    SIGNED = "signed"
    COLON = "colon"
    ARROW = "arrow"
    COMMA = "comma"
    NAME = "name"
    OTHER = "other"


Roles = Sequence[Role]

_SIGNS = {
    "<n>": Role.COUNT,
    **dict.fromkeys(["<ratio>", "<all>", "<few>"], Role.RATIO),
    "<percent>": Role.PERCENT,
    "<whole>": Role.WHOLE,
    "<signed>": Role.SIGNED,
    "<diff>": Role.DIFF,
    **dict.fromkeys(":=(|—", Role.COLON),
    "→": Role.ARROW,
    **dict.fromkeys(",)&;", Role.COMMA),
    **dict.fromkeys(["`", "<path>", "<name>"], Role.NAME),
    **dict.fromkeys(["<measure>", *"~./≈+"], Role.FILLER),
    "✅": Role.CLEAN,
    "⚠": Role.FAILED,
    ">": Role.TARGET,
}
_LONE_ZERO = r"(?<![\d.,/:#a-zA-Z_-])0(?![\d/a-zA-Z_]|[.,:]\d)"
_DECIMAL = r"(?<![\w.])\d++\.\d++(?![\w.%/])"  # a version, a section or a time, and never a count
_REACH = 7  # how many words on each side of a number can bear on it

NUMBERS = frozenset({Role.COUNT, Role.RATIO, Role.PERCENT, Role.WHOLE, Role.SIGNED, Role.ZERO})
_TESTING = frozenset({Role.TESTS, Role.SUITE, Role.TEST_TOOL})
_SUBJECTS = _TESTING | {Role.PASSED, Role.COVERAGE, Role.FILES, Role.LINES, Role.DIFF, Role.ERRORS}
_LISTED = [role for role in Role if role.startswith("figure ")]
_MODIFIERS = frozenset({Role.NAME, Role.OTHER})
_KNOWN = frozenset(Role) - _MODIFIERS
_LINKS = frozenset({Role.FILLER, Role.COLON, Role.CLEAN})


def _role(word: str) -> Role:
    if "-" in word and Role.TESTS in classes_of(word.rpartition("-")[2]):  # `unit-tests`
        return Role.TESTS
    return _SIGNS.get(word) or _role_of_classes[classes_of(word)]


_role_of: Memo[str, Role] = Memo(_role)
_roles_of_chunk: Memo[str, Roles] = Memo(lambda chunk: tuple(map(_role_of.__getitem__, tokens_of[chunk])), CHUNKS_KEPT)
_role_of_classes: Memo[frozenset[str], Role] = Memo(
    lambda classes: next(filter(classes.__contains__, _LISTED), Role.OTHER)
)


@lru_cache(maxsize=256)  # Finding and cutting ask about the same clauses.
def roles_of(text: str) -> Roles:
    text = text.lower()  # In lower case `ESLint` is a word, and not a name from the code.
    if "." in text:
        text = compiled[_DECIMAL].sub("1s", text)
    if "0" in text:
        text = compiled[_LONE_ZERO].sub(" zero ", text)
    return tuple(chain.from_iterable(map(_roles_of_chunk.__getitem__, prose(text).split())))


def figure_parts(word: str) -> tuple[bool, bool]:
    """Whether the word is a number, and whether it names what a run counts. An entry with a figure has both."""
    role = _role_of[word]
    return has_number((role,)), role in _SUBJECTS


@lru_cache(maxsize=64)  # An entry is often one sentence.
def may_hold_figure(text: str) -> bool:
    """A quick test: a number stands near something that a run counts."""
    if not (compiled["[0-9]"].search(text) or "ero " in text or "零" in text):
        return False
    roles = list(chain.from_iterable(map(_roles_of_chunk.__getitem__, prose(text).split())))
    if _SUBJECTS.isdisjoint(roles):
        return False
    return Role.DIFF in roles or any(_is_near_subject(*number) for number in _numbers(roles))


def _is_near_subject(number: Role, before: Roles, after: Roles) -> bool:
    if number in (Role.PERCENT, Role.WHOLE):
        return Role.COVERAGE in before or _meets(after, {Role.COVERAGE, Role.PASSED, Role.CLEAN}, _KNOWN, modifiers=2)
    return (
        _meets(after, {Role.TESTS, Role.PASSED}, _KNOWN, modifiers=3)
        or _meets(after, _SUBJECTS, _KNOWN, modifiers=1)
        or _meets(before, _SUBJECTS, _KNOWN, modifiers=int(number is Role.RATIO))
    )


def _meets(side: Roles, wanted: Collection[Role], past: Collection[Role] = (), modifiers: int = 0) -> bool:
    """Whether a wanted role comes first on this side of a number, but for `past` and a few unknown words."""
    for role in side:
        if role in wanted:
            return True
        if role not in past:
            modifiers -= 1
            if modifiers < 0 or role not in _MODIFIERS:
                return False
    return False


def _counts_passes(number: Role, before: Roles, after: Roles) -> bool:
    """`245 unit tests passed`, `339/339 pass`, `pass rate: 194/194`, `pytest (25/25)`"""
    about_tests = not _TESTING.isdisjoint([*before, *after]) or Role.RATIO in after[:2]
    if number is Role.ZERO:
        return False  # A run in which nothing passed is a symptom.
    if _meets(after, {Role.PASSED}, {Role.FILLER, *_TESTING}, modifiers=2 if about_tests else 0):
        return about_tests or number is Role.RATIO or not _meets(after[1:], _MODIFIERS)  # not `2 pass filters`
    if number in (Role.PERCENT, Role.WHOLE) and _meets(after, {Role.CLEAN}, _TESTING) and about_tests:
        return True  # `100% unit test success`
    if number is Role.RATIO:
        return _meets(before, {Role.PASSED, *_TESTING}, _LINKS, modifiers=1) or _meets(after, _TESTING)
    return about_tests and _meets(before, {Role.PASSED}, _LINKS) and not _meets(after, _MODIFIERS)


def _counts_tests(number: Role, before: Roles, after: Roles) -> bool:
    """`12 new parser tests`, `6 test files`, `tests: 88`"""
    if number not in (Role.COUNT, Role.RATIO, Role.SIGNED):
        return False
    if _meets(after, {Role.TESTS}, {Role.FILLER, Role.CHANGED, Role.ORDINAL, *_TESTING}, modifiers=1):
        return after[0] not in _MODIFIERS or after[1] in _TESTING  # not `3 kinds of tests`
    if _meets(before, {Role.COLON, Role.CHANGED}) and _meets(after, {Role.TESTS}, _TESTING, modifiers=3):
        return True  # `added 12 slow cache key tests`
    if _meets(after, {Role.SUITE}, {Role.FILLER}):
        is_news = (
            number is Role.SIGNED or not before or before[0] is Role.COLON or Role.CHANGED in [*before[:2], *after[:4]]
        )
        return is_news and (is_bare(after) or _meets(after[1:], {Role.FILES, Role.SUITE}, {Role.FILLER}))
    is_labelled = Role.COLON in before[:2] and _meets(before, {Role.TESTS}, {Role.CHANGED, *_LINKS})
    return is_labelled and len(before) < _REACH and not _meets(after, {Role.LINES, Role.ERRORS, *_MODIFIERS})


def _measures_coverage(number: Role, before: Roles, after: Roles) -> bool:
    """`85% coverage`, `coverage rose to 91%`, but not `documentation coverage is 60%`"""
    if number is Role.WHOLE and _TESTING.isdisjoint([*before, *after]) and Role.COVERAGE not in before:
        return False  # `100% coverage` is a figure of speech more often than a measurement.
    if number not in (Role.PERCENT, Role.WHOLE):
        return False
    if _meets(after, {Role.COVERAGE}, {Role.FILLER, *_TESTING}):
        return True
    if Role.COVERAGE in before and _meets(before[:2], {Role.ARROW, Role.FILLER}) and Role.PERCENT in before[:2]:
        return True  # From one value to another, whatever is covered.
    if not _meets(before, {Role.COVERAGE}, {Role.NAME, Role.LINES, Role.ZERO, Role.ARROW, *_LINKS, *_TESTING}):
        return False
    return not _meets(before[before.index(Role.COVERAGE) + 1 :], {Role.OTHER})


def _measures_change(number: Role, before: Roles, after: Roles) -> bool:
    """`7 files changed`, `files changed: 7`, `deleted 7 old files`, `+60 lines`, `623 → 424 lines`, `+420 -180`"""
    sizes = {Role.FILES, Role.LINES}
    if number is Role.SIGNED:
        return _meets(after, {Role.SIGNED, *sizes}, {Role.FILLER}) and not sizes.isdisjoint([*before, *after])
    if number is not Role.COUNT:
        return False
    if _meets(after, {Role.DIFF}) or (_meets(before, {Role.CHANGED}) and _meets(after, {Role.FILES}, modifiers=1)):
        return True
    if _meets(after, sizes, {Role.FILLER}):
        was = _meets(before, {Role.ARROW}, {Role.FILLER}) and Role.COUNT in before[:4] and Role.LINES in after[:2]
        return was or _meets(after, {Role.CHANGED}, {Role.FILLER, *sizes}) or _meets(before, {Role.CHANGED}, _LINKS)
    is_labelled = _meets(before, {Role.CHANGED}, {*_LINKS, *sizes}) and _meets(before, sizes, {Role.CHANGED, *_LINKS})
    return is_labelled and Role.COLON in before[:2] and not _meets(after, _MODIFIERS)


def _gives_size(number: Role, before: Roles, after: Roles) -> bool:
    """`85 lines`, `files: 7`"""
    is_labelled = list(before[:2]) == [Role.COLON, Role.FILES] and not after
    return number is Role.COUNT and (is_labelled or _meets(after, {Role.FILES, Role.LINES}, {Role.FILLER}))


def _counts_lint(number: Role, before: Roles, after: Roles) -> bool:
    """`0 lint errors`, `mypy: 3 errors`, `lint warnings: 84 → 0`"""
    is_labelled = Role.COLON in before[:2] and _meets(before, {Role.ERRORS}, {Role.CHANGED, *_LINKS})
    if is_labelled and number in (Role.COUNT, Role.ZERO) and not _meets(after, _MODIFIERS):
        return Role.LINTER in before or Role.ARROW in after[:2]
    if number not in (Role.COUNT, Role.ZERO) or not _meets(after, {Role.ERRORS}, {Role.LINTER, Role.FILLER}):
        return False
    if number is Role.ZERO:
        checks = {Role.NAME, Role.CLEAN, Role.PASSED}
        return Role.LINTER in [*before, *after] or _meets(before, checks, {Role.ARROW, Role.COLON})
    return Role.LINTER in [*before, *after] and is_bare([*before, *after])  # With more words it is an open problem.


def _numbers(roles: Roles) -> Iterator[tuple[Role, Roles, Roles]]:
    """Each number that may be a measurement, with the roles on each side of it, nearest first."""
    for at in compress(count(), map(NUMBERS.__contains__, roles)):
        if not (at and roles[at - 1] is Role.ORDINAL):
            yield roles[at], roles[max(0, at - _REACH) : at][::-1], roles[at + 1 : at + 1 + _REACH]


def has_number(roles: Roles) -> bool:
    return not NUMBERS.isdisjoint(roles) or Role.DIFF in roles


def is_result(roles: Roles) -> bool:
    """Whether the clause counts passing tests, which only a run can."""
    if Role.PASSED not in roles and _TESTING.isdisjoint(roles) and Role.RATIO not in roles:
        return False
    return any(_counts_passes(*number) and Role.TARGET not in number[1] for number in _numbers(roles))


def announces_result(roles: Roles) -> bool:
    """Whether a result may come next, as after `pytest`, `Checks:` or an arrow."""
    return _meets(roles[::-1], {Role.COLON, Role.ARROW, *_TESTING})


def has_figure(roles: Roles, lists_changes: bool = False) -> bool:
    """Whether the clause gives a measured figure. A target is none, and failing tests are an open problem.

    A plain size, such as `85 lines`, describes the project, except where the text lists changes.
    """
    if is_result(roles):
        return True
    if Role.TARGET in roles or tells_of_failure(roles):
        return False
    kinds = [_counts_tests, _measures_coverage, _measures_change, _counts_lint] + [_gives_size] * lists_changes
    is_diff = Role.DIFF in roles and not {Role.FILES, Role.LINES}.isdisjoint(roles)
    return is_diff or any(kind(*number) for number in _numbers(roles) for kind in kinds)


def tells_of_failure(roles: Roles) -> bool:
    """`2 failed` or `breaking 7 tests`, but not `0 failed` or `no regressions`."""
    none = {Role.ZERO, Role.NONE}
    return Role.FAILED in roles and any(
        role is Role.FAILED
        and none.isdisjoint(roles[max(0, at - 2) : at])
        and not _meets(roles[at + 1 :], none, _LINKS)
        for at, role in enumerate(roles)
    )


def is_bare(roles: Roles) -> bool:
    """Whether the clause holds only numbers and the words that go with figures.

    A result may name its tests, as in `161 API tests pass`. In `3 slow tests` that word is the news.
    """
    if Role.TARGET in roles or Role.ORDINAL in roles:
        return False
    unknown = roles.count(Role.OTHER) + roles.count(Role.NAME)
    if not unknown or unknown > 2 or not is_result(roles):
        return not unknown
    return all(
        _meets(roles[at:], {Role.TESTS}, _TESTING, modifiers=2)
        and _meets(roles[at::-1], NUMBERS, _TESTING, modifiers=2)
        for at, role in enumerate(roles)
        if role in _MODIFIERS
    )
