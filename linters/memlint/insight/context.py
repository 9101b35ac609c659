"""What an agent should load in a folder, and in what order of need."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from memlint.classify.terms import terms
from memlint.insight.branches import Part, sort_files
from memlint.insight.nearby import Source
from memlint.insight.passages import Passage, notepad_passages, passages_of, state_passages
from memlint.insight.workplace import Workplace
from memlint.store.globs import matches
from memlint.store.profiles import Role

_ON_DEMAND = (Part.REST, Part.FOREIGN)


class Context(NamedTuple):
    passages: list[Passage]  # in the order in which they print
    matches: list[int]  # the places of those that match the query, best first
    bloat: int  # entries left out as changelog, metrics or copies
    unopened: int  # notes left out as not this project's


def gather(sources: list[Source], place: Workplace, query: str) -> Context:
    wanted = set(terms(query))
    found: list[Passage] = []
    on_demand = set[tuple[str, str]]()
    for source in sources:
        snapshot = source.snapshot
        found += _of_host_files(source)
        for name, part in sort_files(source, place).items():
            if part in _ON_DEMAND:
                on_demand.add((snapshot.store.root, name))
            note = snapshot.note(name) if wanted or part not in _ON_DEMAND else None
            if note and (part not in _ON_DEMAND or not wanted.isdisjoint(terms(f"{name} {note.document.text}"))):
                found += passages_of(note, part)
    bloat = sum(passage.is_bloat and passage.part not in _ON_DEMAND for passage in found)
    found = sorted((passage for passage in found if not passage.is_bloat), key=lambda passage: passage.part)
    scores = _scores(found, wanted)
    kept = [(p, score) for p, score in zip(found, scores, strict=True) if score or p.part not in _ON_DEMAND]
    ranked = sorted((n for n, (_, score) in enumerate(kept) if score), key=lambda n: -kept[n][1])
    unopened = on_demand - {(passage.root, passage.name) for passage, _ in kept}
    return Context([passage for passage, _ in kept], ranked, bloat, len(unopened))


def _of_host_files(source: Source) -> Iterator[Passage]:
    snapshot = source.snapshot
    for name in snapshot.focus if source.is_own else ():
        has_schema = any(matches(glob, name) for glob, _ in snapshot.store.profile.state_schemas)
        if (has_schema or snapshot.store.role(name) is Role.NOTEPAD) and (note := snapshot.note(name)):
            yield from state_passages(note) if has_schema else notepad_passages(note)


def _scores(passages: list[Passage], wanted: set[str]) -> list[float]:
    """Rare words count most. Other notes must have half of the query; another project's, all that ours lacks."""
    if not wanted:
        return [0.0] * len(passages)
    found = [wanted.intersection(terms(" ".join([*p.above, p.text]))) for p in passages]
    counts = Counter(term for own in found for term in own)
    is_answered = any(
        own == wanted and p.part not in (Part.FOREIGN, Part.INDEX) for p, own in zip(passages, found, strict=True)
    )
    needed = {Part.REST: len(wanted) / 2, Part.FOREIGN: len(wanted) + is_answered}
    return [
        sum(math.log(1 + len(found) / counts[term]) for term in sorted(own)) * (len(own) >= needed.get(passage.part, 0))
        for passage, own in zip(passages, found, strict=True)
    ]
