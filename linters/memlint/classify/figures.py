"""Reads one clause: does it give a figure from one run, and does it say anything else?

Each word gets one tag. A number is a figure if the right tags stand near it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from functools import cache, lru_cache
from itertools import compress, count

from memlint.text.memo import Memo
from memlint.text.words import Words, prose_words, text_of, word_of


class Tag(StrEnum):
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


Tags = Sequence[Tag]

_SIGNS = {
    "<n>": Tag.COUNT,
    **dict.fromkeys(["<ratio>", "<all>", "<few>"], Tag.RATIO),
    "<percent>": Tag.PERCENT,
    "<whole>": Tag.WHOLE,
    "<signed>": Tag.SIGNED,
    "<diff>": Tag.DIFF,
    **dict.fromkeys(":=(|—", Tag.COLON),
    "→": Tag.ARROW,
    "∅": Tag.ZERO,
    **dict.fromkeys(",)&;", Tag.COMMA),
    **dict.fromkeys(["`", "<path>", "<name>"], Tag.NAME),
    **dict.fromkeys(["<measure>", *"~./≈+"], Tag.FILLER),
    "✅": Tag.CLEAN,
    "⚠": Tag.FAILED,
    ">": Tag.TARGET,
}
_LONE_ZERO = r"(?<![\d.,/:#a-zA-Z_-])0(?![\d/a-zA-Z_]|[.,:]\d)"
_DECIMAL = r"(?<![\w.])\d++\.\d++(?![\w.%/])"  # a version, a section or a time, and never a count
_REACH = 7  # how many words on each side of a number can bear on it

NUMBERS = frozenset({Tag.COUNT, Tag.RATIO, Tag.PERCENT, Tag.WHOLE, Tag.SIGNED, Tag.ZERO})
_TESTING = frozenset({Tag.TESTS, Tag.SUITE, Tag.TEST_TOOL})
_SUBJECTS = _TESTING | {Tag.PASSED, Tag.COVERAGE, Tag.FILES, Tag.LINES, Tag.DIFF, Tag.ERRORS}
_LISTED = [tag for tag in Tag if tag.startswith("figure ")]
_MODIFIERS = frozenset({Tag.NAME, Tag.OTHER})
_KNOWN = frozenset(Tag) - _MODIFIERS
_LINKS = frozenset({Tag.FILLER, Tag.COLON, Tag.CLEAN})


def _tag(word: str) -> Tag:
    if not word[0].isalpha():
        return _SIGNS.get(word, Tag.OTHER)
    if "-" in word.rstrip("-") and Tag.TESTS in word_of(word.rstrip("-").rpartition("-")[2]).classes:  # `unit-tests`
        return Tag.TESTS
    return _tag_by_classes(word_of(word).classes)


@cache
def _tag_by_classes(classes: frozenset[str]) -> Tag:
    return next(filter(classes.__contains__, _LISTED), Tag.OTHER)


_tag_of = Memo(_tag)


def _tags(found: Words) -> Tags:
    return tuple(map(_tag_of.__getitem__, map(text_of, found)))


@lru_cache(maxsize=256)  # Finding and cutting ask about the same clauses.
def tags_of(text: str) -> Tags:
    """The tag of each word of a clause."""
    text = text.lower()  # In lower case `ESLint` is a word, and not a name from the code.
    if "." in text:
        text = re.sub(_DECIMAL, "1s", text)
    if "0" in text:
        text = re.sub(_LONE_ZERO, " ∅ ", text)
    return _tags(prose_words(text))


def counts_something(found: Words) -> bool:
    """Whether a number stands near something that a run counts. Only such words can hold a figure."""
    tags = _tags(found)
    if _SUBJECTS.isdisjoint(tags):
        return False
    return Tag.DIFF in tags or any(_is_near_subject(*number) for number in _numbers(tags))


def _is_near_subject(number: Tag, before: Tags, after: Tags) -> bool:
    if number in (Tag.PERCENT, Tag.WHOLE):
        return Tag.COVERAGE in before or _meets(after, {Tag.COVERAGE, Tag.PASSED, Tag.CLEAN}, _KNOWN, modifiers=2)
    return (
        _meets(after, {Tag.TESTS, Tag.PASSED}, _KNOWN, modifiers=3)
        or _meets(after, _SUBJECTS, _KNOWN, modifiers=1)
        or _meets(before, _SUBJECTS, _KNOWN, modifiers=int(number is Tag.RATIO))
    )


def _meets(side: Tags, wanted: Collection[Tag], past: Collection[Tag] = (), modifiers: int = 0) -> bool:
    """Whether a wanted tag comes first on this side of a number, but for `past` and a few unknown words."""
    for tag in side:
        if tag in wanted:
            return True
        if tag not in past:
            modifiers -= 1
            if modifiers < 0 or tag not in _MODIFIERS:
                return False
    return False


def _counts_passes(number: Tag, before: Tags, after: Tags) -> bool:
    """`245 unit tests passed`, `339/339 pass`, `pass rate: 194/194`, `pytest (25/25)`"""
    about_tests = not _TESTING.isdisjoint([*before, *after]) or Tag.RATIO in after[:2]
    if number is Tag.ZERO:
        return False  # A run in which nothing passed is a symptom.
    if _meets(after, {Tag.PASSED}, {Tag.FILLER, *_TESTING}, modifiers=2 if about_tests else 0):
        return about_tests or number is Tag.RATIO or not _meets(after[1:], _MODIFIERS)  # not `2 pass filters`
    if number in (Tag.PERCENT, Tag.WHOLE) and _meets(after, {Tag.CLEAN}, _TESTING) and about_tests:
        return True  # `100% unit test success`
    if number is Tag.RATIO:
        return _meets(before, {Tag.PASSED, *_TESTING}, _LINKS, modifiers=1) or _meets(after, _TESTING)
    return about_tests and _meets(before, {Tag.PASSED}, _LINKS) and not _meets(after, _MODIFIERS)


def _counts_tests(number: Tag, before: Tags, after: Tags) -> bool:
    """`12 new parser tests`, `6 test files`, `tests: 88`"""
    if number not in (Tag.COUNT, Tag.RATIO, Tag.SIGNED):
        return False
    if _meets(after, {Tag.TESTS}, {Tag.FILLER, Tag.CHANGED, Tag.ORDINAL, *_TESTING}, modifiers=1):
        return after[0] not in _MODIFIERS or after[1] in _TESTING  # not `3 kinds of tests`
    if _meets(before, {Tag.COLON, Tag.CHANGED}) and _meets(after, {Tag.TESTS}, _TESTING, modifiers=3):
        return True  # `added 12 slow cache key tests`
    if _meets(after, {Tag.SUITE}, {Tag.FILLER}):
        is_news = number is Tag.SIGNED or Tag.COLON in before[:1] or Tag.CHANGED in [*before[:2], *after[:4]]
        return is_news and (is_bare(after) or _meets(after[1:], {Tag.FILES, Tag.SUITE}, {Tag.FILLER}))
    is_labelled = Tag.COLON in before[:2] and _meets(before, {Tag.TESTS}, {Tag.CHANGED, *_LINKS})
    return is_labelled and len(before) < _REACH and not _meets(after, {Tag.LINES, Tag.ERRORS, *_MODIFIERS})


def _measures_coverage(number: Tag, before: Tags, after: Tags) -> bool:
    """`85% coverage`, `coverage rose to 91%`, but not `documentation coverage is 60%`"""
    if number is Tag.WHOLE and _TESTING.isdisjoint([*before, *after]) and Tag.COVERAGE not in before:
        return False  # `100% coverage` is a figure of speech more often than a measurement.
    if number not in (Tag.PERCENT, Tag.WHOLE):
        return False
    if _meets(after, {Tag.COVERAGE}, {Tag.FILLER, *_TESTING}):
        return True
    if Tag.COVERAGE in before and _meets(before[:2], {Tag.ARROW, Tag.FILLER}) and Tag.PERCENT in before[:2]:
        return True  # From one value to another, whatever is covered.
    if not _meets(before, {Tag.COVERAGE}, {Tag.NAME, Tag.LINES, Tag.ZERO, Tag.ARROW, *_LINKS, *_TESTING}):
        return False
    return not _meets(before[before.index(Tag.COVERAGE) + 1 :], {Tag.OTHER})


def _measures_change(number: Tag, before: Tags, after: Tags) -> bool:
    """`7 files changed`, `files changed: 7`, `deleted 7 old files`, `+60 lines`, `+420 -180`"""
    sizes = {Tag.FILES, Tag.LINES}
    if number is Tag.SIGNED:
        return _meets(after, {Tag.SIGNED, *sizes}, {Tag.FILLER}) and not sizes.isdisjoint([*before, *after])
    if number is not Tag.COUNT:
        return False
    if _meets(after, {Tag.DIFF}) or (_meets(before, {Tag.CHANGED}) and _meets(after, {Tag.FILES}, modifiers=1)):
        return True
    if _meets(after, {Tag.FILES}, {Tag.FILLER}):
        return _meets(after, {Tag.CHANGED}, {Tag.FILLER, *sizes}) or _meets(before, {Tag.CHANGED}, _LINKS)
    is_labelled = _meets(before, {Tag.CHANGED}, {*_LINKS, *sizes}) and _meets(before, sizes, {Tag.CHANGED, *_LINKS})
    return is_labelled and Tag.COLON in before[:2] and not _meets(after, _MODIFIERS)


def _counts_lint(number: Tag, before: Tags, after: Tags) -> bool:
    """`0 lint errors`, `mypy: 3 errors`, `lint warnings: 84 → 0`"""
    is_labelled = Tag.COLON in before[:2] and _meets(before, {Tag.ERRORS}, {Tag.CHANGED, *_LINKS})
    if is_labelled and number in (Tag.COUNT, Tag.ZERO) and not _meets(after, _MODIFIERS):
        return Tag.LINTER in before or Tag.ARROW in after[:2]
    if number not in (Tag.COUNT, Tag.ZERO) or not _meets(after, {Tag.ERRORS}, {Tag.LINTER, Tag.FILLER}):
        return False
    if number is Tag.ZERO:
        checks = {Tag.NAME, Tag.CLEAN, Tag.PASSED}
        return Tag.LINTER in [*before, *after] or _meets(before, checks, {Tag.ARROW, Tag.COLON})
    return Tag.LINTER in [*before, *after] and is_bare([*before, *after])  # With more words it is an open problem.


def _numbers(tags: Tags) -> Iterator[tuple[Tag, Tags, Tags]]:
    """Each number that may be a measurement, with the tags on each side of it, nearest first."""
    for at in compress(count(), map(NUMBERS.__contains__, tags)):
        if not (at and tags[at - 1] is Tag.ORDINAL):
            yield tags[at], tags[max(0, at - _REACH) : at][::-1], tags[at + 1 : at + 1 + _REACH]


def has_number(tags: Tags) -> bool:
    return not NUMBERS.isdisjoint(tags) or Tag.DIFF in tags


def is_result(tags: Tags) -> bool:
    """Whether the clause counts passing tests, which only a run can."""
    if Tag.PASSED not in tags and _TESTING.isdisjoint(tags) and Tag.RATIO not in tags:
        return False
    return any(_counts_passes(*number) and Tag.TARGET not in number[1] for number in _numbers(tags))


def counts_lines(tags: Tags) -> bool:
    """Whether the words give the length of something, and not the size of a change."""
    if Tag.LINES not in tags or Tag.CHANGED in tags or Tag.DIFF in tags:
        return False
    return any(number is Tag.COUNT and _meets(after, {Tag.LINES}) for number, _, after in _numbers(tags))


def describes_a_suite(tags: Tags) -> bool:
    """`The smoke suite is 14 tests` is about that suite."""
    return any(number is Tag.COUNT and Tag.SUITE in before for number, before, _ in _numbers(tags))


def announces_result(tags: Tags) -> bool:
    """Whether a result may come next, as after `pytest`, `Checks:` or an arrow."""
    return _meets(tags[::-1], {Tag.COLON, Tag.ARROW, *_TESTING})


def has_figure(tags: Tags) -> bool:
    """Whether the clause gives a measured figure. A target is none, and failing tests are an open problem.

    A plain size, such as `85 lines`, describes the project.
    """
    if is_result(tags):
        return True
    if Tag.TARGET in tags or tells_of_failure(tags):
        return False
    kinds = [_counts_tests, _measures_coverage, _measures_change, _counts_lint]
    is_diff = Tag.DIFF in tags and not {Tag.FILES, Tag.LINES}.isdisjoint(tags)
    return is_diff or any(kind(*number) for number in _numbers(tags) for kind in kinds)


def tells_of_failure(tags: Tags) -> bool:
    """`2 failed` or `breaking 7 tests`, but not `0 failed` or `no regressions`."""
    none = {Tag.ZERO, Tag.NONE}
    return Tag.FAILED in tags and any(
        tag is Tag.FAILED and none.isdisjoint(tags[max(0, at - 2) : at]) and not _meets(tags[at + 1 :], none, _LINKS)
        for at, tag in enumerate(tags)
    )


def is_bare(tags: Tags) -> bool:
    """Whether the clause holds only numbers and the words that go with figures.

    A result may name its tests, as in `161 API tests pass`. In `3 slow tests` that word is the news.
    """
    if Tag.TARGET in tags or Tag.ORDINAL in tags:
        return False
    unknown = tags.count(Tag.OTHER) + tags.count(Tag.NAME)
    if not unknown or unknown > 2 or not is_result(tags):
        return not unknown
    return all(
        _meets(tags[at:], {Tag.TESTS}, _TESTING, modifiers=2) and _meets(tags[at::-1], NUMBERS, _TESTING, modifiers=2)
        for at, tag in enumerate(tags)
        if tag in _MODIFIERS
    )
