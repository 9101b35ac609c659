"""What the fitted model sees of an entry and of its headings. Fitting and judging share this file."""

from collections.abc import Iterable
from operator import add

from memlint.classify.reading import Reading

Group = tuple[str, Iterable[str], int]
"""A letter that names a kind of feature, the features present, and the weight of each in `UNIT`s."""

UNIT = 32
WORD_GROUPS = "wlhc"
"""The groups whose features are words. They are stemmed before they are looked up."""

_FLATTEN = str.maketrans({"_": None, **dict.fromkeys('sm`/"', "x")})
_NOT_VERBS = str.maketrans(dict.fromkeys('x_sm`/"BCUXYGTlNAHnirpa&QLK.,;:()—→•?=¶⬜⚠>|01%d#hv'))
_KNOWLEDGE_TAGS = "BMCUXYOTN"
_EVENT_TAGS = "DFVA✅"
_HEADING_SIGNALS = frozenset("DFd#✅OKYGVWhvBMXL")
_LONGEST_LABEL = 8


def shared(count: int, weight: float = 1.0) -> int:
    """Many features share their say, so that a long entry is not certain by length alone."""
    return max(1, round(UNIT * weight * (8 / (count + 3)) ** 0.5))


def tag_pairs(tags: str) -> set[str]:
    return set(map(add, "^" + tags, tags + "$"))


def entry_features(entry: Reading) -> list[Group]:
    words, tags, form = entry.words, entry.tags, entry.form
    vocabulary = set(words)
    pairs = tag_pairs(tags.translate(_FLATTEN))
    verbs = tags.translate(_NOT_VERBS)
    knowledge = sum(map(tags.count, _KNOWLEDGE_TAGS))
    events = sum(map(tags.count, _EVENT_TAGS))
    label = max(0, tags.find(":", 0, _LONGEST_LABEL))
    shape = [
        f"a{tags[:1]}",
        f"b{tags[:2]}",
        f"z{tags[-1:]}",
        f"f{form}",
        f"v{verbs[:1]}",
        f"u{verbs[:2]}",
        f"l{tags[label + 1 : label + 2] if label else ''}",
        f"k{min(knowledge, 4)}",
        f"e{min(events, 4)}",
        f"n{min((len(tags) ** 2).bit_length(), 14)}",
        f"d{min((len(tags) // events).bit_length(), 6) if events else ''}",
    ]
    return [
        ("w", vocabulary, shared(len(vocabulary), 1.4)),
        ("l", set(words[: label or 1]), UNIT),
        ("t", set(tags), UNIT),
        ("p", pairs, shared(len(pairs))),
        ("s", shape, UNIT),
    ]


def context_features(headings: list[Reading]) -> list[Group]:
    if not headings:
        return [("S", ["none"], UNIT)]
    nearest = headings[-1]
    vocabulary = {word for heading in headings for word in heading.words}
    pairs = {pair for heading in headings for pair in tag_pairs(heading.tags)}
    signals = next(filter(None, (_HEADING_SIGNALS.intersection(heading.tags) for heading in reversed(headings))), ())
    return [
        ("h", set(nearest.words), shared(len(nearest.words), 0.9)),
        ("c", vocabulary, shared(len(vocabulary))),
        ("H", set(nearest.tags), UNIT),
        ("C", {tag for heading in headings for tag in heading.tags}, UNIT),
        ("P", pairs, shared(len(pairs))),
        ("N", signals, UNIT),
        ("S", [f"a{nearest.tags[:1]}", f"f{nearest.form}", f"n{min(len(headings), 4)}"], UNIT),
    ]
