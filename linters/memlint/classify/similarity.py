"""Finds copies and reworded copies without comparing all pairs.

Entries are first grouped by their particulars, which copies share exactly. Within a group, an entry is compared only
with the few earlier ones that share two of its rarest terms.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, combinations

from memlint.classify.grammar import GRAMMAR
from memlint.classify.particulars import names, particulars
from memlint.classify.stamps import bare_text, is_receipt
from memlint.classify.terms import terms, terms_of
from memlint.classify.tokens import FIRST_IDEOGRAPH, tokens

_SHORTEST_TEXT = 14
_FEWEST_WORDS = 5
_OVERLAP = 0.72
"""Shared terms over the two entries' mean."""
_SMALL_GROUP = 12
_RAREST_TERMS = 4
_CANDIDATES_PER_KEY = 3
_CONTENT_TAGS = frozenset("xsmKLQG`/0")


def _says_enough(vocabulary: frozenset[str]) -> bool:
    """Labels and stock phrases repeat by right. A Chinese word makes about two terms."""
    words = sum(0.6 if term >= FIRST_IDEOGRAPH else 1 for term in vocabulary if not term.isdigit())
    return words >= _FEWEST_WORDS


def _is_sibling(one: str, other: str) -> bool:
    """Whether the texts fill one template with different things: `Orders are…`, `Invoices are…`."""
    ours, theirs = terms(one), terms(other)
    if ours == theirs:
        return False
    head = next((at for at, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]), len(ours))
    if len(ours) != len(theirs):
        ends = zip(reversed(ours[head:]), reversed(theirs[head:]), strict=False)
        tail = next((at for at, pair in enumerate(ends) if pair[0] != pair[1]), None)
        if tail is None or max(len(ours), len(theirs)) - head - tail > 4:
            return False
    elif sum(a == b for a, b in zip(ours, theirs, strict=True)) < 0.6 * len(ours):
        return False
    # One frame with words swapped: a copy only if they are common verbs and the like, or the frame was reworded too.
    swapped = set(tokens(one)) ^ set(tokens(other))
    if swapped and _CONTENT_TAGS.isdisjoint(map(GRAMMAR.tag_of.__getitem__, swapped)):
        return False
    return head == 0 or _skeleton(one) == _skeleton(other)


def _skeleton(text: str) -> list[str]:
    """The small words and punctuation, which rewording changes and filling in a template does not."""
    return [
        chunk[-1:] if terms_of[chunk] else chunk
        for chunk in text.split()
        if not terms_of[chunk] or not chunk[-1].isalnum()
    ]


def _agree(one: str, other: str) -> bool:
    """The costly checks, for a pair that already shares most of its terms."""
    if one == other:
        return True
    lower, other_lower = one.lower(), other.lower()
    if not all(name in other_lower for name in names(one)) or not all(name in lower for name in names(other)):
        return False
    return not _is_sibling(one, other)


def _candidates(vocabularies: list[frozenset[str]], sources: int) -> Iterator[tuple[int, Sequence[int]]]:
    """Each entry, with the earlier ones among the first `sources` that it may be a copy of."""
    if len(vocabularies) <= _SMALL_GROUP or len(vocabularies) - sources in range(1, _SMALL_GROUP):
        yield from ((at, range(min(at, sources))) for at in range(1, len(vocabularies)))
        return
    counts = Counter(chain.from_iterable(vocabularies))
    shared = sorted(sorted(term for term, count in counts.items() if count > 1), key=counts.__getitem__)
    rank = {term: at for at, term in enumerate(shared, 1)}
    index: dict[tuple[int, int], tuple[int, ...]] = {}
    for at, vocabulary in enumerate(vocabularies):
        ranks = sorted(filter(None, map(rank.get, vocabulary)))
        if len(ranks) * (2 - _OVERLAP) < _OVERLAP * len(vocabulary):
            continue
        found: tuple[int, ...] = ()
        for key in combinations(ranks[:_RAREST_TERMS], 2):
            earlier = index.get(key, ())
            found += earlier
            if at < sources:
                index[key] = (*earlier[1 - _CANDIDATES_PER_KEY :], at)
        if found:
            yield at, sorted(set(found))


def _group_copies(members: list[int], bodies: list[str], among: int | None) -> Iterator[tuple[int, int]]:
    """The copies in one group. With `among`, only those of the texts from there on in the texts before."""
    first_with: dict[str, int] = {}
    distinct, vocabularies = [], []
    for member in members:
        body = bodies[member]
        if body in first_with:
            if among is None or member >= among:
                yield member, first_with[body]
            continue
        vocabulary = frozenset(terms(body))
        if len(vocabulary) >= 4 * _FEWEST_WORDS or (_says_enough(vocabulary) and not is_receipt(body)):
            distinct.append(member)
            vocabularies.append(vocabulary)
            if among is None or member < among:
                first_with[body] = member
    sources = len(first_with)
    for at, candidates in _candidates(vocabularies, sources):
        if among is not None and at < sources:
            continue
        ours = vocabularies[at]
        close = [
            (-overlap, other)
            for other in candidates
            if (overlap := 2 * len(ours & vocabularies[other]) / (len(ours) + len(vocabularies[other]))) >= _OVERLAP
        ]
        for _, other in sorted(close)[:_CANDIDATES_PER_KEY]:
            if _agree(bodies[distinct[at]], bodies[distinct[other]]):
                yield distinct[at], distinct[other]
                break


def _copies(texts: Sequence[str], among: int | None) -> list[tuple[int, int]]:
    bodies = list(map(bare_text, texts))
    groups: dict[frozenset[str], list[int]] = {}
    for at, body in enumerate(bodies):
        if len(body) >= _SHORTEST_TEXT:
            groups.setdefault(particulars(body), []).append(at)
    crowded = [members for members in groups.values() if len(members) > 1 and members[-1] >= (among or 0)]
    return sorted(pair for members in crowded for pair in _group_copies(members, bodies, among))


def near_copies(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs (later, earlier) of copies and reworded copies, at most one for each later text."""
    return _copies(texts, None)


def copies_of(texts: Sequence[str], among: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs (index in `texts`, index in `among`): the new texts that a store already holds."""
    return [(later - len(among), earlier) for later, earlier in _copies([*among, *texts], len(among))]
