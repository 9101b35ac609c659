"""Two forms that opencode's memory pipeline writes: receipts and ADR pointers."""

import re

from memlint.document.blocks import Block, Entry
from memlint.text.language import with_words
from memlint.text.words import classes_in, words

_ADR_POINTER = r"\W{0,4}(?:{pointer: see} ?)?ADR[- ]?#?\d"

_LONGEST_RECEIPT = 160
_RECEIPT_CLASSES = ("receipt none", "receipt not", "receipt durable", "receipt thing", "receipt filler")
_RECEIPT_SIGNS = frozenset([*'.,;:()[]—"`~【】…', "<ref>", "<date>", "<n>"])
_BLANKS = ("—", "–", "-", "n/a")


def is_receipt(entry: Block) -> bool:
    """Whether the entry says that a PR left nothing durable, and says nothing else."""
    if not isinstance(entry, Entry) or len(entry.body) > _LONGEST_RECEIPT:
        return False
    body = entry.body
    if entry.stamp and body.strip(" ()").lower() in _BLANKS:
        return True
    # Most entries are ruled out by their first word.
    if any(word.text.isalpha() and not _part(word.classes) for word in entry.words[:1]):
        return False
    said = [word for word in words(body.replace("-", " ").replace("/", " ")) if word.text not in _RECEIPT_SIGNS]
    parts = list(map(_part, classes_in(said)))
    if body.lstrip("—– (（").startswith("0 "):  # 0 durable entries
        parts.append("receipt none")
    if "" in parts:  # It goes on to state something.
        return False
    if "receipt durable" in parts:
        return "receipt none" in parts or "receipt not" in parts
    # After a stamp "no entries", or just "none", can mean nothing else. "Do not save notes" is a rule, though.
    return bool(entry.stamp) and "receipt none" in parts and (len(parts) == 1 or "receipt thing" in parts)


def _part(classes: frozenset[str]) -> str:
    """The part that a word can play in a receipt, if any."""
    return next(filter(classes.__contains__, _RECEIPT_CLASSES), "")


def is_adr_pointer(entry: Entry) -> bool:
    """Whether the entry is like `ADR-07: gist → docs/decisions/07-title.md`."""
    if "ADR" not in entry.body:
        return False
    if re.match(with_words(_ADR_POINTER), entry.body):
        return True
    _, arrow, target = entry.body.replace("->", "→").rpartition("→")
    return bool(arrow) and ("decisions/" in target or "adr/" in target.lower())
