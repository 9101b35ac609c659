"""Recognises "nothing durable" in any wording that the language files cover."""

from memlint.classify.tokens import tokens, tokens_of
from memlint.classify.vocabulary import Vocabulary

_WORDS = Vocabulary(
    {"receipt none": "N", "receipt not": "n", "receipt durable": "D", "receipt thing": "T", "receipt filler": "f"},
    {**dict.fromkeys('.,;:()[]—"`~【】…', "_"), "<ref>": "_", "<date>": "_", "<n>": "_"},
)
_BLANKS = ("—", "–", "-", "n/a")


def says_nothing_durable(body: str, *, stamped: bool) -> bool:
    """Every word must belong to a receipt, so that one which goes on to state a fact is not one."""
    if stamped and body.strip(" ()").lower() in _BLANKS:
        return True
    for chunk in body.split(None, 2)[:2]:
        words = tokens_of[chunk]
        if words and "-" not in chunk and "/" not in chunk and _WORDS.tag_of[words[0]] == "x":
            return False
    tags = _WORDS.tags(tokens(body.replace("-", " ").replace("/", " ")))
    if body.lstrip("—– (（").startswith("0 "):  # 0 durable entries
        tags += "N"
    if "x" in tags:
        return False
    if "D" in tags:
        return "N" in tags or "n" in tags
    # After a stamp "no entries", or just "none", can mean nothing else. "Do not save notes" is a rule, though.
    return stamped and (tags.replace("_", "") == "N" or ("N" in tags and "T" in tags))
