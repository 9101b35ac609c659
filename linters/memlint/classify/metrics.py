"""Finds the clauses that hold figures from one run, and what to delete to be rid of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.classify.figures import (
    NUMBERS,
    Tag,
    announces_result,
    counts_something,
    has_figure,
    has_number,
    is_bare,
    is_result,
    tags_of,
    tells_of_failure,
)
from memlint.document.blocks import Entry
from memlint.text.code import LIST_MARKER, Span, fences, replaced, without_code
from memlint.text.stamps import split_stamp
from memlint.text.words import Words, all_classes, prose_words

# Brackets and colons end no clause: they join a label to its figure.
_SENTENCE_END = rf"[.!?;](?=\*{{0,2}}(?:\s|$))|[。！？；]|\n[ \t>]*+(?:{LIST_MARKER}[ \t]|(?=[*\n✅]))"
_CLAUSE_END = r",(?=\*{0,2}\s)|，| [—–]+ | --? |——"
_BRACKETS = r"[(（][^()（）]{1,300}+[)）]"
_BREAKDOWN = r"(?<=\S) ?[(（](?:\d+(?: [^\s,+()`]+){1,2}(?:, | \+ |(?=[)）]))){2,}+[)）]"  # (33 parser, 30 lexer)
_LINE_START = rf"\n([ \t]*+)({LIST_MARKER} |)\Z"
_PUNCTUATION = r"[.!?;,](?=\s|\*|$)|[。！？；，()（）—–\n]"
_LINK = r"\[[^\[\]]{0,300}+\]\([^()\s]{0,300}+\)"
_OPEN_LABEL = r"(?m)^( *+).*[:：][* ]*+$(?!\n\1 )"  # a line that ends in a colon, with nothing indented under it
_QUOTE = r'"[^"\n]{1,200}+"|«[^»\n]{1,200}+»|“[^”\n]{1,200}+”'
_RUNNER_OUTPUT = r"`\d++(?:/\d++)? \w++(?:, \d++ \w++)*+(?: in [\d.]++s)?`"  # `12 passed, 1 skipped in 0.4s`
_STOPS = (".", "!", "?", "。", "！", "？")
_JOINS = ",;，；—–-"
_NEAR = 200  # how many characters beside a figure decide its cut

Margins = tuple[int, int]
"""How many characters before and after a figure go with it."""


class Clause(NamedTuple):
    start: int
    end: int
    cut: Span | None
    """What to delete to be rid of the clause, if the rest reads whole without it."""


def find_metrics(entry: Entry) -> list[Clause]:
    """The clauses that hold one-run figures, in order. Code is never cut, and cuts never overlap."""
    text = entry.text
    body_start, figures = _figures(entry)
    if not figures:
        return []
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
    if "`" in text or fences(text):
        return False
    body_start, figures = _figures(Entry.from_text(text))
    if not figures or not all(_can_go(text[slice(*span)]) for span in figures):
        return False
    rest = tags_of(replaced(text, figures, " ", keep_offsets=False)[body_start:])
    return is_bare(rest) and Tag.TEST_TOOL not in rest and not tells_of_failure(rest)


def is_cut_from(rest: str, original: str) -> bool:
    """Whether `rest` is `original` less some figures."""
    kept, in_order = re.findall(r"\w+", rest), iter(re.findall(r"\w+", original))
    if not kept or not all(word in in_order for word in kept):
        return False
    unmarked = replaced(original, _figures(Entry.from_text(original))[1], "\n", keep_offsets=False)
    gone = [tags_of(piece) for piece in re.split(_PUNCTUATION, unmarked) if piece.strip(" *-:") not in rest]
    return not any(Tag.OTHER in tags or Tag.NAME in tags for tags in gone)


def leans_on_previous(text: str) -> bool:
    """`They need Docker` makes no sense without the sentence before it."""
    first = prose_words(text[:_NEAR].lstrip(f"{_JOINS}.。*+ \n"))[:1]
    return _has("figure refers back", first) or (_has("figure singular", first) and text[0] not in ";；")


def _has(word_class: str, found: Words) -> bool:
    return word_class in all_classes(found)


# ---- Finding ----


def _figures(entry: Entry) -> tuple[int, list[Span]]:
    """Where the entry's own words start in its text, and its figures."""
    quotes_a_run = "`" in entry.body and re.search(_RUNNER_OUTPUT, entry.body)
    if not (counts_something(entry.prose) or quotes_a_run) or entry.body.startswith("[ ]"):
        return 0, []
    text, opening = entry.text, entry.prose[:2]
    above = prose_words(entry.context[-1]) if entry.context else ()
    if _has("figure evidence", above) or _has("figure expected", opening[:1]):
        return 0, []
    is_ticked = entry.body[:4].lower() == "[x] "
    are_goals = _has("figure target", above) and not is_ticked and "✅" not in text
    start = len(text) - len(split_stamp(text)[1]) + (4 if is_ticked else 0)
    return start, _figures_from(text, start, _has("figure changed", (*above, *opening)), are_goals)


def _figures_from(text: str, start: int, lists_changes: bool, are_goals: bool) -> list[Span]:
    masked = _masked(text)
    figures = [
        span
        for sentence in _split(masked, _SENTENCE_END, start, len(text))
        if counts_something(prose_words(masked[slice(*sentence)]))
        for span in _figures_in(masked, *sentence, lists_changes)
    ]
    figures = [span for span in figures if not are_goals or is_result(tags_of(masked[slice(*span)]))]
    return [(first, _end_of_report(masked, first, last)) for first, last in figures]


def _end_of_report(text: str, start: int, end: int) -> int:
    """`64 tests green; lint clean.` goes as one."""
    tail = re.compile(r"[;；]([^.;。；\n]{1,60}+)(?=[.。\n]|\Z)").match(text, end)
    tags = tags_of(tail[1]) if tail else ()
    is_report = is_bare(tags) and _reports(set(tags)) and not has_figure(tags, lists_changes=True)
    return tail.end() if tail and is_report and _can_go(text[start : tail.end()]) else end


def _masked(text: str) -> str:
    """The text with fences blank and one name for each code span, link and quotation. Offsets still hold."""

    def mask(match: re.Match[str]) -> str:
        piece = text[slice(*match.span())]
        if re.fullmatch(_RUNNER_OUTPUT, piece) and is_result(tags := tags_of(piece[1:-1])) and is_bare(tags):
            before = match.string[max(0, match.start() - _NEAR) : match.start()]
            if announces_result(tags_of(before.rpartition("`")[2])):
                return f"*{piece[1:-1]}*"  # A run's quoted result is read as words.
        return _as_name(match)

    plain = without_code(replaced(text, fences(text), "\n", keep_offsets=True))
    return re.sub(f"``+|{_LINK}|{_QUOTE}", mask, plain)


def _as_name(match: re.Match[str]) -> str:
    return "`" + "x" * (len(match[0]) - 2) + "`"


def _split(text: str, separator: str, start: int, end: int) -> list[Span]:
    """The trimmed pieces between separators. Brackets are never split."""
    piece = text[start:end]
    if "(" in piece or "（" in piece:
        piece = re.sub(_BRACKETS, _as_name, piece)
    bounds = [0, *(bound for gap in re.finditer(separator, piece) for bound in gap.span()), len(piece)]
    pieces = [(start + a, piece[a:b]) for a, b in zip(bounds[::2], bounds[1::2], strict=True)]
    return [(at + len(part) - len(part.lstrip()), at + len(part.rstrip())) for at, part in pieces if part.strip()]


def _figures_in(text: str, start: int, end: int, lists_changes: bool) -> list[Span]:
    """The figures of a sentence or a bracket, each as narrow as it can be."""
    found: list[Span] = []
    whole_clauses = []
    for first, last in _clauses(text, start, end):
        clause = text[first:last]
        tags = tags_of(clause)
        if _has("figure condition", prose_words(clause)[:2]):
            break
        if not has_number(tags) or (tells_of_failure(tags) and not is_result(tags)):
            continue
        if _can_go(clause) and has_figure(tags, lists_changes) and not _labels_a_bracket(clause):
            found.append((first, last))
        elif head := _leading_figure(text, first, last):
            found.append(head)
        elif narrower := list(_figures_in_brackets(text, first, last, lists_changes)):
            found += narrower
        elif has_figure(tags):
            found.append((first, last))
            whole_clauses.append((first, last))
    sentence = prose_words(re.sub(_BRACKETS, "", text[start:end])) if found else ()
    classes = all_classes(sentence)
    if "figure evidence" in classes:
        return []
    return [span for span in found if not ("figure reason" in classes and span in whole_clauses)]


def _labels_a_bracket(clause: str) -> bool:
    """In `Unit tests (40 tests)` only the bracket is the figure."""
    if not clause.endswith((")", "）")) or is_result(tags_of(clause)):
        return False
    return NUMBERS.isdisjoint(tags_of(re.sub(_BRACKETS, "", clause)))


def _leading_figure(text: str, start: int, end: int) -> Span | None:
    """The figure in `15 tests: create, delete` or `4 tests (create, delete)`."""
    head = re.compile(r"[^:：(（]*[^:：(（\s](?= ?[:：(（])").match(text, start, end)
    return head.span() if head and has_figure(tags_of(head[0])) and _can_go(head[0]) else None


def _figures_in_brackets(text: str, start: int, end: int, lists_changes: bool) -> Iterator[Span]:
    for pair in re.compile(_BRACKETS).finditer(text, start, end):
        if not has_number(tags_of(pair[0])):
            continue
        is_aim = Tag.TARGET in tags_of(text[max(start, pair.start() - _NEAR) : pair.start()])
        inner = pair.start() + 1, pair.end() - 1
        for sentence in _split(text, _SENTENCE_END, *inner):
            for span in _figures_in(text, *sentence, lists_changes):
                if not is_aim or is_result(tags_of(text[slice(*span)])):
                    yield pair.span() if span == inner else span


def _clauses(text: str, start: int, end: int) -> list[Span]:
    """Neighbours that only report, as in `35 passed, 2 skipped, lint clean`, are one clause."""
    clauses: list[Span] = []
    previous_reports = after_label = False
    for first, last in _split(text, _CLAUSE_END, start, end):
        tags = tags_of(text[first:last])
        is_label = not text[last:end].lstrip().startswith((",", "，")) and last < end
        reports = is_bare(tags) and (is_label or after_label or _reports(set(tags)))
        clauses.append((clauses.pop()[0] if reports and previous_reports else first, last))
        previous_reports, after_label = reports, is_label
    return clauses


def _reports(tags: set[Tag]) -> bool:
    """`2 skipped` and `lint clean` do. `mypy` and `3` may be items of some other list."""
    return Tag.PASSED in tags or Tag.CLEAN in tags or Tag.DIFF in tags or (len(tags) > 1 and bool(tags & NUMBERS))


# ---- Cutting ----


def _can_go(figure: str) -> bool:
    """Whether no knowledge goes with the figure: a name, an open problem, or the tool that the project tests with."""
    tags = tags_of(figure)
    if "`" in figure or "](" in figure or figure.rstrip("*").endswith((":", "：")) or tells_of_failure(tags):
        return False
    # With no digit, as in `zero lint errors`, it may be a policy.
    plain = re.sub(_BREAKDOWN, "", figure) if "(" in figure or "（" in figure else figure
    if not re.search("[0-9]", figure) or not is_bare(tags_of(plain)):
        return False
    return is_result(tags) or not (Tag.TEST_TOOL in tags or (Tag.ERRORS in tags and Tag.ZERO not in tags))


def _cut(text: str, body_start: int, start: int, end: int) -> Span | None:
    """The range that removes a figure and leaves the punctuation around it right."""
    before, figure, after = text[max(body_start, start - _NEAR) : start], text[start:end], text[end : end + _NEAR]
    lead = before.rstrip()
    if re.fullmatch(_BRACKETS, figure) and lead and not lead.endswith(_STOPS):
        margins = None if "\n" in before[len(lead) :] else (len(before) - len(lead), 0)
    elif after.lstrip(" ").startswith((":", "：", "(", "（")):
        margins = _margins_of_label(before, after)
    elif leans_on_previous(after):
        margins = None
    elif not lead or lead.endswith((*_STOPS, ".**")) or re.search(_LINE_START, before):
        margins = _margins_of_sentence(before, figure, after)
    else:
        margins = _margins_of_clause(before, after)
    return (start - margins[0], end + margins[1]) if margins else None


def _margins_of_label(before: str, after: str) -> Margins | None:
    """`test_cart.py — 4 tests: add, remove`: what the tests cover can follow their file's name."""
    if before.endswith("(") and after[:2] == ": " and not after[2:3].isdigit():
        return 0, 2
    name = re.search(r"(?i)(?:test|spec)\S*+( [—–-] )\Z", before)
    return (len(name[1]), 0) if name else None


def _margins_of_sentence(before: str, figure: str, after: str) -> Margins | None:
    """A figure that opens a sentence or a line goes with its stop, and a whole line with its marker."""
    rest = after[1:] if after.startswith((*_STOPS, ";", "；")) else after
    rest = rest.removeprefix("**") if figure.count("**") % 2 else rest
    stop, following = len(after) - len(rest), rest.lstrip(" ")
    if following[:1] not in ("", "\n"):
        return (0, len(after) - len(following)) if stop and following[0] not in "(（" else None
    if not before.strip():  # The first of several `**Label:** value` lines.
        return (0, len(after) - len(following) + 1) if following.startswith("\n**") else None
    if line := re.search(_LINE_START, before):
        indent, marker = line.groups()
        is_wrapped = not (marker or figure.startswith(("**", "✅")) or before.rstrip().endswith(_STOPS))
        if is_wrapped or marker[:1].isdigit() or (marker and following.startswith(f"\n{indent} ")):
            return None
        return len(line[0]), stop
    return len(before) - len(before.rstrip()), stop


def _margins_of_clause(before: str, after: str) -> Margins | None:
    """A figure within a sentence goes with one of the commas or dashes beside it."""
    lead = before.rstrip()
    if after.startswith(tuple(",，;；")) and lead.endswith(tuple("(（—–")):
        return 0, len(after) - len(after[1:].lstrip(" "))
    is_closed = after.lstrip(" ")[:1] in ("", "\n", *_STOPS, *",;，；)）")
    if is_closed and lead[-1] in _JOINS and _stands_alone(lead):
        return len(before) - len(lead.rstrip(f"{_JOINS} ")), 0
    return None


def _stands_alone(lead: str) -> bool:
    """Whether a sentence is whole without what follows its comma, unlike `After the upgrade, 12 tests passed`."""
    sentence = re.split(_SENTENCE_END, lead[:-1])[-1]
    return lead[-1] in ";；" or not (
        _has("figure opener", prose_words(sentence)[:1]) or _has("figure closer", prose_words(sentence)[-1:])
    )


def _is_balanced(piece: str) -> bool:
    opened, closed = piece.count("(") + piece.count("（"), piece.count(")") + piece.count("）")
    return opened == closed and not any(piece.count(mark) % 2 for mark in ("`", "**", '"', "~~"))


def _still_says_something(body: str, rest: str) -> bool:
    """A label must not lose all that it labels."""
    lost_its_items = len(re.findall(_OPEN_LABEL, rest)) > len(re.findall(_OPEN_LABEL, body))
    return not is_bare(tags_of(rest)) and not lost_its_items
