"""Which entries the networks are asked about: those that show some sign of an event."""

from enum import Enum
from functools import lru_cache

from memlint.classify.glance import Glance, is_unspaced
from memlint.classify.grammar import GRAMMAR
from memlint.classify.memo import Memo
from memlint.classify.reading import Reading, read_heading
from memlint.classify.tokens import tokens_of

OWN_EVENT = frozenset("DFVA✅1h#d")
_HEADING_EVENT = frozenset("DFVA✅1h#dv")
_HEADING_HINT = frozenset("WL")
_OPENING_CHUNKS = 7
_SUBJECT_CHUNKS = 3

# What a word shows: an event, perhaps one, a rule or reason, or a plain statement.
_EVENT, _HINT, _RULE, _STATEMENT = "ehrs"
_SIGN_OF_TAG = {
    **dict.fromkeys(OWN_EVENT, _EVENT),
    **dict.fromkeys("PIZWw", _HINT),
    **dict.fromkeys("MBC", _RULE),
    **dict.fromkeys("SE", _STATEMENT),
}


class Kind(Enum):
    KEEP = "keep"
    LIKELY = "likely"
    DUMP = "dump"


_heading: Memo[str, Reading] = Memo(read_heading)
_sign_of: Memo[str, str] = Memo(lambda word: _SIGN_OF_TAG.get(GRAMMAR.tag_of[word], ""))
_signs_of: Memo[str, str] = Memo(lambda chunk: "".join(map(_sign_of.__getitem__, tokens_of[chunk])))
_events = Glance(GRAMMAR, OWN_EVENT)


class Context:
    """The headings above an entry, read once for all the entries under them."""

    def __init__(self, lines: tuple[str, ...]) -> None:
        self.headings = [_heading[line] for line in lines]
        tags = "".join([heading.tags for heading in self.headings])
        self.tells_of_event = not _HEADING_EVENT.isdisjoint(tags)
        self.suggests_event = self.tells_of_event or not _HEADING_HINT.isdisjoint(tags)


read_context = lru_cache(maxsize=4096)(Context)


def _signs(chunks: list[str]) -> str:
    """The signs up to the first rule, which is the last of them."""
    before, rule, _ = "".join(map(_signs_of.__getitem__, chunks)).partition(_RULE)
    return before + rule


def _opens_with_phrase(chunks: list[str]) -> bool:
    """`Set up`, `took out`: a verb of work that no single word shows."""
    return len(chunks) > 1 and GRAMMAR.phrase_tag(chunks[0].lower(), chunks[1]) == "D"


def may_report(body: str, context: Context) -> bool:
    """Whether the headings or the entry's opening show any sign of an event. Most knowledge stops here, unread."""
    if context.tells_of_event or body[:3] in ("[x]", "[X]"):
        return not body.startswith("[ ]")
    if not context.suggests_event and _events.rules_out(body):
        return False
    opening = body.split(None, _OPENING_CHUNKS)[:_OPENING_CHUNKS]
    signs = _signs(opening)
    if _EVENT in signs or (context.suggests_event and _RULE not in signs and _STATEMENT not in signs):
        return not body.startswith("[ ]")
    return _opens_with_phrase(opening)


def may_report_stamped(body: str) -> bool:
    """Whether the text shows an event before it gives a rule. A stamped title may show none until its closer."""
    is_digest = body.count("`)") > 2 or body.count("`）") > 2  # perhaps in verbs that no list has
    if is_digest or (body[:1].islower() and ":" in body.partition(" ")[0]):  # docs: …
        return True
    if _events.rules_out(body) or body.startswith("[ ]"):
        return False
    chunks = body.split()
    del chunks[_OPENING_CHUNKS + _SUBJECT_CHUNKS : -_SUBJECT_CHUNKS]
    signs = _signs(chunks)
    if _EVENT in signs or _opens_with_phrase(chunks):
        return True
    if signs[:1] != _HINT or _RULE in signs or is_unspaced(body):
        return False
    return signs[1:2] == _HINT or (_STATEMENT not in signs[:2] and bool(_signs(chunks[:_SUBJECT_CHUNKS])))
