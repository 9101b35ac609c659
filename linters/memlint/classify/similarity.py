"""Find copies and reworded copies without comparing all pairs, and tell whether one entry may reverse another.

Entries are first grouped by their exact details (numbers, identifiers and negations), which copies must share. Within a
group, an entry is compared only with the few earlier ones that share two of its rarest terms.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, combinations
from operator import eq, ne

from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Entry
from memlint.document.source import common_prefix_length
from memlint.text.language import Language, language_of, with_words
from memlint.text.terms import terms, terms_of
from memlint.text.words import FIRST_IDEOGRAPH, Shape, Word, pieces

_SHORTEST_TEXT = 14
_FEWEST_WORDS = 5
_OVERLAP = 0.72  # shared terms, divided by the mean number of terms in the two entries
LEAST_SHARED = _OVERLAP / (2 - _OVERLAP)
"""At that overlap, even the longer entry shares this part of its terms."""
_SMALL_GROUP = 12
_RAREST_TERMS = 4
_CANDIDATES_PER_KEY = 3
_LONGEST_SUBSTITUTION = 4
_NUMBER_OR_NAME = r"[0-9_](?:(?<=[0-9])[0-9]*+|(?<=[a-z]_)[a-z]++)"
_FLAG = r"(?<!\S)[`(]*+-\S*[^\s`>-]\S*"
# Swapping words of these classes, such as `need` for `require`, rewords a fact. Swapping any other changes it.
_WORDING_CLASSES = frozenset(
    {"cause", "rule", "condition", "purpose", "contrast", "limit", "negation", "is", "was", "has", "now", "we", "and"}
    | {"relative", "preposition", "article", "present", "instruction", "past", "finished", "done", "order", "does"}
    | {"work noun", "decision", "lesson", "open"}
)
_NEGATION = "¬"
_SIGNS = frozenset(">✅⬜⚠")
_SHARED_WORDS = 0.4  # of the shorter entry's, for two entries to have one subject


def near_copies(entries: Sequence[Entry]) -> list[tuple[int, int]]:
    """Pairs (later, earlier) of copies and reworded copies, at most one for each later entry."""
    return _copies(entries, None)


def copies_of(entries: Sequence[Entry], among: Sequence[Entry]) -> list[tuple[int, int]]:
    """Pairs (index in `entries`, index in `among`): the new entries that a store already holds."""
    return [(later - len(among), earlier) for later, earlier in _copies([*among, *entries], len(among))]


def may_reverse(other: str, entry: Entry, is_near: bool = False) -> bool:
    """Whether the text `other` is on the subject of `entry`, or tells of a change to it. If near, any change counts."""
    ours, theirs = _subject(entry.body), _subject(other)
    shared = len(ours & theirs)
    if shared and shared >= _SHARED_WORDS * min(len(ours), len(theirs)):
        return True
    return bool(shared or is_near) and _tells_of_change(other)


@lru_cache(maxsize=4096)  # An entry lies between many pairs.
def _subject(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(text) if not term.isdigit())


@lru_cache(maxsize=4096)
def _tells_of_change(text: str) -> bool:
    return bool(re.search(with_words("{copies: change}"), text.casefold()))


def _copies(entries: Sequence[Entry], among: int | None) -> list[tuple[int, int]]:
    """The pairs of copies. With `among`, only those of the entries from there on in the entries before."""
    long_enough = [at for at, entry in enumerate(entries) if len(entry.body) >= _SHORTEST_TEXT]
    pairs: list[tuple[int, int]] = []
    # Numbers and snake_case names come first, as they are found without reading a word.
    for group in _group_by(long_enough, lambda at: frozenset(re.findall(_NUMBER_OR_NAME, entries[at].body)), among):
        vocabularies = _sharing_terms({at: frozenset(terms_of(entries[at].words)) for at in group})
        for members in _group_by(vocabularies, lambda at: exact_details(entries[at]), among):
            pairs += _group_copies({at: vocabularies[at] for at in members}, entries, among)
    return sorted(pairs)


def _group_by(members: Iterable[int], key: Callable[[int], Hashable], among: int | None) -> list[list[int]]:
    """The members grouped by key, without the groups that cannot hold a pair."""
    groups: dict[Hashable, list[int]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    if among is None:
        return [group for group in groups.values() if len(group) > 1]
    return [group for group in groups.values() if group[0] < among <= group[-1]]


def _sharing_terms(vocabularies: dict[int, frozenset[str]]) -> dict[int, frozenset[str]]:
    """The entries that say enough, and have enough of their terms in common with the others, to be a copy."""
    seen: set[str] = set()
    repeated: set[str] = set()
    for ours in vocabularies.values():
        repeated |= seen & ours
        seen |= ours
    return {
        at: ours
        for at, ours in vocabularies.items()
        if len(ours & repeated) >= LEAST_SHARED * len(ours) and _says_enough(ours)
    }


def _group_copies(
    members: dict[int, frozenset[str]], entries: Sequence[Entry], among: int | None
) -> Iterator[tuple[int, int]]:
    """The copies among entries with the same details, given the terms of each."""
    first_with: dict[str, int] = {}
    distinct = []
    for member in members:
        entry, is_source = entries[member], among is None or member < among
        if entry.body not in first_with:
            distinct.append(member)
            if is_source:
                first_with[entry.body] = member
        elif (among is None or not is_source) and not is_receipt(entry):
            yield member, first_with[entry.body]
    vocabularies = [members[member] for member in distinct]
    for at, candidates in _candidates(vocabularies, len(first_with)):
        if among is not None and distinct[at] < among:
            continue
        closest = max(candidates, key=lambda other: _overlap(vocabularies[at], vocabularies[other]), default=None)
        if closest is None or _overlap(vocabularies[at], vocabularies[closest]) < _OVERLAP:
            continue
        entry, other = entries[distinct[at]], entries[distinct[closest]]
        if not is_receipt(entry) and _agree(entry, other):
            yield distinct[at], distinct[closest]


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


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
        if len(ranks) < LEAST_SHARED * len(vocabulary):
            continue
        found: tuple[int, ...] = ()
        for key in combinations(ranks[:_RAREST_TERMS], 2):
            earlier = index.get(key, ())
            found += earlier
            if at < sources:
                index[key] = (*earlier[1 - _CANDIDATES_PER_KEY :], at)
        if found:
            yield at, sorted(set(found))


def _agree(one: Entry, other: Entry) -> bool:
    """Whether two entries that share most of their terms say the same."""
    if _fill_one_template(one, other):
        return False
    ours, theirs = one.body.lower(), other.body.lower()
    return all(name in theirs for name in _names(one.body)) and all(name in ours for name in _names(other.body))


def _fill_one_template(one: Entry, other: Entry) -> bool:
    """Whether the entries fill one template with different things: `Orders are…`, `Invoices are…`."""
    ours, theirs = terms_of(one.words), terms_of(other.words)
    if ours == theirs:
        return False
    is_spaced = max(one.body) < FIRST_IDEOGRAPH
    if is_spaced and _skeleton(one.body) == _skeleton(other.body):
        classes = {word.text: word.classes for word in (*one.words, *other.words)}
        swapped = {word.text for word in one.words} ^ {word.text for word in other.words}
        if not swapped:  # `from 10 to 20` and `from 20 to 10`
            return sum(map(ne, ours, theirs)) == 2
        return any(_WORDING_CLASSES.isdisjoint(classes[word]) for word in swapped if word.isalpha() or word[1:])
    head, our_part, their_part = _differing_part(ours, theirs)
    is_substitution = min(our_part, their_part) > 0 and max(our_part, their_part) <= _LONGEST_SUBSTITUTION
    if is_spaced:
        return is_substitution and head == 0
    is_refilled = len(ours) == len(theirs) and sum(map(eq, ours, theirs)) >= 0.6 * len(ours)
    return is_refilled or (is_substitution and min(our_part, their_part) > 1)


def _differing_part(ours: list[str], theirs: list[str]) -> tuple[int, int, int]:
    """How many terms both open with, and how many each has between that and the end that they share."""
    head = common_prefix_length(ours, theirs)
    tail = common_prefix_length(ours[head:][::-1], theirs[head:][::-1])
    return head, len(ours) - head - tail, len(theirs) - head - tail


def _skeleton(text: str) -> list[str]:
    """The text's function words and punctuation. Rewording changes them; filling in a template does not."""
    return [chunk if not terms(chunk) else "" if chunk[-1].isalnum() else chunk[-1] for chunk in text.split()]


def _says_enough(vocabulary: frozenset[str]) -> bool:
    """Whether it is more than a label or stock phrase, which may repeat. A Chinese word is about two terms."""
    if len(vocabulary) - sum(map(str.isdigit, vocabulary)) >= 2 * _FEWEST_WORDS:
        return True
    words = sum(0.7 if term >= FIRST_IDEOGRAPH else 1 for term in vocabulary if not term.isdigit())
    return words >= _FEWEST_WORDS


def _names(text: str) -> set[str]:
    """Plain words used as names: those in code, capitalised within a sentence, or Latin amid another script."""
    found = {word.lower() for code in text.split("`")[1::2] for word in code.split()}
    is_latin = sum(map(str.isascii, text)) * 5 > len(text) * 4
    opens_sentence = True
    for chunk in text.split():
        for piece in pieces(chunk):
            if piece[0].isalpha():
                if (piece[0].isupper() and not opens_sentence) or (piece.isascii() and not is_latin):
                    found.add(piece.lower())
                opens_sentence = False
            elif piece in ".:!?—。":
                opens_sentence = True
    return found


def exact_details(entry: Entry) -> frozenset[str]:
    """The numbers, identifiers, flags and negations of an entry."""
    found = list(filter(None, map(_detail, entry.words)))
    if "-" in entry.body:
        found += [flag.strip("`().,;:") for flag in re.findall(_FLAG, entry.body)]
    if _NEGATION in found:
        found.append(_NEGATION * found.count(_NEGATION))
    return frozenset(found)


@lru_cache(maxsize=1 << 14)
def _detail(word: Word) -> str:
    if word.shape is Shape.SIGN:
        return word.text if word.text in _SIGNS else ""
    if word.shape is not Shape.WORD:
        return word.spelling.lower()
    if "denial" in word.classes:
        return _NEGATION
    return word.stem if word.stem in _distinguishing(language_of(word.text)) else ""


@cache
def _distinguishing(language: Language) -> frozenset[str]:
    return frozenset(map(language.stem, language.words("distinguishing")))
