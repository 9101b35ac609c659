"""What two entries must agree on exactly to be copies: their numbers, identifiers and negations."""

from itertools import chain

from memlint.classify.lexicon import Lexicon, lexicon_of
from memlint.classify.memo import Memo
from memlint.classify.terms import stem
from memlint.classify.tokens import pieces, tokens_of
from memlint.classify.vocabulary import Vocabulary

_DENIED = "¬"
_DENIAL = Vocabulary({"denial": _DENIED}, {})
_SIGNS = frozenset("<>≤≥✅❌⬜⚠")

_distinguishing: Memo[Lexicon, frozenset[str]] = Memo(
    lambda lexicon: frozenset(stem[word] for word in lexicon.words("distinguishing"))
)


def _chunk_particulars(chunk: str) -> tuple[str, ...]:
    found = []
    if chunk.lstrip("`(").startswith("-") and chunk.strip("-`"):
        found.append(chunk.strip("`().,;:"))  # a command's flag
    for piece in pieces(chunk):
        for token in tokens_of[piece]:
            if (token[0] == "<" and len(token) > 1) or piece in _SIGNS:
                found.append(piece.lower())
            elif _DENIAL.tag_of[token] == _DENIED:
                found.append(_DENIED)
            elif token[0].isalpha() and stem[token] in _distinguishing[lexicon_of[token[0]]]:
                found.append(stem[token])
    return tuple(found)


_particulars_of: Memo[str, tuple[str, ...]] = Memo(_chunk_particulars)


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
