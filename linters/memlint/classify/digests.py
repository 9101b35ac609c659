"""Recognises a digest: `added A (a.py), moved B (b.py), fixed C (c.py)…`.

Its shape says that each item names work, so a cue word in an item is part of a name: `added the failure reason column`.
"""

from itertools import pairwise

from memlint.classify.clauses import Clause
from memlint.classify.figures import has_figure
from memlint.classify.patterns import compiled

_FEWEST_ITEMS = 4
_LONG_LIST = 6
_LONGEST_ITEM = 24
_FILES = frozenset("`/&")
_CLOSING = "[FfQA#1%]"
_OPENS_LIKE_A_FACT = "^[aoi`/MCNESl]"
_FIGURE_WORDS = frozenset("tTupfcFLiel")
_DIGEST_BONUS = {0: 4.0, 1: 2.5, 2: 1.0}
"""By the number of words that have nothing to do with figures, reviews or releases."""
# A verb of finished work, perhaps after an adverb. In Chinese 了 makes one of any word.
_WORK = r"[&miwnH]{0,2}[DFPV]|AV|[^ESMN]{1,3}A|x[DF]"


def _opens_with_work(clause: Clause) -> bool:
    return compiled[_WORK].match(clause.tags) is not None


def may_be_digest(tags: str) -> bool:
    return tags.count("`)") >= _FEWEST_ITEMS - 1 or len(compiled[f"(?:^|[,;.])(?:{_WORK})"].findall(tags)) >= 2


def _is_filed_item(clause: Clause, is_long_list: bool) -> bool:
    """For an item that ends in its file. The verb may be one that no list has."""
    if clause.explains or len(clause.tags) > _LONGEST_ITEM:
        return False
    if _opens_with_work(clause) or clause.tags[0] in "IZWRq" or (clause.tags[0] == "C" and not clause.has("MJ")):
        return True
    if clause.matches(_OPENS_LIKE_A_FACT) or clause.gap[-1:] not in ",;":
        return False
    # The usual modal or copula of a sentence, unless the list is long and this is one more verb and thing.
    return not clause.has("MES") or (is_long_list and (clause.unspaced or clause.matches("^.{1,2}a")))


def _is_plain_item(clause: Clause) -> bool:
    is_short = len(clause.tags) <= _LONGEST_ITEM
    return is_short and _opens_with_work(clause) and not clause.has("BMUTCEOXY⚠⬜?¶") and clause.gap[-1:] in ",;"


def _is_all_clear(clause: Clause) -> bool:
    """`No follow-ups`, `ADR not needed`: the words of an open item, denied."""
    return clause.has("N") and clause.matches("^[NQOMPWzGEx]{2,4}$") and clause.unknown <= clause.process_words


def _figure_labels(clauses: list[Clause]) -> list[Clause]:
    """`Stats` in `Stats: 7 files`."""
    labels = [(label, after) for label, after in pairwise(clauses) if label.following == ":" and len(label.tags) <= 2]
    return [label for label, after in labels if after.matches("^[01]") and not label.has("MlGOY")]


def digest_items(clauses: list[Clause], tags: str) -> set[Clause]:
    """The clauses that are items of a digest, and the files that they name. Empty for any other entry."""
    if len(clauses) < _FEWEST_ITEMS:
        return set()
    files = {clause for clause in clauses if _FILES.issuperset(clause.tags)}
    items = set(filter(_is_plain_item, clauses))
    filed = [item for item, file in pairwise(clauses) if file in files and file.gap == "("]
    working = sum(map(_opens_with_work, filed))
    is_long_list = len(filed) >= _LONG_LIST
    if filed and compiled[_CLOSING].search(tags.rpartition("`)")[2]):
        # With a closer or a figure, `add…` and `добавление…` report too, and so do verbs that no list has.
        working += sum(
            item.tags[0] in "IZW" or (is_long_list and not item.matches(_OPENS_LIKE_A_FACT)) for item in filed
        )
    if len(filed) >= _FEWEST_ITEMS - 1 and working >= 2 and 3 * working >= len(filed):
        items.update(item for item in filed if _is_filed_item(item, is_long_list))
    elif len(items) < _FEWEST_ITEMS:
        return set()
    return items | files | set(filter(_is_all_clear, clauses)) | set(_figure_labels(clauses))


def closing_bonus(clause: Clause) -> float:
    """After a digest, a sentence with a figure or a word about reviews and releases nearly always closes it."""
    figures = clause.figures
    is_figure = clause.has("01%") and not _FIGURE_WORDS.isdisjoint(figures)
    if is_figure and figures.count("x") <= 2 and has_figure(clause.words, figures):
        return 2 * _DIGEST_BONUS[0]
    is_specific = is_figure or clause.has("#")
    if not (clause.has("Ff#01%") or clause.process_words) or clause.has("lb" if is_specific else "SJlb"):
        return 0.0
    others = min(figures.count("x") // (2 if clause.unspaced else 1), clause.unknown - clause.process_words)
    if "v" in clause.marks or (others > 0 and clause.has("EN")) or (clause.has("%") and "G" in figures):
        return 0.0
    return _DIGEST_BONUS.get(max(0, others), 0.0)
