"""Read an entry as a claim: what it is about, whether it is denied, and the values that it gives.

Two entries with the same frame say the same thing but for a negation or a value. The words are in the `[claim …]`
sections of `languages/`.
"""

import re
import zlib
from itertools import chain
from typing import NamedTuple

from memlint.classify.cues import Lexicon, lexicon_of
from memlint.classify.memo import CHUNKS_KEPT, Memo, compiled
from memlint.classify.stamps import bare_text
from memlint.classify.words import FIRST_IDEOGRAPH, stem

_LONGEST = 400  # characters
_FEWEST_WORDS = 2
_LONG_FRAME = 12
_PIECE = r"[#$]?\w++(?:[-./'@]\w++)*+|[:=—?：？<>≤≥✅❌]"
_IDEOGRAPHS = r"([^\W\da-zA-Z_]++)"  # Any letters but Latin ones, since a range of ideographs is slow to compile.
_NUMBER = r"[v$]?(\d++(?:\.\d++)*+)([a-zа-я]{0,7})"
_NAME = r"(`[^`]++`|\b[A-Z][\w.-]*\w|\b\d{4}-\d\d-\d\d)[.。]?$"
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_KINDS = ("denial", "filler", "is", "label", "open", "bound", "sets", "general", "scope", *_SECONDS)
_SIGNS = {":": "field", "：": "field", "=": "is", "—": "is", "?": "question", "？": "question"}
# Words of these kinds are values or negations, which differ between entries that clash, or they say nothing.
_VARYING = frozenset(["denial", "opposite", "number", "choice", *_SECONDS])
_UNSAID = _VARYING - {"opposite"} | {"filler", "is", "field"}
_NUMERIC, _NAMED = "#number", "#name"


class Claim(NamedTuple):
    frame: tuple[str, ...]  # its words, without negations, and with a `#slot` for each value
    denied: bool
    values: tuple[str, ...]
    is_exclusive: bool  # another value would make it false; not so of "supports 3.11" or "never use port 80"
    is_field: bool  # `Port: 8080`


class _Word(NamedTuple):
    kind: str
    text: str
    slot: str = ""


def _listed_words(lexicon: Lexicon) -> dict[str, _Word]:
    """A word of one of `_KINDS` has no text here, since it is stemmed only when it turns up."""
    listed: dict[str, _Word] = {}
    for kind in reversed(_KINDS):
        listed |= dict.fromkeys(lexicon.words(f"claim {kind}"), _Word(kind, ""))
    for word in lexicon.words("claim opposites"):
        negative, positive = word.split("=")
        listed[negative] = _Word("opposite", stem(positive))
    for word in lexicon.words("claim numbers"):
        spelt, digits = word.split("=")
        listed[spelt] = _Word("number", digits)
    for choices in lexicon.words("claim choices"):
        for choice in (spellings := choices.split("|")):
            slot = f"#{spellings[0]}"
            listed |= dict.fromkeys(choice.split("="), _Word("choice", choice.partition("=")[0], slot))
    return listed


_listed: Memo[Lexicon, dict[str, _Word]] = Memo(_listed_words)
_unspaced_words: Memo[Lexicon, re.Pattern[str]] = Memo(
    lambda lexicon: re.compile("|".join([*sorted(_listed[lexicon], key=len, reverse=True), "."]))
)


def _word(text: str) -> _Word:
    listed = _listed[lexicon_of[text[0]]].get(text)
    if listed is None:
        return _Word("word", stem(text) if text.isalpha() else text)
    return listed if listed.text else _Word(listed.kind, stem(text))


_read_word: Memo[str, _Word] = Memo(_word)


def _piece_words(piece: str) -> list[_Word]:
    if piece in _SIGNS:
        return [_Word(_SIGNS[piece], "")]
    lower = piece.lower()
    if not lower.isalpha() and (number := compiled[_NUMBER].fullmatch(lower)):
        return [_Word("number", number[1]), *(_piece_words(number[2]) if number[2] else ())]
    if not lower[0].isalpha():
        return [_Word("word", lower)]
    lexicon = lexicon_of[lower[0]]
    lower = lexicon.fold(lower)
    if lexicon.unspaced:
        return list(map(_read_word.__getitem__, _unspaced_words[lexicon].findall(lower)))
    return [_read_word[lower]]


def _chunk_words(chunk: str) -> list[_Word]:
    is_spaced = chunk.isascii() or max(chunk) < FIRST_IDEOGRAPH
    if is_spaced and chunk.isalpha():
        return _words_of_piece[chunk]
    parts = [chunk] if is_spaced else compiled[_IDEOGRAPHS].split(chunk)
    words = []
    for at, part in enumerate(parts):
        for piece in [part] if at % 2 else compiled[_PIECE].findall(part.replace("’", "'")):
            words += _words_of_piece[piece]
    return words


_words_of_piece: Memo[str, list[_Word]] = Memo(_piece_words)
_words_of: Memo[str, list[_Word]] = Memo(_chunk_words, CHUNKS_KEPT)


def _words(text: str) -> list[_Word]:
    return list(chain.from_iterable(map(_words_of.__getitem__, text.split())))


def _hashed(words: list[_Word]) -> tuple[int, bool]:
    frame, varies = 0, False
    for kind, text, _ in words:
        if kind not in _UNSAID:
            frame += zlib.crc32(text.encode("utf-8", "replace"))
        varies = varies or kind in _VARYING
    return frame, varies


def sketch_parts(chunk: str) -> tuple[int, bool]:
    """The sum of the hashes of the words that a chunk adds to any frame, and whether it holds a value or negation."""
    return _hashed(_chunk_words(chunk))


def sketch_of(body: str, frame: int, varies: bool) -> tuple[int, int] | None:
    """Two hashes, from the totals of `sketch_parts`. Entries that clash share the first and not the second."""
    text = body.rstrip()
    if len(text) > _LONGEST or not _asserts(text):
        return None
    if ("`" in text[-2:] or _may_be_name[text[-80:].rpartition(" ")[2]]) and (name := _closing_name(text)):
        frame, varies = _hashed(_named_words(text, name))
    return frame, zlib.crc32(text.encode("utf-8", "replace")) if varies else 0


def _asserts(text: str) -> bool:
    return text[-1:] not in ":：" and text[0] != "[" and text[:2] != "~~"


def _named_words(text: str, name: str) -> list[_Word]:
    return [*_words(text[: text.rindex(name)]), _Word("choice", name.strip("`").lower(), _NAMED)]


def claim_of(entry: str) -> Claim | None:
    """None for what asserts nothing by itself: a label, a question, a task, a link or a long text."""
    if len(entry) > _LONGEST or not _asserts(text := bare_text(entry)):
        return None
    words = _named_words(text, name) if (name := _closing_name(text)) else _words(text)
    frame: list[str] = []
    values: list[str] = []
    kinds = set[str]()
    denials, previous = 0, ""
    for kind, word, slot in words:
        if kind == "word":
            frame.append(word)
            previous = kind
            continue
        kinds.add(kind)
        if kind == "denial":
            denials += previous != "denial"  # Russian doubles it: "никогда не".
        elif kind == "choice":
            frame.append(slot)
            values.append(word)
        elif kind == "number" and previous != "label" and not _is_subject(frame, previous, words):
            frame.append(_NUMERIC)
            values.append(word)
        elif kind in _SECONDS and frame[-1:] == [_NUMERIC] and values[-1].count(".") < 2:
            frame[-1], values[-1] = "#time", f"{float(values[-1]) * _SECONDS[kind]:.0f}s"
        elif kind not in ("filler", "is", "field"):
            denials += kind == "opposite"
            frame.append(word)
        previous = kind
    if "question" in kinds or _is_shorter(frame, _FEWEST_WORDS):
        return None
    is_denied = denials % 2 == 1
    # "Use tabs, not spaces" has a negation and still names one choice.
    is_closed = not is_denied or "bound" in kinds or (len(values) == 2 and words[0].kind != "denial")
    is_closed = is_closed or not _is_shorter(frame, _LONG_FRAME)  # There the negation is seldom about the value.
    return Claim(tuple(frame), is_denied, tuple(values), is_closed and "open" not in kinds, _is_field(words))


def _closing_name(text: str) -> str:
    """The name that ends "The default queue is `mail`"."""
    if "`" in text[-2:]:
        tail = text[-80:]
        tail = tail[max(0, tail.rfind("`", 0, tail.rfind("`"))) :]
    else:
        tail = text[-80:].rpartition(" ")[2]
    if not (found := compiled[_NAME].search(tail)):
        return ""
    lead = text[: text.rindex(found[1])]
    before = (word.kind for chunk in reversed(lead.split()) for word in reversed(_words_of[chunk]))
    if next((kind for kind in before if kind != "denial"), "") != "is" or "—" in lead[:-3]:
        return ""
    is_value = [word.kind for word in _words(found[1])] in (["number"], ["choice"], ["opposite"], ["sets"])
    return "" if is_value else found[1]


_may_be_name: Memo[str, bool] = Memo(lambda chunk: compiled[_NAME].search(chunk) is not None, CHUNKS_KEPT)


def _is_subject(frame: list[str], previous: str, words: list[_Word]) -> bool:
    """Whether a number tells which thing is meant, as in "Port 80 is open", and not how much."""
    if previous in ("is", "field", "sets", "bound"):
        return False
    return _is_shorter(frame, _FEWEST_WORDS) and not any(word.kind == "sets" for word in words[:2])


def _is_shorter(frame: list[str], words: int) -> bool:
    """A Chinese word is about two characters."""
    return len(frame) < 2 * words and sum(0.5 if word >= FIRST_IDEOGRAPH else 1 for word in frame) < words


def _is_field(words: list[_Word]) -> bool:
    return len(words) < 12 and any(word.kind == "field" for word in words[:6])


def clash(one: Claim, other: Claim) -> str:
    """`negation` or `value` if two claims with one frame cannot both hold; else empty."""
    differing = [pair for pair in zip(one.values, other.values, strict=True) if not _same_value(*pair)]
    if one.denied != other.denied:
        return "" if differing else "negation"
    is_swap = len(differing) == 2 and differing[0] == differing[1][::-1] and not differing[0][0][:1].isdigit()
    # Where two values differ, one mostly says which case the other is for.
    return "value" if one.is_exclusive and (is_swap or (len(differing) == 1 and not _is_pair(one))) else ""


def _is_pair(claim: Claim) -> bool:
    """Whether it reads "A, not B", where B may be any of many."""
    return claim.denied and len(claim.values) == 2


def _same_value(one: str, other: str) -> bool:
    """3.11 and 3.11.4 agree."""
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")


def subject_words(title: str) -> set[str]:
    """The words of a heading or file name that may narrow what is said below it. "Notes" and "Rules" do not."""
    return {word.text for word in _words(title.replace("_", " ")) if word.kind not in ("general", "filler", "is")} - {
        ""
    }


def names_a_scope(title: str) -> bool:
    """Whether it names an environment, a platform or one of several parts, such as "Staging" or "Billing service"."""
    return any(word.kind == "scope" for word in _words(title.replace("_", " ")))
