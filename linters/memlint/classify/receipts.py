"""Recognises "nothing durable" in any wording that the language files cover."""

from memlint.classify.tokens import tokens, tokens_of
from memlint.classify.vocabulary import Vocabulary

_WORDS = Vocabulary(
    {"receipt none": "N", "receipt durable": "D", "receipt thing": "T", "receipt filler": "f"},
    {**dict.fromkeys('.,;:()[]—"`~【】…', "_"), "<ref>": "_", "<date>": "_", "<n>": "_"},
)


def says_nothing_durable(body: str, *, stamped: bool) -> bool:
    """Every word must belong to a receipt, so that one which goes on to state a fact is not one."""
    for chunk in body.split(None, 2)[:2]:
        words = tokens_of[chunk]
        if words and "-" not in chunk and "/" not in chunk and _WORDS.tag_of[words[0]] == "x":
            return False
    tags = _WORDS.tags(tokens(body.replace("-", " ").replace("/", " ")))
    if "x" in tags:
        return False
    if not stamped:
        return "N" in tags and "D" in tags
    # After a stamp, a lone dash or "none" can mean nothing else.
    rest = tags.replace("_", "")
    return rest == "N" or ("N" in rest and ("D" in rest or "T" in rest)) or body.strip() in ("—", "–", "-")
