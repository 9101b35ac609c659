"""Whether one entry may take back another, so that saying the first again is a new decision."""

import re
from functools import lru_cache

from memlint.classify.stamps import bare_text, split_stamp

_SHARED_WORDS = 0.4  # of the shorter entry's
_STEM_LETTERS = 4
_WORD = r"[\u3400-\u9fff]++|[^\W\d_\u3400-\u9fff]{2,}+"
_FUNCTION_WORDS = (
    "an|and|are|as|at|be|by|for|from|has|in|is|it|its|of|on|or|our|so|that|the|this|to|was|we|with"
    "|во|для|до|за|из|как|мы|на|от|по|при|со|что|это"
)
_CHANGE = (
    r"\b(?:instead|no longer|any ?more|not now|back to|rolled back|roll ?back|revert|revers|switch(?:ed|ing)"
    r"|(?:mov|migrat|chang)(?:ed|ing) (?:\w+ ){0,3}to|replaced|supersed|dropped|abandon|undid|undone|cancel|scrap"
    r"|stopped|gave up|changed (?:our|my|their) mind"
    r"|вместо|больше не|теперь|переш[её]?л|переход|переехал|верну[лт]|откат|отказ|отмен|замен|передумал)"
    r"|改[用为成回]|[换切][成到回用]|不再|回[滚退]|撤[销回]|放弃|弃用|取消|迁移到"
)


def may_reverse(other: str, entry: str, is_near: bool = False) -> bool:
    """It is about the same thing, or tells of a change. Next to `entry`, a change need not name what it changes."""
    ours, theirs = _stems(entry), _stems(other)
    shared = len(ours & theirs)
    if shared and shared >= _SHARED_WORDS * min(len(ours), len(theirs)):
        return True
    return bool(shared or is_near) and _tells_of_change(other)


def date_of(entry: str) -> str:
    """The date that the entry opens with, as `2026-03-04`; empty if there is none."""
    stamp = split_stamp(entry)[0]
    if found := re.search(r"(\d{4})[-./](\d\d?)[-./](\d\d?)", stamp):
        return f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}"
    found = re.search(r"(\d\d?)[-./](\d\d?)[-./](\d{4})", stamp)
    return f"{found[3]}-{found[2]:0>2}-{found[1]:0>2}" if found else ""


@lru_cache(maxsize=4096)
def _tells_of_change(text: str) -> bool:
    return bool(re.search(_CHANGE, text.casefold()))


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    stems: set[str] = set()
    for word in re.findall(_WORD, bare_text(text).casefold()):
        if "\u3400" <= word[0] <= "\u9fff":  # Chinese has no spaces, and most of its words have two characters.
            stems.update(word[index : index + 2] for index in range(max(1, len(word) - 1)))
        elif not re.fullmatch(_FUNCTION_WORDS, word):
            stems.add(word[:_STEM_LETTERS])
    return frozenset(stems)
