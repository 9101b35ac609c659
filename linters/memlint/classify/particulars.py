"""What two entries must agree on exactly to be copies: their numbers, identifiers and negations."""

from functools import lru_cache
from itertools import chain

from memlint.classify.lexicon import Lexicon, lexicon_of
from memlint.classify.memo import Memo
from memlint.classify.terms import stem
from memlint.classify.tokens import pieces, tokens_of
from memlint.classify.vocabulary import Vocabulary

_DENIED = "¬"
_DENIAL = Vocabulary({"denial": _DENIED}, {})
_SIGNS = frozenset(">✅⬜⚠")

_distinguishing: Memo[Lexicon, frozenset[str]] = Memo(
    lambda lexicon: frozenset(stem[word] for word in lexicon.words("distinguishing"))
)


def _word_particular(word: str) -> str:
    if not word[0].isalpha():
        return word if word in _SIGNS else ""
    if _DENIAL.tag_of[word] == _DENIED:
        return _DENIED
    return stem[word] if stem[word] in _distinguishing[lexicon_of[word[0]]] else ""


_particular_of_word: Memo[str, str] = Memo(_word_particular)


def _chunk_particulars(chunk: str) -> list[str]:
    found = list(filter(None, map(_particular_of_word.__getitem__, tokens_of[chunk])))
    if "<" in "".join(tokens_of[chunk]):  # a placeholder: the number or name itself is what counts
        found += [piece.lower() for piece in pieces(chunk) if "<" in "".join(tokens_of[piece])]
    if "-" in chunk and chunk.lstrip("`(").startswith("-") and chunk.strip("-`>"):
        found.append(chunk.strip("`().,;:"))  # a command's flag
    return found


_particulars_of: Memo[str, list[str]] = Memo(_chunk_particulars)


@lru_cache(maxsize=256)
def particulars(text: str) -> frozenset[str]:
    found = list(chain.from_iterable(filter(None, map(_particulars_of.__getitem__, text.split()))))
    if _DENIED in found:
        found.append(_DENIED * found.count(_DENIED))
    return frozenset(found)


def names(text: str) -> set[str]:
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
