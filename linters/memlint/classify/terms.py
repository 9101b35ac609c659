"""Search terms: the stems that two texts must share to be about the same thing."""

from itertools import chain
from operator import add

from memlint.classify.cues import Lexicon, lexicon_of
from memlint.classify.memo import CHUNKS_KEPT, Memo, compiled
from memlint.classify.words import FIRST_IDEOGRAPH, stem, tokens_of

_RUN = r"[a-z0-9]+|[^\Wa-z0-9_]+"

_stop_words: Memo[Lexicon, frozenset[str]] = Memo(lambda lexicon: frozenset(lexicon.words("stop words")))


def _run_terms(run: str) -> list[str]:
    lexicon = lexicon_of[run[0]]
    run = lexicon.fold(run)
    stop_words = _stop_words[lexicon]
    if not lexicon.unspaced:
        # Stemmed twice, since Snowball takes more from `отчёт` than from `отчёты`.
        return [] if run in stop_words else [stem(run) if run.isascii() else stem(stem(run))]
    for letter in stop_words.intersection(run):
        run = run.replace(letter, " ")
    return [term for part in run.split() for term in (map(add, part, part[1:]) if len(part) > 1 else part)]


_terms_of_run: Memo[str, list[str]] = Memo(_run_terms)


def chunk_terms(chunk: str, tokens: list[str]) -> list[str]:
    """Plain words are taken as the other rules split them. Names, numbers and Chinese are cut into runs."""
    words = tokens if chunk.isascii() or max(chunk) < FIRST_IDEOGRAPH else []
    if len(words) == 1 and words[0].isalpha():
        return _terms_of_run[words[0]]
    runs = [word for word in words if len(word) > 1 or word.isalnum()]
    if not (runs and all(map(str.isalpha, runs))):
        plain = chunk.casefold().replace("’", "'").replace("'s", "").replace("n't", "")
        runs = compiled[_RUN].findall(plain)
    return list(chain.from_iterable(map(_terms_of_run.__getitem__, runs)))


terms_of: Memo[str, list[str]] = Memo(lambda chunk: chunk_terms(chunk, tokens_of[chunk]), CHUNKS_KEPT)
"""The terms of one run of non-space characters."""


def terms(text: str) -> list[str]:
    """The text's terms in order: case-folded stems without stop words, and bigrams for Chinese."""
    return list(chain.from_iterable(map(terms_of.__getitem__, text.split())))
