"""What an entry's own words show, apart from its score: finished work, an open item, a setting or a workaround."""

import re
from itertools import islice

from memlint.document.blocks import Entry
from memlint.text.code import code_spans, without_code
from memlint.text.language import with_words
from memlint.text.phrases import says
from memlint.text.words import all_classes, as_written, prose_words

_FINISHED_WORK = frozenset(["done", "finished", "tenseless work"])
_REPORT = _FINISHED_WORK | {"aspect"}
_STATEMENT = frozenset(["is", "present", "stating", "condition", "lesson"])
_MARKS = ("<hash>", "<ref>", "<date>", "✅")
_COMMIT_OR_DATE = r"`[0-9a-f]{7,40}`|`?[a-z]{3,8}\([\w./-]++\): |`20\d\d-"
_OPENING = 3  # words
_SETTING = r"`(?:[\w.-]++(?: ?= ?|: )[^`\s(){}]++|--?[a-z][^`]*+)`"
_PATH_AND_DASH = r"(?:\[[xX]\]|[*✅ ])*+(?:`[^`]++`|[\w-]++[./][\w./-]++)\**(?: ?\([^()]*+\))?(?: [—–-]+ |[:：]|——)"
# Code, then what it cures; or what was cured, then the code that did it.
_CURE_AFTER = r"`[^`.;。；]{0,60}[(（—–][^`.;。；()（）]{0,8}\b{entry: cure}\b"
_CURE_BY = r"\b{entry: cure}\b[^.;。；]{1,80}\b{entry: by}\b[^`.;。；]{0,25}`"
_MOST_CUES = 3


def cues(entry: Entry) -> tuple[str, ...]:
    """The entry's first few words of finished work, as they are written."""
    found = dict.fromkeys(word.text for word in entry.prose if word.classes & _FINISHED_WORK)
    return tuple(filter(None, (as_written(word, entry.body) for word in islice(found, _MOST_CUES))))


def reports_work(entry: Entry) -> bool:
    """Whether the entry itself says that work was finished: by a verb, a tick, a date, a commit or a pull request."""
    if _is_path_with_role(entry):
        return False
    if entry.body.startswith(("[x]", "[X]")) or re.match(_COMMIT_OR_DATE, entry.body):
        return True
    return any(word.text in _MARKS for word in entry.prose) or not _REPORT.isdisjoint(all_classes(entry.prose))


def is_for_looking_up(entry: Entry) -> bool:
    """Whether it gives a path's role, a decision or a setting, or states how something behaves."""
    if _is_path_with_role(entry) or holds_a_choice(entry):
        return True
    states = any(word.classes & _STATEMENT and "topic" not in word.classes for word in entry.prose)
    return states and not reports_work(entry)


def _is_path_with_role(entry: Entry) -> bool:
    """`cart.py — the total of the added items`, unlike `cart.py — added the total`."""
    path = None if re.match(_COMMIT_OR_DATE, entry.body) else re.match(_PATH_AND_DASH, entry.body)
    return path is not None and _REPORT.isdisjoint(all_classes(prose_words(entry.body[path.end() :])[:_OPENING]))


def is_open(entry: Entry) -> bool:
    """Whether it tells of something that is unfixed or put off."""
    return says(without_code(entry.body), "entry: open")


def holds_a_choice(entry: Entry) -> bool:
    """Whether it gives a decision or the value of a setting."""
    return bool(_settings(entry.body)) or "decision" in all_classes(entry.prose)


def is_workaround(entry: Entry) -> bool:
    """Whether it names a piece of code or a setting, together with the failure that this cures."""
    if "`" not in entry.body or not says(entry.body, "entry: cure"):
        return False
    for start, end in entry.sentences:
        sentence = entry.body[start:end]
        words = re.sub("`+", "`", without_code(sentence)).lower()
        has_setting = bool(_settings(sentence))
        has_trouble = "trouble" in all_classes(prose_words(sentence))
        is_linked = re.search(with_words(_CURE_AFTER), words) or re.search(with_words(_CURE_BY), words)
        if says(words, "entry: cure") and has_setting + has_trouble + bool(is_linked) >= 2:
            return True
    return False


def _settings(text: str) -> list[str]:
    return [text[start:end] for start, end in code_spans(text) if re.fullmatch(_SETTING, text[start:end])]
