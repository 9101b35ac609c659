"""Finds the clauses that hold figures from one run, and what to delete to be rid of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.classify.figures import (
    NUMBERS,
    Tag,
    announces_result,
    counts_lines,
    counts_something,
    describes_a_suite,
    has_figure,
    has_number,
    is_bare,
    is_result,
    tags_of,
    tells_of_failure,
)
from memlint.document.blocks import Entry
from memlint.text.code import LIST_MARKER, Span, fences, replaced, without_code
from memlint.text.phrases import says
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
_TEST_FILE = r"(?i)(?:test|spec)\S*+ ?\Z"
_STOPS = (".", "!", "?", "。", "！", "？")
_JOINS = ",;，；—–-"
_SENTENCE_WORDS = frozenset(["is", "was", "present", "stating", "negation", "past", "trouble", "rule", "relative"])
_MOST_NAMES = 3  # of what was run, beside a count of passing tests
_NEAR = 200  # how many characters beside a figure decide its cut

Margins = tuple[int, int]
"""How many characters before and after a figure go with it."""


class Clause(NamedTuple):
    start: int
    end: int
    cut: Span | None
    """What to delete to be rid of the clause, if the rest reads whole without it."""
    is_sure: bool
    """It is a tally that stands apart. Any other figure may be what its sentence is about."""


def find_metrics(entry: Entry) -> list[Clause]:
    """The clauses that hold one-run figures, in order. Code is never cut, and cuts never overlap."""
    text = entry.text
    body_start, figures = _figures(entry)
    if not figures:
        return []
    clauses: list[Clause] = []
    taken, masked = body_start, _masked(text)
    for start, end in figures:
        is_sure = _stands_apart(masked, body_start, start, end)
        can_go = is_sure and _can_go(text[start:end]) and text.lstrip()[0] != "|"
        cut = _cut(text, body_start, start, end) if can_go else None
        if cut and cut[0] < taken:  # The cut before this one took the space between them.
            cut = _cut(text, start, start, end) if taken == start else None
        cut = cut if cut and _is_balanced(text[slice(*cut)]) else None
        taken = cut[1] if cut else taken
        clauses.append(Clause(start, end, cut, is_sure))
    cuts = [clause.cut for clause in clauses if clause.cut]
    if cuts and not _still_says_something(text[body_start:], replaced(text, cuts, "", keep_offsets=False)[body_start:]):
        return [clause._replace(cut=None) for clause in clauses]
    return clauses


def is_only_metrics(text: str) -> bool:
    """Whether the entry holds one-run figures and nothing else."""
    if "`" in text or fences(text):
        return False
    body_start, figures = _figures(Entry.from_text(text))
    if not figures or not all(_can_go(text[slice(*span)]) and _is_tally(text[slice(*span)]) for span in figures):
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
    text = entry.text
    above = prose_words(entry.context[-1]) if entry.context else ()
    if _has("figure evidence", above) or _has("figure expected", entry.prose[:1]):
        return 0, []
    is_ticked = entry.body[:4].lower() == "[x] "
    are_goals = _has("figure target", above) and not is_ticked and "✅" not in text
    start = len(text) - len(split_stamp(text)[1]) + (4 if is_ticked else 0)
    return start, _figures_from(text, start, are_goals)


def _figures_from(text: str, start: int, are_goals: bool) -> list[Span]:
    masked = _masked(text)
    figures = [
        span
        for sentence in _split(masked, _SENTENCE_END, start, len(text))
        if counts_something(prose_words(masked[slice(*sentence)]))
        for span in _figures_in(masked, *sentence)
    ]
    figures = [span for span in figures if not are_goals or is_result(tags_of(masked[slice(*span)]))]
    return [(first, _end_of_report(masked, first, last)) for first, last in figures]


def _end_of_report(text: str, start: int, end: int) -> int:
    """`64 tests green; lint clean.` goes as one."""
    tail = re.compile(r"[;；]([^.;。；\n]{1,60}+)(?=[.。\n]|\Z)").match(text, end)
    tags = tags_of(tail[1]) if tail else ()
    is_report = is_bare(tags) and _reports(set(tags)) and not has_figure(tags) and Tag.LINES not in tags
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


def _figures_in(text: str, start: int, end: int) -> list[Span]:
    """The figures of a sentence or a bracket, each as narrow as it can be."""
    found: list[Span] = []
    whole_clauses = []
    is_size = counts_lines(tags_of(re.sub(_BRACKETS, "", text[start:end])))  # as in `600 lines, 120 prod, 480 test`
    for first, last in _clauses(text, start, end):
        clause = text[first:last]
        tags = tags_of(clause)
        if _has("figure condition", prose_words(clause)[:2]):
            break
        if not has_number(tags) or (tells_of_failure(tags) and not is_result(tags)):
            continue
        if is_size and not is_result(tags) and "(" not in clause:
            continue
        if _can_go(clause) and has_figure(tags) and not _labels_a_bracket(clause):
            found.append((first, last))
        elif head := _leading_figure(text, first, last):
            found.append(head)
        elif narrower := list(_figures_in_brackets(text, first, last)):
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


def _figures_in_brackets(text: str, start: int, end: int) -> Iterator[Span]:
    for pair in re.compile(_BRACKETS).finditer(text, start, end):
        if not has_number(tags_of(pair[0])):
            continue
        is_aim = Tag.TARGET in tags_of(text[max(start, pair.start() - _NEAR) : pair.start()])
        inner = pair.start() + 1, pair.end() - 1
        for sentence in _split(text, _SENTENCE_END, *inner):
            for span in _figures_in(text, *sentence):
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


# ---- Judging ----


def _stands_apart(text: str, body_start: int, start: int, end: int) -> bool:
    """Whether the figure is a tally, and no part of what its sentence says."""
    figure, after = text[start:end], text[end : end + _NEAR]
    if not _is_tally(figure) or leans_on_previous(after):
        return False
    head = re.split(_SENTENCE_END, text[max(body_start, start - _NEAR) : start])[-1]
    tail = re.split(_SENTENCE_END, after)[0]
    tags, around = tags_of(figure), f"{head} {tail}"
    if not re.search(r"\w", around):
        return True
    if Tag.CHANGED in tags[:1] and Tag.COLON not in tags and not is_result(tags):  # the verb in `…, changes 7 files`
        return False
    if tells_of_failure(tags_of(around)) or says(tail, "tally: compared") or _has("figure reason", prose_words(around)):
        return False
    if is_result(tags):
        return True
    # Such a bracket describes a thing: `the suite (120 tests) runs in CI`, `test_cart.py (6 tests)`.
    if figure.endswith((")", "）")) and (re.search(r"\w", tail) or re.search(_TEST_FILE, head)):
        return False
    heads_the_rest = tail.lstrip("* ").startswith((":", "：", "(", "（")) and not figure.endswith((")", "）"))
    is_denied = _has("negation", prose_words(tail)[:3]) and Tag.NONE not in tags_of(tail)
    is_amid_items = tail.lstrip("* ").startswith((",", "，")) and head.rstrip().endswith((",", "，"))
    return not (heads_the_rest or is_denied or is_amid_items or says(head, "tally: compared"))


def _is_tally(figure: str) -> bool:
    """A count of passing tests may name what was run. Any other figure must be bare."""
    outside = re.sub(_BRACKETS, "", figure)
    words = outside if has_figure(tags_of(outside)) else figure
    tags = tags_of(words)
    if tells_of_failure(tags_of(figure)) or says(figure, "tally: compared") or says(figure, "entry: open"):
        return False
    if not is_result(tags) and Tag.SIGNED not in tags:
        is_open_problem = Tag.ERRORS in tags and Tag.ZERO not in tags
        return is_bare(tags) and not (is_open_problem or describes_a_suite(tags))
    unknown = [word for word in prose_words(words.lower()) if tags_of(word.text) == (Tag.OTHER,)]
    is_sentence = not _SENTENCE_WORDS.isdisjoint(all_classes(tuple(unknown)))
    return tags.count(Tag.OTHER) + tags.count(Tag.NAME) <= _MOST_NAMES and not is_sentence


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
    return is_result(tags) or Tag.TEST_TOOL not in tags


def _cut(text: str, body_start: int, start: int, end: int) -> Span | None:
    """The range that removes a figure and leaves the punctuation around it right."""
    before, figure, after = text[max(body_start, start - _NEAR) : start], text[start:end], text[end : end + _NEAR]
    lead = before.rstrip()
    if re.fullmatch(_BRACKETS, figure) and lead and not lead.endswith(_STOPS):
        margins = None if "\n" in before[len(lead) :] else (len(before) - len(lead), 0)
    elif after.lstrip(" ").startswith((":", "：", "(", "（")) or leans_on_previous(after):
        margins = None
    elif not lead or lead.endswith((*_STOPS, ".**")) or re.search(_LINE_START, before):
        margins = _margins_of_sentence(before, figure, after)
    else:
        margins = _margins_of_clause(before, after)
    return (start - margins[0], end + margins[1]) if margins else None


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
    """A figure that is the last item of a sentence or a bracket goes with the comma or dash before it."""
    lead = before.rstrip()
    is_closed = after.lstrip(" ")[:1] in ("", "\n", *_STOPS, *";；)）")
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
