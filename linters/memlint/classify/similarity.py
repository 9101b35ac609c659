"""Find copies and reworded copies without comparing all pairs, and tell whether one entry may reverse another.

Entries are first grouped by their exact details (numbers, identifiers and negations), which copies must share. Within a
group, an entry is compared only with the few earlier ones that share two of its rarest terms.
"""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations
from operator import eq, itemgetter, ne

from memlint.classify.cues import Lexicon, classes_of, lexicon_of
from memlint.classify.memo import CHUNKS_KEPT, Memo, compiled
from memlint.classify.stamps import bare_text, is_receipt, split_stamp
from memlint.classify.terms import terms, terms_of
from memlint.classify.words import FIRST_IDEOGRAPH, pieces, stem, tokens, tokens_of
from memlint.document.source import common_prefix_length

_SHORTEST_TEXT = 14
_FEWEST_WORDS = 5
_OVERLAP = 0.72  # shared terms, divided by the mean number of terms in the two entries
TERM_BITS = 256
_LEAST_SHARED_BITS = 0.5  # At that overlap, even the longer entry shares 0.56 of its terms.
_MOST_PAIRED = 300  # With more entries, comparing the bits of all pairs costs more than it saves.
_SMALL_GROUP = 12
_RAREST_TERMS = 4
_CANDIDATES_PER_KEY = 3
_LONGEST_SUBSTITUTION = 4
_FEW_TEXTS = 20
_PROBES = 9
_NUMBER_OR_NAME = r"[0-9_](?:(?<=[0-9])[0-9]*+|(?<=[a-z]_)[a-z]++)"
_BEGINNING = itemgetter(slice(4))
_LEAST_SHARED = 0.3
# Swapping words of these classes, such as `need` for `require`, rewords a fact. Swapping any other changes it.
_WORDING_CLASSES = frozenset(
    {"cause", "rule", "condition", "purpose", "contrast", "limit", "negation", "is", "was", "has", "now", "we", "and"}
    | {"relative", "preposition", "article", "present", "instruction", "past", "finished", "done", "order", "does"}
    | {"work noun", "decision", "lesson", "open"}
)
_NEGATION = "¬"
_SIGNS = frozenset(">✅⬜⚠")

_distinguishing: Memo[Lexicon, frozenset[str]] = Memo(
    lambda lexicon: frozenset(map(stem, lexicon.words("distinguishing")))
)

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


def near_copies(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs (later, earlier) of copies and reworded copies, at most one for each later text."""
    return _copies(texts, None)


def term_bits(found: Iterable[str]) -> int:
    """Terms as a set of hashes, one bit for each."""
    bits = 0
    for term in found:
        bits |= 1 << zlib.crc32(term.encode("utf-8", "replace")) % TERM_BITS
    return bits


def may_have_copies(entries: Sequence[int]) -> Sequence[int]:
    """The indexes of the entries that may be one of a pair of copies, given the union of each one's `term_bits`."""
    if len(entries) > _MOST_PAIRED:
        return range(len(entries))
    found: set[int] = set()
    for at, ours in enumerate(entries):
        least = max(_LEAST_SHARED_BITS * ours.bit_count(), 1)
        shared = list(map(int.bit_count, map(ours.__and__, entries[:at])))
        if shared and max(shared) >= least:
            for other, count in enumerate(shared):
                if count >= least and count >= _LEAST_SHARED_BITS * entries[other].bit_count():
                    found.update((at, other))
    return sorted(found)


def copies_of(texts: Sequence[str], among: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs (index in `texts`, index in `among`): the new texts that a store already holds."""
    places = shortlist(texts, among) if len(texts) <= _FEW_TEXTS else range(len(among))
    pairs = _copies([*(among[at] for at in places), *texts], len(places))
    return [(later - len(places), places[earlier]) for later, earlier in pairs]


def shortlist(texts: Sequence[str], among: Sequence[str], limit: int | None = None) -> list[int]:
    """The indexes in `among` that may hold a copy of one of `texts`. Substring search rules out the rest quickly.

    `among` may be entries or whole files. With a `limit`, each text keeps only that many: those with the closest entry.
    """
    lowered = [text.lower() for text in among]
    likely: set[int] = set()
    for probes in map(_probes, texts):
        hits = Counter(at for probe in probes for at, text in enumerate(lowered) if probe in text)
        found = [at for at, count in hits.most_common() if 3 * count >= len(probes)] if probes else range(len(among))
        likely.update(found if limit is None else _closest(probes, [(hits[at], at) for at in found], lowered, limit))
    return sorted(likely)


def may_reverse(other: str, entry: str, is_near: bool = False) -> bool:
    """Whether `other` is on the subject of `entry`, or tells of a change to it. If near, any change counts."""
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


def _copies(texts: Sequence[str], among: int | None) -> list[tuple[int, int]]:
    bodies = list(map(bare_text, texts))
    long_enough = [at for at, body in enumerate(bodies) if len(body) >= _SHORTEST_TEXT]
    numbers = compiled[_NUMBER_OR_NAME].findall
    # Numbers and snake_case names come first, as they are found without reading a word.
    return sorted(
        pair
        for same_numbers in _group_by(long_enough, lambda at: frozenset(numbers(bodies[at])), among)
        for group in _small_groups(same_numbers, bodies, among)
        for pair in _group_copies(group, bodies, among)
    )


def _group_by(members: Iterable[int], key: Callable[[int], Hashable], among: int | None) -> list[list[int]]:
    """The members grouped by key, without the groups that cannot hold a pair."""
    groups: dict[Hashable, list[int]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    if among is None:
        return [group for group in groups.values() if len(group) > 1]
    return [group for group in groups.values() if group[0] < among <= group[-1]]


def _small_groups(members: list[int], bodies: list[str], among: int | None) -> list[list[int]]:
    """Split a large group by exact details. In a small one, checking only the close pairs is cheaper."""
    if len(members) <= _SMALL_GROUP:
        return [members]
    return _group_by(_sharing_words(members, bodies), lambda at: exact_details(bodies[at]), among)


def _sharing_words(members: list[int], bodies: list[str]) -> list[int]:
    """The members that share enough word beginnings with the others, and all those in Chinese."""
    beginnings = [set(map(_BEGINNING, bodies[member].lower().split())) for member in members]
    seen: set[str] = set()
    repeated: set[str] = set()
    for ours in beginnings:
        repeated |= seen & ours
        seen |= ours
    return [
        member
        for member, ours in zip(members, beginnings, strict=True)
        if len(ours & repeated) >= _LEAST_SHARED * len(ours) or max(bodies[member]) >= FIRST_IDEOGRAPH
    ]


def _group_copies(members: list[int], bodies: list[str], among: int | None) -> Iterator[tuple[int, int]]:
    """The copies in one group. With `among`, only those of the texts from there on in the texts before."""
    first_with: dict[str, int] = {}
    distinct, vocabularies = [], []
    for member in members:
        body = bodies[member]
        if body in first_with:
            if (among is None or member >= among) and not is_receipt(body):
                yield member, first_with[body]
            continue
        vocabulary = frozenset(terms(body))
        if _says_enough(vocabulary):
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
            and exact_details(bodies[distinct[at]]) == exact_details(bodies[distinct[other]])
        ]
        body = bodies[distinct[at]]
        if close and not is_receipt(body) and _agree(body, bodies[distinct[closest := min(close)[1]]]):
            yield distinct[at], distinct[closest]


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


def _agree(one: str, other: str) -> bool:
    """The costly checks, for a pair that already shares most of its terms."""
    if _fill_one_template(one, other):
        return False
    lower, other_lower = one.lower(), other.lower()
    return all(name in other_lower for name in _names(one)) and all(name in lower for name in _names(other))


def _fill_one_template(one: str, other: str) -> bool:
    """Whether the texts fill one template with different things: `Orders are…`, `Invoices are…`."""
    ours, theirs = terms(one), terms(other)
    if ours == theirs:
        return False
    if max(one) < FIRST_IDEOGRAPH and _skeleton(one) == _skeleton(other):
        swapped = set(tokens(one)) ^ set(tokens(other))
        if not swapped:  # `from 10 to 20` and `from 20 to 10`
            return sum(map(ne, ours, theirs)) == 2
        return any(_WORDING_CLASSES.isdisjoint(classes_of(word)) for word in swapped if word.isalpha() or word[1:])
    head, our_part, their_part = _differing_part(ours, theirs)
    is_substitution = min(our_part, their_part) > 0 and max(our_part, their_part) <= _LONGEST_SUBSTITUTION
    if max(one) < FIRST_IDEOGRAPH:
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
    return [chunk if not terms_of[chunk] else "" if chunk[-1].isalnum() else chunk[-1] for chunk in text.split()]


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


@lru_cache(maxsize=256)
def exact_details(text: str) -> frozenset[str]:
    """The numbers, identifiers, flags and negations of a text."""
    found = list(chain.from_iterable(filter(None, map(_details_of.__getitem__, text.split()))))
    if _NEGATION in found:
        found.append(_NEGATION * found.count(_NEGATION))
    return frozenset(found)


def _word_detail(word: str) -> str:
    if not word[0].isalpha():
        return word if word in _SIGNS else ""
    if "denial" in classes_of(word):
        return _NEGATION
    return stem(word) if stem(word) in _distinguishing[lexicon_of[word[0]]] else ""


_detail_of_word: Memo[str, str] = Memo(_word_detail)


def _chunk_details(chunk: str) -> list[str]:
    found = list(filter(None, map(_detail_of_word.__getitem__, tokens_of[chunk])))
    if "<" in "".join(tokens_of[chunk]):  # a placeholder: the number or name itself is what counts
        found += [piece.lower() for piece in pieces(chunk) if "<" in "".join(tokens_of[piece])]
    if "-" in chunk and chunk.lstrip("`(").startswith("-") and chunk.strip("-`>"):
        found.append(chunk.strip("`().,;:"))  # a command's flag
    return found


_details_of: Memo[str, list[str]] = Memo(_chunk_details, CHUNKS_KEPT)


def _probes(text: str) -> list[str]:
    """A few word beginnings from all over the text. Any copy holds a third of them."""
    found: list[str] = []
    for run in compiled[r"[a-z]+|[^\W\da-z_]+"].findall(bare_text(text).lower()):
        if run >= FIRST_IDEOGRAPH:
            found += [run[at : at + 2] for at in range(0, len(run) - 1, 2)]
        elif len(run) > 3:
            found.append(run[:4])
    return found[:: len(found) // _PROBES + 1]


def _closest(probes: list[str], files: list[tuple[int, int]], texts: list[str], limit: int) -> list[int]:
    """The indexes of the files with the most probes in one entry. `files` is (probes in all, index), most first."""
    best: list[tuple[int, int]] = []
    for total, at in files if probes else ():
        if len(best) == limit and total < best[-1][0]:
            break
        present = [probe for probe in probes if probe in texts[at]]
        score = max(sum(map(entry.__contains__, present)) for entry in re.split(r"\n(?:\n|[-*+] )", texts[at]))
        best = sorted([*best, (score, at)], reverse=True)[:limit]
    return [at for _, at in best]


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
