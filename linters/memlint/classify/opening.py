"""A plain test for a report of work. It needs no stamp or neighbours, which the model leans on."""

from itertools import pairwise

from memlint.classify.features import clauses
from memlint.document.blocks import Entry
from memlint.text.words import classes_in

Classes = list[frozenset[str]]  # of each word

_FINISHED = frozenset(["done", "finished"])
_BEFORE_THE_VERB = frozenset(["we", "now"])
_REASON_OR_RULE = frozenset(["cause", "rule", "purpose", "explaining", "decision", "lesson"])
_PREDICATE = frozenset(["is", "present", "stating"])
_ENDS_THE_SUBJECT = frozenset(["article", "relative", "subordinate", "and"])
_PHRASE_ENDS = frozenset(".;,—")


def opens_with_work(entry: Entry) -> bool:
    """Whether the entry opens with a verb of finished work, and gives no reason or rule."""
    if entry.has_code or not any(word.text.isalpha() or word.text == "`" for word in entry.prose[1:]):
        return False
    first, *rest = [list(classes_in(phrase)) for phrase in clauses(entry.prose, _PHRASE_ENDS)] or [[]]
    # In "added the required fields", the word of a rule only names a thing.
    if any(word & _REASON_OR_RULE and not {"rule", "past"} <= word for phrase in (first, *rest) for word in phrase):
        return False
    if any("instruction" in phrase[0] and "check" not in phrase[0] for phrase in rest if phrase):
        return False
    while first and first[0] & _BEFORE_THE_VERB:
        del first[0]
    return len(first) > 1 and _is_report(first, is_whole=not any(rest))


def _is_report(words: Classes, is_whole: bool) -> bool:
    pair = words[0] | words[1]
    if "aspect" in pair:  # Chinese marks finished work before or after the verb. With 的 behind, it describes a thing.
        describes = len(words) > 2 and "relative" in words[2]
        return bool(pair & {"tenseless work", *_FINISHED}) and not describes
    if "tenseless work" in words[0]:  # Unmarked, it may be an order, unless the entry is only the verb and its object.
        is_plain = is_whole and not any(word & {"is", "stating", "instruction", "preposition"} for word in words)
        return is_plain and any(word & {"deliverable", "trouble"} for word in words[-2:])
    return bool(words[0] & _FINISHED) and "weakly finished" not in words[0] and not _is_statement(words[1:])


def _is_statement(words: Classes) -> bool:
    """Whether another verb follows, which makes an adjective of the first: "Deleted users keep their invoices"."""
    for word, following in pairwise(words[:-1]):
        if word & _ENDS_THE_SUBJECT:
            return False
        if following & _PREDICATE or ("plural or verb" in word and "instruction" in following):
            return True
    return False
