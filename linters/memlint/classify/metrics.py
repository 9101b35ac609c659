"""Finds the clauses that hold figures from one run: test counts, coverage, diff stats, lint totals."""

from functools import lru_cache
from typing import NamedTuple

from memlint.classify.figures import FIGURES, figure_tags, has_figure, is_bare, is_result, may_be_figure
from memlint.classify.glance import Glance
from memlint.classify.grammar import GRAMMAR
from memlint.classify.markup import Span, fences, replaced, without_code
from memlint.classify.memo import Memo
from memlint.classify.patterns import compiled
from memlint.classify.stamps import split_stamp
from memlint.classify.tokens import prose, tokens, tokens_of
from memlint.classify.vocabulary import Vocabulary

# What ends a clause. Brackets and colons do not: they join a label to its figure.
_BREAK = r"[.!?;,](?=\*{0,2}(?:\s|$))|[。！？；，]| [—–]+ |——|\n[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]|(?=[*\n]))"
_BRACKETS = r"[(（][^()（）\n]{1,200}+[)）]"
_DIGIT = "[0-9]"
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")
_FEWEST_WORDS_LEFT = 3

_subjects = Glance(FIGURES, frozenset("tTupfeFLicADs"))
_TOOLS = Vocabulary({"test tools": "t"}, {})
_REFERRING = Vocabulary({"refers back": "r"}, {})


class Clause(NamedTuple):
    start: int
    end: int
    cut: tuple[int, int] | None
    """What to delete to be rid of the clause, if the rest reads whole without it."""


class _Found(NamedTuple):
    start: int
    end: int
    is_bare: bool


_chunk_tags: Memo[str, str] = Memo(lambda chunk: "".join(map(FIGURES.tag_of.__getitem__, tokens_of[chunk])))


def _rough_tags(chunks: list[str]) -> str:
    """The figure tags, word by word: quicker than `figure_tags`, but blind to phrases."""
    return "".join(map(_chunk_tags.__getitem__, chunks)).replace("_", "")


def _sets_condition(chunks: list[str]) -> bool:
    return any(GRAMMAR.tag_of[word] == "C" for word in tokens_of[chunks[0]][:1])


def _may_hold_figure(text: str) -> bool:
    if not (compiled[_DIGIT].search(text) or "ero " in text or "零" in text) or _subjects.rules_out(text):
        return False
    return may_be_figure(_rough_tags(text.split()))


@lru_cache(maxsize=1024)
def _sets_targets(context: tuple[str, ...]) -> bool:
    """Whether the nearest heading or lead-in announces goals rather than results."""
    words = tokens(prose(context[-1])) if context else []
    return "G" in FIGURES.tags(words) and frozenset("✅FD").isdisjoint(GRAMMAR.tags(words))


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())


def _clauses(text: str, start: int) -> list[Span]:
    """The clauses from `start` on. Code and brackets are never split."""
    masked = compiled[_BRACKETS].sub(lambda pair: "`" * len(pair.group()), without_code(text))
    spans = []
    for gap in compiled[_BREAK].finditer(masked, start):
        spans.append((start, gap.start()))
        start = gap.end()
    return [_trimmed(text, *span) for span in [*spans, (start, len(text))] if text[span[0] : span[1]].strip()]


def _bracketed(text: str, start: int, end: int, results_only: bool) -> list[_Found]:
    """The brackets in a clause that hold figures and nothing else."""
    found = []
    for pair in compiled[_BRACKETS].finditer(text, start, end):
        words = tokens(pair.group())
        tags = figure_tags(words)
        if is_bare(tags) and has_figure(words, tags) and (not results_only or is_result(tags)):
            found.append(_Found(*pair.span(), True))
    return found


def _is_open_problem(words: list[str], tags: str) -> bool:
    """`About 20 tests fail against the new layout` says what is wrong now."""
    return (
        "f" in tags
        and "p" not in tags
        and (tags.count("x") > 2 or "/" in tags)
        and frozenset("DFVA✅").isdisjoint(GRAMMAR.tags(words))
    )


def _figures(text: str, start: int, results_only: bool) -> list[_Found]:
    """The clauses with figures. Neighbours that hold nothing else, as in `35 passed, 2 skipped`, are one."""
    found: list[_Found] = []
    run: list[Span] = []
    run_words: list[str] = []
    conditional = False

    def close_run() -> None:
        if not run:
            return
        tags = figure_tags(run_words)
        if has_figure(run_words, tags) and (not results_only or is_result(tags)):
            found.append(_Found(run[0][0], run[-1][1], True))
        run.clear()
        run_words.clear()

    previous_end = start
    for first, last in _clauses(text, start):
        gap = text[previous_end:first].strip().replace("，", ",").replace("–", "—")
        if gap != ",":
            conditional = False
            if gap != "—":
                close_run()
        previous_end = last
        if conditional:
            continue
        chunks = text[first:last].split()
        rough = _rough_tags(chunks)
        if rough.count("x") > 2 and not may_be_figure(rough):
            close_run()
            conditional = _sets_condition(chunks)
            continue
        words = tokens(text[first:last])
        tags = figure_tags(words)
        if is_bare(tags) and (run or not frozenset(tags) <= frozenset("z:,")):
            run.append((first, last))
            run_words.extend([gap, *words] if run_words else words)
            continue
        close_run()
        conditional = _sets_condition(chunks)
        if _is_open_problem(words, tags):
            continue
        if has_figure(words, tags) and (not results_only or is_result(tags)):
            found += _bracketed(text, first, last, results_only) or [_Found(first, last, False)]
        elif not conditional and not results_only and may_be_figure(tags):
            # Without the clause to go by, `(60% coverage)` or `(-20/+15)` could be of anything.
            found += _bracketed(text, first, last, results_only="t" not in tags and "L" not in tags)
    close_run()
    return found


def _find(text: str, context: tuple[str, ...]) -> tuple[int, list[_Found]]:
    """Where the entry's own words start, and its figures."""
    body = split_stamp(text)[1]
    if not _may_hold_figure(body) or body.startswith("[ ]"):
        return 0, []
    start = len(text) - len(body) + (4 if body[:4].lower() == "[x] " else 0)
    results_only = _sets_targets(context) and "[x]" not in text[:start]
    return start, _figures(replaced(text, fences(text), "\n", keep_offsets=True), start, results_only)


def _leans_on_figure(rest: str) -> bool:
    """`3 tests failed. They need Docker.` makes no sense without its first sentence."""
    return _REFERRING.tags(tokens(rest)[:1]) == "r"


def _cut(text: str, body_start: int, start: int, end: int) -> Span | None:
    """The range that removes a bare clause and leaves the punctuation around it right."""
    before = text[max(body_start, start - 200) : start]
    after = text[end : end + 200]
    lead = before.rstrip()
    space = len(before) - len(lead)
    stop = 1 if after.startswith(_SENTENCE_ENDS) else 0
    rest = after[stop:]
    if text[start] in "(（" and text[end - 1] in ")）" and lead and not lead.endswith(_SENTENCE_ENDS):
        return None if "\n" in before[len(lead) :] else (start - space, end)
    if _leans_on_figure(rest) or _tells_of_trouble(text[start:end]):
        return None
    ends_line = rest.lstrip(" ")[:1] in ("", "\n")
    if child := compiled[r"\n[ \t]++[-*+] $"].search(before):
        has_children = rest.startswith("\n" + " " * (len(child.group()) - 2))
        return (start - len(child.group()), end + stop) if ends_line and not has_children else None
    if not lead:
        is_whole = stop or after[:1] in (";", "；")
        return (start, end + 1 + len(after[1:]) - len(after[1:].lstrip(" "))) if is_whole and not ends_line else None
    if not stop and not ends_line:
        return (start - space - 1, end) if lead[-1] in ";；" and after[0] in ";；" else None
    if lead.endswith(_SENTENCE_ENDS):
        is_numbered_step = compiled[r"\n[ \t]*+\d+\.$"].search(lead)
        return None if is_numbered_step else (start - space, end + stop)
    if lead[-1] in ";；" or (lead[-1] in ",，—" and _stands_alone(lead[:-1])):
        return start - len(before) + len(lead.rstrip(";；,，— ")), end
    return None


def _tells_of_trouble(figure: str) -> bool:
    """`3 tests fail` is an open problem as much as a figure, and what stands near it is usually about it."""
    tags = figure_tags(tokens(figure))
    return ("f" in tags or "e" in tags) and not is_result(tags) and "0" not in figure.split()


def _stands_alone(lead: str) -> bool:
    """Whether a sentence is whole without what follows its comma, unlike `After the upgrade, 12 tests passed`."""
    grammar = GRAMMAR.tags(tokens(prose(compiled[r"[.;。；]\s|[。；\n]"].split(lead)[-1])))
    return grammar[:1] not in "pCN" and not frozenset("DFVPSEMZH").isdisjoint(grammar)


def _is_balanced(piece: str) -> bool:
    opened, closed = piece.count("(") + piece.count("（"), piece.count(")") + piece.count("）")
    return opened == closed and not any(piece.count(mark) % 2 for mark in ("`", "**", '"', "~~"))


def _still_says_something(rest: str) -> bool:
    words = [word for word in tokens(rest) if word[0].isalpha() or word[0] == "<"]
    return len(words) >= _FEWEST_WORDS_LEFT and not rest.rstrip("* \n").endswith((":", "："))


def find_metrics(text: str, context: tuple[str, ...] = ()) -> list[Clause]:
    """The clauses that hold one-run figures, in order. Code fences are never marked, and cuts never overlap."""
    body_start, found = _find(text, tuple(context))
    if not found:
        return []
    cuts: list[Span | None] = []
    taken = body_start
    code = without_code(text)
    is_table_row = text.lstrip().startswith("|")
    for start, end, bare in found:
        in_code = code[start] == "`" != text[start]
        cut = _cut(text, body_start, start, end) if bare and not is_table_row and not in_code else None
        if cut and cut[0] < taken <= start and taken > body_start:
            # The cut before this one opened the entry and took the space between them.
            cut = _cut(text, taken, start, end) if taken == start else None
        if cut and (cut[0] < taken or not _is_balanced(text[cut[0] : cut[1]])):
            cut = None
        taken = cut[1] if cut else taken
        cuts.append(cut)
    rest = replaced(text, [cut for cut in cuts if cut], "", keep_offsets=False)[body_start:]
    reads_whole = _still_says_something(rest)
    return [Clause(start, end, cut if reads_whole else None) for (start, end, _), cut in zip(found, cuts, strict=True)]


def _names_tools(words: list[str]) -> bool:
    """`Vitest (~2000 tests), Playwright (12 specs)` says what the project tests with. `pytest: 12 passed` does not."""
    return "t" in _TOOLS.tags(words) and not is_result(figure_tags(words))


def is_only_metrics(text: str) -> bool:
    """Whether the entry holds one-run figures and nothing else."""
    body_start, found = _find(text, ())
    if not found or not all(figure.is_bare for figure in found) or fences(text):
        return False
    rest = replaced(text, [(start, end) for start, end, _ in found], " ", keep_offsets=False)[body_start:]
    words = tokens(text[body_start:])
    if "`" in words or any(_tells_of_trouble(text[start:end]) for start, end, _ in found):
        return False
    return is_bare(figure_tags(tokens(rest))) and not _names_tools(words)
