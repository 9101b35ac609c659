"""The forms that opencode's memory pipeline writes: stamps, receipts and ADR pointers."""

import re
from functools import lru_cache

from memlint.classify.cues import classes_in, classes_of
from memlint.classify.memo import compiled
from memlint.classify.words import tokens, tokens_of
from memlint.document.blocks import LIST_MARKER

_MARKER = rf"\s*+(?:{LIST_MARKER}(?:\s++|$))?"
_DATE = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}"
_PULL_REQUEST = r"[PM]R ?[#!-]?\d{1,9}"
# Either brackets that hold a date or a PR and little else, or a bare PR (dated or not) before a colon or dash.
_STAMP = (
    rf"\**[\[(【（](?:(?:{_DATE}|{_PULL_REQUEST}|(?:issue )?#\d{{1,9}}|\d\d:\d\d)[ ,，;|/·—–-]{{0,3}}){{1,12}}"
    r"[\])】）](?!\()\**[:： ]*+"
)
_BARE_STAMP = rf"\**(?:{_DATE}[ ,:—–-]{{1,3}})?{_PULL_REQUEST}(?: \({_DATE}\))?\**(?: ?[:：]\**| [—–-](?= )) *+"
_USUAL_STAMP = r"\[\d{4}-\d\d-\d\d, PR#\d+\] ++"
_STAMP_OPENERS = frozenset("[(【（*PM2")
_ADR_POINTER = r"\W{0,4}(?:(?:[Ss]ee|[Сс]м\.?|参?见) ?)?ADR[- ]?#?\d"

_LONGEST_RECEIPT = 160
_RECEIPT_CLASSES = ("receipt none", "receipt not", "receipt durable", "receipt thing", "receipt filler")
_RECEIPT_SIGNS = frozenset([*'.,;:()[]—"`~【】…', "<ref>", "<date>", "<n>"])
_BLANKS = ("—", "–", "-", "n/a")


@lru_cache(maxsize=2048)  # Several rules ask about each entry of a note in turn.
def split_stamp(text: str) -> tuple[str, str]:
    """The entry's stamp, empty if it has none, and the text after it. The list marker is in neither."""
    if text[:2] == "- ":
        body = text[2:].lstrip()
    else:
        marker = compiled[_MARKER].match(text)
        body = text[marker.end() :] if marker else text
    if body[:1] not in _STAMP_OPENERS:
        return "", body
    usual = compiled[_USUAL_STAMP].match(body) if body[0] == "[" else None
    end = usual.end() if usual else 0
    if usual and body[end : end + 1] not in _STAMP_OPENERS:
        return usual[0].rstrip(), body[end:]
    for _ in range(3):  # `[date] [PR#12]` and `[date] PR#12:` are one stamp
        stamp = _stamp_at(body, end)
        if not stamp:
            break
        end = stamp.end()
    return body[:end].rstrip(), body[end:]


def _stamp_at(body: str, at: int) -> re.Match[str] | None:
    opening = body[at : at + 4].lstrip("*")[:2]
    if len(opening) == 2 and opening[0] in "[(【（" and (opening[1].isdigit() or opening[1] in "PM"):
        return compiled[_STAMP].match(body, at)
    if opening in ("PR", "MR", "20") and "R" in body[at : at + 20]:
        return compiled[_BARE_STAMP].match(body, at)
    return None


def is_stamped(text: str) -> bool:
    """Whether the entry opens like `- [2026-03-04, PR#12] …`."""
    return bool(split_stamp(text)[0])


def bare_text(text: str) -> str:
    """The entry without its list marker and stamp."""
    return split_stamp(text)[1].strip()


def is_receipt(text: str) -> bool:
    """Whether the entry says that a PR left nothing durable, and says nothing else."""
    stamp, body = split_stamp(text)
    if len(body) > _LONGEST_RECEIPT:
        return False
    if stamp and body.strip(" ()").lower() in _BLANKS:
        return True
    for chunk in body.split(None, 2)[:2]:  # Most entries are ruled out by their first words.
        first = tokens_of[chunk][:1]
        if first and first[0].isalpha() and "-" not in chunk and "/" not in chunk and not _part(classes_of(first[0])):
            return False
    words = [word for word in tokens(body.replace("-", " ").replace("/", " ")) if word not in _RECEIPT_SIGNS]
    parts = list(map(_part, classes_in(words)))
    if body.lstrip("—– (（").startswith("0 "):  # 0 durable entries
        parts.append("receipt none")
    if "" in parts:  # It goes on to state something.
        return False
    if "receipt durable" in parts:
        return "receipt none" in parts or "receipt not" in parts
    # After a stamp "no entries", or just "none", can mean nothing else. "Do not save notes" is a rule, though.
    return bool(stamp) and "receipt none" in parts and (len(parts) == 1 or "receipt thing" in parts)


def _part(classes: frozenset[str]) -> str:
    """The part that a word can play in a receipt, if any."""
    return next(filter(classes.__contains__, _RECEIPT_CLASSES), "")


def is_adr_pointer(text: str) -> bool:
    """Whether the entry is like `ADR-07: gist → docs/decisions/07-title.md`."""
    if "ADR" not in text:
        return False
    body = bare_text(text)
    if compiled[_ADR_POINTER].match(body):
        return True
    target = body.replace("->", "→").rpartition("→")
    return bool(target[1]) and ("decisions/" in target[2] or "adr/" in target[2].lower())
