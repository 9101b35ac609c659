"""Normalised search terms: what two texts must share to be about the same thing."""

from itertools import chain
from operator import add

from memlint.classify.lexicon import Lexicon, lexicon_of
from memlint.classify.memo import Memo
from memlint.classify.patterns import compiled

_RUN = r"[a-z0-9]+|[^\Wa-z0-9_]+"
_SHORTEST_STEM = 3
_LONGEST_ENDING = 7

_stop_words: Memo[Lexicon, frozenset[str]] = Memo(lambda lexicon: frozenset(lexicon.words("stop words")))
_endings: Memo[Lexicon, dict[str, str]] = Memo(
    lambda lexicon: {rule.partition("=")[0]: rule.partition("=")[2] for rule in lexicon.words("inflections")}
)


def _without_ending(word: str, endings: dict[str, str]) -> str:
    for cut in range(max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING), len(word)):
        if word[cut:] in endings:
            return word[:cut] + endings[word[cut:]]
    return word


def _stem(word: str) -> str:
    endings = _endings[lexicon_of[word[0]]]
    word = _without_ending(word, endings)
    if not word.isascii():  # What is left of `отчёты` ends like a verb, as `отчёт` does.
        word = _without_ending(word, endings)
    # `stopped` and `stop` meet once the doubled letter is gone.
    return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] and word.isalpha() else word


stem: Memo[str, str] = Memo(_stem)
"""A lower-case word without its inflection."""


def _run_terms(run: str) -> list[str]:
    lexicon = lexicon_of[run[0]]
    run = lexicon.fold(run)
    stop_words = _stop_words[lexicon]
    if not lexicon.unspaced:
        return [] if run in stop_words else [stem[run]]
    for letter in stop_words.intersection(run):
        run = run.replace(letter, " ")
    return [term for part in run.split() for term in (map(add, part, part[1:]) if len(part) > 1 else part)]


def _chunk_terms(chunk: str) -> list[str]:
    chunk = chunk.casefold()
    if chunk.isalpha() and (chunk.isascii() or min(chunk) > "z"):
        return _run_terms(chunk)
    chunk = chunk.replace("’", "'").replace("'s", "").replace("n't", "")
    return [term for run in compiled[_RUN].findall(chunk) for term in _run_terms(run)]


terms_of: Memo[str, list[str]] = Memo(_chunk_terms)
"""The terms of one run of non-space characters."""


def terms(text: str) -> list[str]:
    """The text's terms in order: case-folded stems without stop words, and bigrams for Chinese."""
    return list(chain.from_iterable(map(terms_of.__getitem__, text.split())))
