"""Finds the clauses that hold figures from one run, and what to delete to be rid of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.classify.cues import classes_in
from memlint.classify.markup import Span, fences, replaced, without_code
from memlint.classify.patterns import compiled
from memlint.classify.run_figures import (
    NUMBERS,
    Role,
    has_figure,
    is_bare,
    is_result,
    may_hold_figure,
    roles_of,
    tells_of_failure,
)
from memlint.classify.stamps import split_stamp
from memlint.classify.words import words

# Brackets and colons end no clause: they join a label to its figure.
_SENTENCE_END = r"[.!?;](?=\*{0,2}(?:\s|$))|[。！？；]|\n[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]|(?=[*\n✅]))"
_CLAUSE_END = r",(?=\*{0,2}\s)|，| [—–]+ | --? |——"
_BRACKETS = r"[(（][^()（）]{1,300}+[)）]"
_LINK = r"\[[^\[\]]{0,300}+\]\([^()\s]{0,300}+\)"
_OPEN_LABEL = r"(?m)^( *+).*[:：][* ]*+$(?!\n\1 )"  # a line that ends in a colon, with nothing indented under it
_QUOTE = r'"[^"\n]{1,200}+"|«[^»\n]{1,200}+»|“[^”\n]{1,200}+”'
_STOPS = (".", "!", "?", "。", "！", "？")
_JOINS = ",;，；—–-"
_NEAR = 200  # how many characters beside a figure decide its cut


class Clause(NamedTuple):
    start: int
    end: int
    cut: Span | None
    """What to delete to be rid of the clause, if the rest reads whole without it."""


def find_metrics(text: str, context: tuple[str, ...] = ()) -> list[Clause]:
    """The clauses that hold one-run figures, in order. Code is never marked, and cuts never overlap."""
    body_start, figures = _figures(text, context)
    clauses: list[Clause] = []
    taken = body_start
    for start, end in figures:
        cut = _cut(text, body_start, start, end) if _can_go(text[start:end]) and text.lstrip()[0] != "|" else None
        if cut and cut[0] < taken:  # The cut before this one took the space between them.
            cut = _cut(text, start, start, end) if taken == start else None
        cut = cut if cut and _is_balanced(text[slice(*cut)]) else None
        taken = cut[1] if cut else taken
        clauses.append(Clause(start, end, cut))
    cuts = [clause.cut for clause in clauses if clause.cut]
    if cuts and not _still_says_something(text[body_start:], replaced(text, cuts, "", keep_offsets=False)[body_start:]):
        return [clause._replace(cut=None) for clause in clauses]
    return clauses


def is_only_metrics(text: str) -> bool:
    """Whether the entry holds one-run figures and nothing else."""
    body_start, figures = _figures(text, ())
    if not figures or "`" in text or fences(text) or not all(_can_go(text[slice(*span)]) for span in figures):
        return False
    rest = roles_of(replaced(text, figures, " ", keep_offsets=False)[body_start:])
    return is_bare(rest) and Role.TEST_TOOL not in rest and not tells_of_failure(rest)


def is_cut_from(rest: str, original: str) -> bool:
    """Whether `rest` is `original` less some figures, whichever version of memlint cut them."""
    letters = iter(original)
    if not all(letter in letters for letter in rest):
        return False
    marked = replaced(original, _figures(original, ())[1], " ", keep_offsets=False)
    unknown = [roles_of(text).count(Role.OTHER) for text in (rest, marked)]
    return unknown[0] >= unknown[1] and not is_bare(roles_of(rest))


def leans_on_previous(text: str) -> bool:
    """`They need Docker` makes no sense without the sentence before it."""
    first = words(text[:_NEAR].lstrip(f"{_JOINS}.。*+ \n"))[:1]
    return _has("figure word refers back", first) or (_has("figure word singular", first) and text[0] not in ";；")


def _has(word_class: str, found: tuple[str, ...]) -> bool:
    return any(word_class in classes for classes in classes_in(found))


# ---- Finding ----


def _figures(text: str, context: tuple[str, ...]) -> tuple[int, list[Span]]:
    """Where the entry's own words start, and its figures."""
    body = split_stamp(text)[1]
    if not may_hold_figure(body) or body.startswith("[ ]"):
        return 0, []
    is_ticked = body[:4].lower() == "[x] "
    above = words(context[-1]) if context else ()
    if _has("figure word evidence", above):
        return 0, []
    are_goals = _has("figure word target", above) and not is_ticked and "✅" not in text
    start = len(text) - len(body) + (4 if is_ticked else 0)
    masked = _masked(text)
    lists_changes = _has("figure word changed", (*above, *words(body)[:2]))
    figures = [
        span
        for sentence in _split(masked, _SENTENCE_END, start, len(text))
        if may_hold_figure(masked[slice(*sentence)])
        for span in _figures_in(masked, *sentence, lists_changes)
    ]
    return start, [span for span in figures if not are_goals or is_result(roles_of(masked[slice(*span)]))]


def _masked(text: str) -> str:
    """The text with fences blank and one name for each code span, link and quotation. Offsets still hold."""
    text = without_code(replaced(text, fences(text), "\n", keep_offsets=True))
    return compiled[f"``+|{_LINK}|{_QUOTE}"].sub(_as_name, text)


def _as_name(match: re.Match[str]) -> str:
    return "`" + "x" * (len(match[0]) - 2) + "`"


def _split(text: str, separator: str, start: int, end: int) -> list[Span]:
    """The trimmed pieces between separators. Brackets are never split."""
    piece = compiled[_BRACKETS].sub(_as_name, text[start:end])
    bounds = [0, *(bound for gap in compiled[separator].finditer(piece) for bound in gap.span()), len(piece)]
    pieces = [(start + a, piece[a:b]) for a, b in zip(bounds[::2], bounds[1::2], strict=True)]
    return [(at + len(part) - len(part.lstrip()), at + len(part.rstrip())) for at, part in pieces if part.strip()]


def _figures_in(text: str, start: int, end: int, lists_changes: bool) -> Iterator[Span]:
    """The figures of a sentence or a bracket, each as narrow as it can be."""
    sentence = words(compiled[_BRACKETS].sub("", text[start:end]))
    if _has("figure word evidence", sentence):
        return
    gives_reason = _has("figure word reason", sentence)
    for first, last in _clauses(text, start, end):
        clause = text[first:last]
        roles = roles_of(clause)
        if _has("figure word condition", words(clause)[:2]):
            return
        is_label = not is_result(roles) and NUMBERS.isdisjoint(roles_of(compiled[_BRACKETS].sub("", clause)))
        if tells_of_failure(roles) and not is_result(roles):
            continue
        if has_figure(roles, lists_changes) and _can_go(clause) and not (is_label and clause.endswith((")", "）"))):
            yield first, last
        elif head := _leading_figure(text, first, last):
            yield head
        elif narrower := list(_figures_in_brackets(text, first, last, lists_changes)):
            yield from narrower
        elif has_figure(roles) and not gives_reason:
            yield first, last


def _leading_figure(text: str, start: int, end: int) -> Span | None:
    """The figure in `15 tests: create, delete` or `4 tests (create, delete)`."""
    head = compiled[r"[^:：(（]*[^:：(（\s](?= ?[:：(（])"].match(text, start, end)
    return head.span() if head and has_figure(roles_of(head[0])) and _can_go(head[0]) else None


def _figures_in_brackets(text: str, start: int, end: int, lists_changes: bool) -> Iterator[Span]:
    for pair in compiled[_BRACKETS].finditer(text, start, end):
        is_aim = Role.TARGET in roles_of(text[max(start, pair.start() - _NEAR) : pair.start()])
        inner = pair.start() + 1, pair.end() - 1
        for sentence in _split(text, _SENTENCE_END, *inner):
            for span in _figures_in(text, *sentence, lists_changes):
                if not is_aim or is_result(roles_of(text[slice(*span)])):
                    yield pair.span() if span == inner else span


def _clauses(text: str, start: int, end: int) -> list[Span]:
    """Neighbours that only report, as in `35 passed, 2 skipped, lint clean`, are one clause."""
    clauses: list[Span] = []
    previous_reports = after_label = False
    for first, last in _split(text, _CLAUSE_END, start, end):
        roles = roles_of(text[first:last])
        is_label = not text[last:end].lstrip().startswith((",", "，")) and last < end
        reports = is_bare(roles) and (is_label or after_label or _reports(set(roles)))
        clauses.append((clauses.pop()[0] if reports and previous_reports else first, last))
        previous_reports, after_label = reports, is_label
    return clauses


def _reports(roles: set[Role]) -> bool:
    """`2 skipped` and `lint clean` do. `mypy` and `3` may be items of some other list."""
    return (
        Role.PASSED in roles or Role.CLEAN in roles or Role.DIFF in roles or (len(roles) > 1 and bool(roles & NUMBERS))
    )


# ---- Cutting ----


def _can_go(figure: str) -> bool:
    """Whether no knowledge goes with the figure: a name, an open problem, or the tool that the project tests with."""
    roles = roles_of(figure)
    if (
        figure.rstrip("*").endswith((":", "："))
        or "`" in figure
        or "](" in figure
        or not is_bare(roles)
        or tells_of_failure(roles)
    ):
        return False
    return is_result(roles) or not (Role.TEST_TOOL in roles or (Role.ERRORS in roles and Role.ZERO not in roles))


def _cut(text: str, body_start: int, start: int, end: int) -> Span | None:
    """The range that removes a figure and leaves the punctuation around it right."""
    before, after = text[max(body_start, start - _NEAR) : start], text[end : end + _NEAR]
    lead = before.rstrip()
    lead_end = start - len(before) + len(lead)
    if text[start] in "(（" and text[end - 1] in ")）" and lead and not lead.endswith(_STOPS):
        return None if "\n" in before[len(lead) :] else (lead_end, end)
    if after.lstrip(" ").startswith((":", "：", "(", "（")):  # What the tests cover can follow their file's name.
        if lead.endswith(("(", "（")) and after[:2] == ": " and (pair := compiled[_BRACKETS].match(text, start - 1)):
            return (start, end + 2) if not text[end + 2 : pair.end()][:1].isdigit() else None
        name = compiled[r"(?i)(?:test|spec)[^\s]*+( [—–-] )\Z"].search(before)
        return (start - len(name[1]), end) if name else None
    if leans_on_previous(after):
        return None
    closing = compiled[r"[.!?。！？]?(?:\*\*)?" if text[start:end].count("**") % 2 else "[.!?。！？]?"].match(after)
    stop = end + (closing.end() if closing else 0)
    rest = text[stop : stop + _NEAR]
    ends_line = rest.lstrip(" ")[:1] in ("", "\n")
    if line := compiled[r"\n[ \t]*+([-*+] |\d+[.)] |(?=\Z))\Z"].search(before):
        if ends_line:
            has_children = compiled[rf"\n {{{len(line[0].rstrip('-*+ ')) + line[0].count(' ') - 1},}}+\S"].match(rest)
            is_step = line[1][:1].isdigit()
            is_own_line = line[1] or lead.endswith(_STOPS) or text.startswith("**", start)
            if is_step or (line[1] and has_children):
                return None
            if is_own_line:
                return start - len(line[0]), stop
        if line[1]:
            lead = ""
    opens = not lead or lead.endswith((*_STOPS, ".**"))
    if opens and lead and (stop > end or ends_line) and (ends_line or "\n" not in before[len(lead) :]):
        return lead_end, stop
    if opens and stop > end:
        return None if ends_line else (start, stop + len(rest) - len(rest.lstrip(" ")))
    if (
        after.startswith((";", "；"))
        and opens
        or (after.startswith((",", "，", ";", "；")) and lead.endswith(("(", "（", "—", "–")))
    ):
        return start, end + len(after) - len(after[1:].lstrip(" "))
    if lead.endswith(tuple(_JOINS)) and (stop > end or ends_line or after[0] in ",;，；)）") and _stands_alone(lead):
        return start - len(before) + len(lead.rstrip(f"{_JOINS} ")), end
    return None


def _stands_alone(lead: str) -> bool:
    """Whether a sentence is whole without what follows its comma, unlike `After the upgrade, 12 tests passed`."""
    sentence = compiled[_SENTENCE_END].split(lead[:-1])[-1]
    return lead[-1] in ";；" or not (
        _has("figure word opener", words(sentence)[:1]) or _has("figure word closer", words(sentence)[-1:])
    )


def _is_balanced(piece: str) -> bool:
    opened, closed = piece.count("(") + piece.count("（"), piece.count(")") + piece.count("）")
    return opened == closed and not any(piece.count(mark) % 2 for mark in ("`", "**", '"', "~~"))


def _still_says_something(body: str, rest: str) -> bool:
    """A label must not lose all that it labels."""
    lost_its_items = len(compiled[_OPEN_LABEL].findall(rest)) > len(compiled[_OPEN_LABEL].findall(body))
    return not is_bare(roles_of(rest)) and not lost_its_items
