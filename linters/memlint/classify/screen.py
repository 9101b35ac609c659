"""A quick first pass over a note's entries, which tells where the costly judgements can be spared.

Each entry is split once, at its spaces. All that the pass needs to know of a chunk is kept as the bit fields of one
integer. So each chunk takes one look-up, and the sum and the union of those integers describe the entry.
"""

from collections.abc import Mapping
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from memlint.classify.changelog import own_score
from memlint.classify.claims import sketch_of, sketch_parts
from memlint.classify.features import Context
from memlint.classify.figures import figure_parts
from memlint.classify.memo import Memo
from memlint.classify.model import Model
from memlint.classify.similarity import TERM_BITS, may_have_copies, term_bits
from memlint.classify.stamps import split_stamp
from memlint.classify.terms import chunk_terms
from memlint.classify.words import chunk_tokens, tokens
from memlint.document.blocks import PLAIN_CODE, Block, without_directives

# The lowest fields are read from the union: three flags, then the terms. The others are read from the sum, and the gap
# takes what it carries over from below.
_HAS_NUMBER, _HAS_SUBJECT, _VARIES, _TERMS = 1, 2, 4, 3
_WORDS = _TERMS + TERM_BITS + 24
_FRAME, _WEIGHT = _WORDS + 24, _WORDS + 80
_HAS_BOTH = _HAS_NUMBER | _HAS_SUBJECT
_TERMS_MASK, _WORDS_MASK, _FRAME_MASK = (1 << TERM_BITS) - 1, (1 << 24) - 1, (1 << 56) - 1
_WORTH_READING = 0.1  # No labelled file with a changelog finding has all its estimates under this.


class Screened(NamedTuple):
    may_hold_changelog: bool
    may_hold_figures: list[Block]
    may_have_copies: list[Block]
    sketches: list[tuple[int, int]]


def screen(contexts: Mapping[Block, Context], model: Model) -> Screened:
    """Figures and clashing claims are never missed. The answers on changelog and copies have a wide margin."""
    fields_of = _fields(model).__getitem__
    stands_out, events, places, with_figures, terms, sketches = False, [], [], [], [], []
    for entry, context in contexts.items():
        stamp, body = split_stamp(text := without_directives(entry.text))
        chunks = body.split()
        fields = list(map(fields_of, chunks))
        total, union = sum(fields), reduce(or_, fields, 0)
        if union & _HAS_BOTH == _HAS_BOTH:
            with_figures.append(entry)
        terms.append(union >> _TERMS & _TERMS_MASK)
        if sketch := sketch_of(body, total >> _FRAME & _FRAME_MASK, bool(union & _VARIES)):
            sketches.append(sketch)
        if stands_out:
            continue
        # An entry that names its PR is judged alone, where no neighbour holds its score down.
        if ("R" in stamp or body[:2] == "PR") and (score := own_score(text, context, model)).alone:
            stands_out = score.final >= model.thresholds["alone"]["likely"]
        else:
            if stamp:
                chunks = stamp.split()
                total += sum(map(fields_of, chunks))
            words = total >> _WORDS & _WORDS_MASK
            events.append(model.rough_event((total >> _WEIGHT) / 100, words, context, chunks[0]) if words else 0.0)
            places.append(context)
    entries = list(contexts)
    stands_out = stands_out or _stands_out(events, places, model)
    return Screened(stands_out, with_figures, [entries[at] for at in may_have_copies(terms)], sketches)


def _stands_out(events: list[float], contexts: list[Context], model: Model) -> bool:
    """Whether an entry scores high among its neighbours. Amid knowledge hardly any can."""
    highest = {contexts[at]: at for at in sorted(range(len(events)), key=events.__getitem__)}  # in each list
    return any(score >= _WORTH_READING for score in model.among_neighbours(events, contexts, highest.values()))


@cache
def _fields(model: Model) -> Memo[str, int]:
    def of_word(word: str) -> tuple[int, int]:
        is_number, is_subject = figure_parts(word)
        weight = round(100 * model.word_weight[word])
        return is_number * _HAS_NUMBER | is_subject * _HAS_SUBJECT, 1 << _WORDS | weight << _WEIGHT

    def of_chunk(chunk: str) -> int:
        frame, varies = sketch_parts(chunk)
        words = chunk_tokens(chunk)  # Not through `tokens_of`, which a chunk that is seen once would only fill.
        fields = varies * _VARIES | term_bits(chunk_terms(chunk, words)) << _TERMS | frame << _FRAME
        for word in tokens(PLAIN_CODE.sub(" ` ", chunk)) if "`" in chunk else words:
            flags, counts = by_word[word]
            fields = (fields | flags) + counts
        for word in tokens(chunk.replace("`", " ")) if "`" in chunk else ():  # A figure may be quoted as code.
            fields |= by_word[word][0]
        return fields

    by_word = Memo(of_word)
    return Memo(of_chunk)
