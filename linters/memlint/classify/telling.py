"""Picks the words that show a reader why an entry was flagged."""

from memlint.classify.grammar import GRAMMAR
from memlint.classify.lexicon import lexicon_of
from memlint.classify.memo import Memo
from memlint.classify.tokens import FIRST_IDEOGRAPH, pieces, prose, tokens_of

_MOST_CUES = 3
_LONGEST_CUE = 40
_CHARACTERS_READ = 300
_TELLING = "DFV✅1h#dvWPZIA"
"""The tags that tell of an event, the most telling first."""


def _as_written(piece: str, token: str) -> str:
    if token < FIRST_IDEOGRAPH or len(piece) == 1:
        return piece
    at = lexicon_of[token[0]].fold(piece).find(token)
    return piece[at : at + len(token)] if at >= 0 else piece


def _chunk_cues(chunk: str) -> list[tuple[int, str]]:
    return [
        (rank, _as_written(piece, token)[:_LONGEST_CUE])
        for piece in pieces(chunk)
        for token in tokens_of[piece]
        if (rank := _TELLING.find(GRAMMAR.tag_of[token])) >= 0
    ]


_cues_of: Memo[str, list[tuple[int, str]]] = Memo(_chunk_cues)


def _shortened(text: str) -> str:
    text = " ".join(text[: 4 * _LONGEST_CUE].replace("**", "").split()).strip("#*:： ")
    return text if len(text) <= _LONGEST_CUE else text[: _LONGEST_CUE - 1].rstrip() + "…"


def _ranked(text: str) -> list[tuple[int, str]]:
    found = [cue for chunk in prose(text)[:_CHARACTERS_READ].split() for cue in _cues_of[chunk]]
    return sorted(found, key=lambda cue: cue[0])


def cues(body: str, context: tuple[str, ...]) -> tuple[str, ...]:
    """The entry's most telling words and, if they are weak, the heading that it was judged under."""
    ranked = _ranked(body)
    strong = [cue for rank, cue in ranked if rank < _TELLING.index("W")]
    found = list(dict.fromkeys((["[x]"] if body[:3].lower() == "[x]" else []) + (strong or [c for _, c in ranked[:1]])))
    if len(strong) < 2 and context:
        heading = next((line for line in reversed(context) if _ranked(line)), context[-1])
        found.append(_shortened(heading))
    return tuple(found[:_MOST_CUES]) or (_shortened(body),)
