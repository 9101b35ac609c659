"""Tells an entry that only records work from one that holds knowledge."""

from enum import Enum
from typing import NamedTuple

from memlint.classify.grammar import GRAMMAR
from memlint.classify.stamps import is_adr_pointer, is_receipt, split_stamp
from memlint.classify.tokens import prose, tokens


class Kind(Enum):
    KEEP = "keep"
    LIKELY = "likely"
    DUMP = "dump"


class Verdict(NamedTuple):
    kind: Kind
    cues: tuple[str, ...]


def judge(text: str, context: tuple[str, ...] = ()) -> Verdict:
    words = tokens(prose(split_stamp(text)[1]))
    tags = GRAMMAR.tags(words)
    opening = [word for word, tag in zip(words[:2], tags, strict=False) if tag in "DFV"]
    if opening and set(tags).isdisjoint("BMCUXYOT") and not is_receipt(text) and not is_adr_pointer(text):
        return Verdict(Kind.DUMP, (opening[0],))
    return Verdict(Kind.KEEP, ())
