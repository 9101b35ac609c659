"""Which entries belong together, so that removing one would leave a hole."""

import re
from collections.abc import Container, Iterable, Iterator

from memlint.document.blocks import Entry, Kind
from memlint.text.code import code_spans
from memlint.text.language import with_words
from memlint.text.words import all_classes

Unit = tuple[Entry, ...]

_LABEL = r"\W*+([^\W\d]++)[ -]?\d"  # `Task 2.1`, `M4:`


def units(entries: Iterable[Entry], reports: Container[Entry] = (), apart: Container[Entry] = ()) -> list[Unit]:
    """The entries as they may be removed: the steps of a numbered list together, and so parallel items.

    `reports` are the entries that read like a record of work. The bullets that are `apart` join no list.
    """
    found: list[list[Entry]] = []
    for entry in entries:
        before = found[-1][-1] if found else None
        is_apart = entry in apart or before in apart
        if before and (_is_next_step(entry, before) or (not is_apart and _is_parallel(entry, before, reports))):
            found[-1].append(entry)
        else:
            found.append([entry])
    return list(map(tuple, found))


def _is_next_step(entry: Entry, before: Entry) -> bool:
    """Under a new heading too, if the numbers go on."""
    if not (entry.is_numbered and before.is_numbered):
        return False
    this, last = (int(re.findall(r"\d{1,9}", step.text[:20])[0]) for step in (entry, before))
    return this == last + 1 or (entry.heading, entry.lead_in) == (before.heading, before.lead_in)


def _are_neighbours(before: Entry, entry: Entry) -> bool:
    """Whether the two are bullets that follow each other in one list. A stamped entry stands alone."""
    if not all(item.kind is Kind.ITEM and not item.stamp and not item.is_numbered for item in (before, entry)):
        return False
    return entry.start - before.end <= len("\n\n")


def _is_parallel(entry: Entry, before: Entry, reports: Container[Entry]) -> bool:
    """Neighbours that one line introduces, that are labelled alike, or that both report."""
    if not _are_neighbours(before, entry):
        return False
    if entry.lead_in or (entry in reports and before in reports):
        return True
    ours, theirs = re.match(_LABEL, entry.body), re.match(_LABEL, before.body)
    return bool(ours and theirs and ours[1] == theirs[1])


def leans_on(entry: Entry, unit: Unit) -> bool:
    """Whether the entry needs the unit before it: it opens with "this" or with a setting, or draws on that list."""
    before = unit[-1]
    if entry.heading is not before.heading or entry.stamp:
        return False
    if "refers back" in all_classes(entry.prose[:1]):
        return True
    if before.stamp:
        return False
    if entry.kind is Kind.PARAGRAPH and before.kind is Kind.ITEM and not entry.introduces:
        names = {name for item in unit for name in _code_in(item)}
        if not names.isdisjoint(_code_in(entry)) or re.search(with_words("(?i){entry: draws on}"), entry.body):
            return True
    return re.match(r"`[\w.-]+ ?[:=] ?[^`]+`", entry.body) is not None


def _code_in(entry: Entry) -> Iterator[str]:
    return (entry.body[start:end] for start, end in code_spans(entry.body))
