"""Narrow a store to the files that could hold a copy of some new entries. The agent waits while they are parsed."""

import heapq
import re
from collections.abc import Iterator

from memlint.store.snapshot import Snapshot

_SMALL_STORE_BYTES = 50_000
_ENTRIES_TRIED = 20
_FILES_PER_ENTRY = 5
_PROBES = 12
_STEM = 5


def shortlisted(snapshot: Snapshot, name: str, entries: list[str]) -> Snapshot:
    """The store with the file `name`, and the few others whose wording comes closest to the entries."""
    others = {other: snapshot.data(other) or b"" for other in snapshot.names if other != name}
    if sum(map(len, others.values())) <= _SMALL_STORE_BYTES:
        return snapshot
    texts = {other: data.decode("utf-8", "ignore").lower() for other, data in others.items()}
    best = (heapq.nlargest(_FILES_PER_ENTRY, _scores(_probes(entry), texts)) for entry in entries[-_ENTRIES_TRIED:])
    return snapshot.with_changes(dict.fromkeys(others.keys() - {other for scores in best for _, other in scores}))


def _probes(entry: str) -> list[str]:
    """The stems of its longest words; in Chinese, pairs of characters."""
    words = dict.fromkeys(re.findall(r"[\u3400-\u9fff]{2}|[^\W\d\u3400-\u9fff]{3,}", entry.lower()))
    return [word[:_STEM] for word in sorted(words, key=len, reverse=True)[:_PROBES]]


def _scores(probes: list[str], texts: dict[str, str]) -> Iterator[tuple[int, str]]:
    """For each file, the most probes in one of its entries, if that is half of them."""
    needed = max(1, len(probes) / 2)
    for name, text in texts.items():
        if len(present := [probe for probe in probes if probe in text]) >= needed:
            score = max(sum(map(part.__contains__, present)) for part in re.split(r"\n(?:\n|[-*+] )", text))
            if score >= needed:
                yield score, name
