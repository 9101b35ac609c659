"""Text that is true only when it is written, and titles that call their note finished."""

import re
from collections.abc import Iterator
from datetime import date

from memlint.text.dates import dates_in
from memlint.text.language import listed, with_words

_LONGEST_LINE = 2000
_LONGEST_HEADING = 120
_LONGEST_LABEL = 500

_MARKUP = r"[*_\ufe0f]"
_QUOTED = r'`[^`\n]*+`|"[^"\n]*+"|“[^”\n]*+”|«[^»\n]*+»|「[^」\n]*+」|(?<!\w)\'[^\'\n]*+\'|\[[^\[\]\n]*+\]\([^)\n]*+\)'
_SENTENCE_BREAK = r"[.;!] |[。；]"
_START = r"(?:^[\W\d]{0,40}|[.;!|] |[。；])"
_END = r"(?= ?(?:$|[^\w\s/-]|- ))"
_ASIDE = r"(?: ?[(（][^()（）]{0,40}[)）])?"
_LABEL_END = _ASIDE + " ?(?:[:：]|[—–] )"

_ONGOING = (
    "(?:{status: label}|{status: other label})" + _ASIDE + r" ?[:：]\W{0,6}(?:{status: still} )?{status: ongoing}"
    "(?! ?[/|,→] ?{status: other value})",
    _START + "{status: ongoing}" + _LABEL_END,
    r"(?:[(\[（【]|[—–:：] ?| - ){status: ongoing}(?= ?(?:$|[)\]）】.;。；]| {status: where}))",
    r"\b{status: is ongoing}(?: {status: on}\b|" + _END + ")",
)
_WAITING = "(?:" + _START + r"|[,:(—] ?|\b{status: before waiting} ){status: waiting}|\b{status: waits}"
# Each pattern is slow, so it is tried only on a line that holds one of its hints.
_STATUS_BY_HINTS = {
    "status: ongoing hints": "|".join(_ONGOING),
    "status: focus hints": _START + r"(?:{status: next is}\b|{status: focus}" + _LABEL_END + ")",
    "status: working hints": _START + "{status: working}",
    "status: unfinished hints": "{status: unfinished}|" + _START + "{status: unfinished label} ?:",
    "status: waiting hints": f"(?:{_WAITING}){_END}",
    # "Not committed" alone may be said of a file that git ignores.
    "status: local hints": r"(?:\b{status: built}\b|\d{4}-\d\d-\d\d)[^.;。；]{0,80}?[,(（，—–-] ?{status: local}"
    + _END,
}
# A rule or a description of behaviour, which may name a status without having one.
_GENERAL = r"\b{status: general}\b|→|->"
_SOON = r"\b{status: soon}\b(?!['’]s|[-/=])"
_NO_EVENT = _GENERAL + r"|\b{status: feature}\b|[=|]"
_HEADING = r"[\W\d]*+(?:{status: focus}|{status: ongoing})" + _ASIDE + r"[\W\d]*+"
_NOTHING = r"\W*+(?:{status: nothing})\b|\W*+$|[-+\d.) ]*+(?:\[x\]|✅|~~)|[-* ]*+\[[^\]]*+\]$"
_UPDATED = r"{status: updated}\W{0,6}"
_BEFORE_OWN_DATE = r"(?:^\W*+|[(\[（]|{status: label}\W{1,4}|" + _UPDATED + ")"

_DONE, _REPLACED = "{finished: done}", "{finished: replaced}"
_WHEN = r"(?: ?(?:{finished: on} )?\(?\d{2,4}[-./\d]*+\)?)?"
_BEFORE_OPENING_LABEL = r"^\W*+(?:{status: label}\W++)?"
_AFTER_OPENING_LABEL = _WHEN + r" ?(?:$|[.:!,;)\]—–。：，）】]|- |\()"
_BEFORE_LATER_LABEL = r"(?:[(\[（【—–✅]| -|{status: label} ?[:：])\W{0,3}(?:{finished: wholly} )?"
_AFTER_LATER_LABEL = _WHEN + r" ?(?:[)\]）】]|\W*+$)"
_CLAUSE_END = _WHEN + _ASIDE + r"\W*+$"


def may_hold_status(text: str) -> bool:
    """Whether a line states a status or may head a list of them. Quick on text that has none."""
    lines = _lines_with_hints(_plain(text))
    return any(heads_status(line) or states_status(line) or counts_from_today(line) for line in lines)


def states_status(line: str) -> bool:
    """Whether the line tells how some work stands now."""
    line = _unquoted(line)
    return any(_states(line, hints) for hints in _STATUS_BY_HINTS)


def says_not_landed(line: str) -> bool:
    """Whether the line says that some work is not committed, pushed or merged."""
    line = _unquoted(line)
    return _states(line, "status: unfinished hints") or _states(line, "status: local hints")


def counts_from_today(line: str) -> bool:
    """Whether the line sets an event on a day such as "tomorrow", and does not describe what a program shows."""
    line = _unquoted(line)
    if not _has_hint(line, "status: soon hints"):
        return False
    said = (sentence for sentence in re.split(_SENTENCE_BREAK, line) if _search(_SOON, sentence))
    return any(_search(r"\b{status: event}\b", one) and not _search(_NO_EVENT, one) for one in said)


def _states(line: str, hints: str) -> bool:
    return _has_hint(line, hints) and any(map(_is_statement, re.finditer(with_words(_STATUS_BY_HINTS[hints]), line)))


def _unquoted(line: str) -> str:
    return _plain(re.sub(_QUOTED, "q", line[:_LONGEST_LINE])).strip()


def heads_status(title: str) -> bool:
    """Whether a heading or lead-in is one like "Next steps"."""
    if len(title) >= _LONGEST_HEADING:
        return False
    title = _plain(title)
    has_hint = _has_hint(title, "status: ongoing hints") or _has_hint(title, "status: focus hints")
    return has_hint and bool(re.fullmatch(with_words(_HEADING), title))


def says_nothing(entry: str) -> bool:
    """Whether the entry is "None", a mere idea, a ticked box, or a template's placeholder."""
    return bool(re.match(with_words(_NOTHING), _plain(entry)))


def is_procedure(opening: str) -> bool:
    """Whether the steps that open so are those of a guide: "After the install:"."""
    return bool(re.match(with_words("(?i){status: procedure}"), opening))


def is_focus_file(stem: str) -> bool:
    """Whether a file of this name is all status, as `activeContext.md` is."""
    has_hint = stem.lower().startswith(listed("status: file hints"))
    return has_hint and bool(re.fullmatch(with_words("(?i){status: file}"), stem))


def dated(text: str, file_text: str, updates_only: bool = False) -> date | None:
    """The day on which a text says that it was written, as opposed to a day that it only mentions."""
    lead = _UPDATED if updates_only else _BEFORE_OWN_DATE
    return max(dates_in(_plain(text), file_text, after=lead), default=None)


def finished_word(label: str, replaced_only: bool = False) -> str | None:
    """The word by which a title or description calls its own note done or superseded."""
    if not _has_hint(label.lower(), "finished: hints"):
        return None
    text = re.sub(_MARKUP, " ", re.sub(r"`[^`]*+`", "q", label[:_LONGEST_LABEL])).lower().strip()
    if _search("{finished: successor}", text):
        return "superseded"
    may_be_done = not replaced_only and not _search(r"\b{finished: left over}\b", text)
    word = f"({_REPLACED}|{_DONE})" if may_be_done else f"({_REPLACED})"
    # The word stands alone, as a label. In "deprecated APIs" or "complete guide" it describes something else.
    if opening := _search(_BEFORE_OPENING_LABEL + word + _AFTER_OPENING_LABEL, text):
        return opening[1]
    if later := _search(_BEFORE_LATER_LABEL + word + _AFTER_LATER_LABEL, text):
        is_about_a_part = _search("{finished: part}", text[: later.start()])
        return None if is_about_a_part and re.fullmatch(with_words(_DONE), later[1]) else later[1]
    if may_be_done and not _search("{finished: part}", text):
        return _word_ending_first_clause(text, label)
    return None


def _word_ending_first_clause(text: str, label: str) -> str | None:
    """The last word of "The importer is done" or "Importer DONE". `text` is the label in lower case."""
    clause = re.split(r"[.;] |[。；，]| [—–-] ", text)[0]
    if _search(_GENERAL + r"|\b{finished: general}\b", clause):
        return None
    last = _search(rf"\s({_DONE}|{_REPLACED}){_CLAUSE_END}", clause)
    if last and last[1].isascii() and (last[1].upper() in label or re.search(r"\d{4}", last[0])):
        return last[1]
    said = _search("{finished: is}({finished: done})" + _CLAUSE_END, clause)
    return said[1] if said else None


def _is_statement(status: re.Match[str]) -> bool:
    """Whether a status is really given: it is no label with nothing after it, and no part of a general rule."""
    line = status.string
    rest = line[status.end() :]
    if status[0].endswith((":", "：")) and says_nothing(rest):
        return False
    inside = status.start() + 2  # The match may open with the end of the sentence before.
    before = re.split(_SENTENCE_BREAK, line[:inside])[-1]
    after = re.split(_SENTENCE_BREAK, rest)[0]
    return not _search(_GENERAL, before + status[0][2:] + after)


def _lines_with_hints(text: str) -> Iterator[str]:
    starts = set()
    for hints in (*_STATUS_BY_HINTS, "status: soon hints"):
        for hint in listed(hints):
            at = text.find(hint)
            while at >= 0:
                starts.add(text.rfind("\n", 0, at) + 1)
                line_end = text.find("\n", at)
                at = text.find(hint, line_end) if line_end >= 0 else -1
    return (text[start : start + _LONGEST_LINE].partition("\n")[0] for start in starts)


def _has_hint(text: str, hints: str) -> bool:
    return any(map(text.__contains__, listed(hints)))


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(with_words(pattern), text)


def _plain(text: str) -> str:
    """The text in lower case and without markup."""
    return text.replace("*", "").replace("_", "").replace("\ufe0f", "").lower()
