"""Read an entry as a claim: what it is about, whether it is denied, and the values that it gives.

Two entries with the same frame say the same thing but for a negation or a value. The words are in the `[claim: …]`
sections of `languages/`.
"""

import re
from functools import cache
from itertools import chain
from typing import NamedTuple

from memlint.document.blocks import Entry
from memlint.text.language import Language, Segmenter, language_of
from memlint.text.memo import Memo
from memlint.text.words import FIRST_IDEOGRAPH, Words, spelling_of, word_of, words

_LONGEST = 400  # characters
_FEWEST_WORDS = 2
_LONG_FRAME = 12
_NUMBER = r"[v+]?(-?\d++(?:\.\d++)*+)%?([^\W\d_]{0,7})"
_NAME = r"(`[^`]++`|\b[A-Z][\w.-]*\w|\b\d{4}-\d\d-\d\d)[.。]?$"
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_KINDS = ("denial", "filler", "is", "label", "open", "bound", "sets", "general", "scope", *_SECONDS)
_SIGNS = {":": "field", "：": "field", "=": "is", "—": "is", "?": "question", "？": "question"}
_MEANINGFUL_SIGNS = frozenset("<>≤≥✅❌")
_NUMERIC, _NAMED = "#number", "#name"


class Claim(NamedTuple):
    frame: tuple[str, ...]  # its words, without negations, and with a `#slot` for each value
    denied: bool
    values: tuple[str, ...]
    is_exclusive: bool  # another value would make it false; not so of "supports 3.11" or "never use port 80"
    is_field: bool  # `Port: 8080`


class _Part(NamedTuple):
    """What a word is to a claim."""

    kind: str
    text: str
    slot: str = ""


@cache
def _listed_parts(language: Language) -> dict[str, _Part]:
    """The parts that a language lists. One of `_KINDS` has no text here, since it is stemmed only when it turns up."""
    listed: dict[str, _Part] = {}
    for kind in reversed(_KINDS):
        listed |= dict.fromkeys(language.words(f"claim: {kind}"), _Part(kind, ""))
    for word in language.words("claim: opposites"):
        negative, positive = word.split("=")
        listed[negative] = _Part("opposite", word_of(positive).stem)
    for word in language.words("claim: numbers"):
        spelt, digits = word.split("=")
        listed[spelt] = _Part("number", digits)
    for choices in language.words("claim: choices"):
        rivals = choices.split("|")
        for choice in rivals:
            listed |= dict.fromkeys(choice.split("="), _Part("choice", choice.partition("=")[0], f"#{rivals[0]}"))
    return listed


@cache
def _segmenter(language: Language) -> Segmenter:
    """The model's words would hide a negation inside a longer word."""
    return Segmenter(frozenset(_listed_parts(language)))


def _word_part(text: str) -> _Part:
    listed = _listed_parts(language_of(text)).get(text)
    if listed is None:
        return _Part("word", word_of(text).stem if text.isalpha() else text)
    return listed if listed.text else _Part(listed.kind, word_of(text).stem)


def _spelling_parts(spelling: str) -> list[_Part]:
    if spelling in _SIGNS:
        return [_Part(_SIGNS[spelling], "")]
    lower = spelling.lower()
    if not lower.isalpha():
        if number := re.fullmatch(_NUMBER, lower.replace(",", "")):
            return [_Part("number", number[1]), *_by_spelling[number[2]]]
        if not lower[:1].isalpha():
            return [_Part("word", lower)] if len(lower) > 1 or lower in _MEANINGFUL_SIGNS else []
    language = language_of(lower)
    lower = language.fold(lower)
    if language.is_unspaced:
        return list(map(_by_unspaced_word.__getitem__, _segmenter(language).cut(lower)))
    return [_word_part(lower)]


_by_unspaced_word = Memo(_word_part)
_by_spelling = Memo(_spelling_parts)


def _parts(found: Words) -> list[_Part]:
    return list(chain.from_iterable(map(_by_spelling.__getitem__, map(spelling_of, found))))


def claim_of(entry: Entry) -> Claim | None:
    """The entry as a claim. None for a label, question, task, link or long text, which assert nothing."""
    text = entry.body
    if len(entry.text) > _LONGEST or text[-1:] in ":：" or text.startswith(("[", "~~")):
        return None
    if name := _closing_name(text):
        parts = [
            *_parts(words(text[: text.rindex(name)])),
            _Part("choice", " ".join(name.strip("`").lower().split()), _NAMED),
        ]
    else:
        parts = _parts(entry.words)
    frame: list[str] = []
    values: list[str] = []
    kinds = set[str]()
    denials, previous = 0, ""
    for kind, word, slot in parts:
        if kind == "word":
            frame.append(word)
            previous = kind
            continue
        kinds.add(kind)
        if kind == "denial":
            denials += previous != "denial"  # Russian doubles it.
        elif kind == "choice":
            frame.append(slot)
            values.append(word)
        elif kind == "number" and previous != "label" and not _is_subject(frame, previous, parts):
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
    is_closed = not is_denied or "bound" in kinds or (len(values) == 2 and parts[0].kind != "denial")
    is_closed = is_closed or not _is_shorter(frame, _LONG_FRAME)  # There the negation is seldom about the value.
    is_field = "field" in kinds and len(parts) < 12 and any(part.kind == "field" for part in parts[:6])
    return Claim(tuple(frame), is_denied, tuple(values), is_closed and "open" not in kinds, is_field)


def _closing_name(text: str) -> str:
    """The name that ends "The default queue is `mail`"."""
    if "`" in text[-2:]:
        tail = text[-80:]
        tail = tail[max(0, tail.rfind("`", 0, tail.rfind("`"))) :]
    else:
        tail = text[-80:].rpartition(" ")[2]
    if not (found := re.search(_NAME, tail)):
        return ""
    lead = text[: text.rindex(found[1])]
    before = (part.kind for chunk in reversed(lead.split()) for part in reversed(_parts(words(chunk))))
    if next((kind for kind in before if kind != "denial"), "") != "is" or "—" in lead[:-3]:
        return ""
    is_value = [part.kind for part in _parts(words(found[1]))] in (["number"], ["choice"], ["opposite"], ["sets"])
    return "" if is_value else found[1]


def _is_subject(frame: list[str], previous: str, parts: list[_Part]) -> bool:
    """Whether a number tells which thing is meant, as in "Port 80 is open", and not how much."""
    if previous in ("is", "field", "sets", "bound"):
        return False
    return _is_shorter(frame, _FEWEST_WORDS) and not any(part.kind == "sets" for part in parts[:2])


def _is_shorter(frame: list[str], length: int) -> bool:
    """Whether the frame has fewer words than this. A Chinese word is about two characters."""
    return len(frame) < 2 * length and sum(0.5 if word >= FIRST_IDEOGRAPH else 1 for word in frame) < length


def spoken_words(claim: Claim) -> list[str]:
    """The stems of the frame that any entry with this frame has. It has `enabled` where one may say `disabled`."""
    stems = [word for word in claim.frame if word[:1].isalpha()]
    return [stem for stem in stems if stem not in _with_opposites(language_of(stem))]


@cache
def _with_opposites(language: Language) -> set[str]:
    return {part.text for part in _listed_parts(language).values() if part.kind == "opposite"}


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
    parts = _parts(words(title.replace("_", " ")))
    return {part.text for part in parts if part.text and part.kind not in ("general", "filler", "is")}


def names_a_scope(title: str) -> bool:
    """Whether it names an environment, a platform or one of several parts, such as "Staging" or "Billing service"."""
    return any(part.kind == "scope" for part in _parts(words(title.replace("_", " "))))
