"""Search archived and cold memory."""

import math
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from memlint.classify.terms import terms
from memlint.store.archive import Record, read_archive
from memlint.store.profiles import Role
from memlint.store.resolution import Resolver
from memlint.store.snapshot import Snapshot

COLD = "cold"


class Hit(NamedTuple):
    snapshot: Snapshot
    record: Record  # of a cold entry: made up on the spot, with no id and the kind `cold`


def search(snapshots: list[Snapshot], query: str) -> tuple[list[Hit], list[str]]:
    """The best first, and what could not be read. Pieces with every word are preferred to those with some."""
    hits, faults = [], []
    for snapshot in snapshots:
        records, unread = read_archive(snapshot)
        hits += [Hit(snapshot, record) for record in (*reversed(records), *_cold_records(snapshot))]
        faults += unread
    phrase, wanted = _folded(query), set(terms(query))
    if exact := [hit for hit in hits if hit.record.id == phrase or not phrase]:
        return exact, faults
    found = [wanted.intersection(terms(hit.record.text)) for hit in hits]
    rarity = {term: math.log(1 + len(hits) / (1 + sum(term in own for own in found))) for term in wanted}
    scored = []
    for hit, own in zip(hits, found, strict=True):
        verbatim = _has_phrase(_folded(hit.record.text), phrase)
        if verbatim or (own and 2 * len(own) >= len(wanted)):
            scored.append(((verbatim, own == wanted, round(sum(rarity[term] for term in sorted(own)), 6)), hit))
    scored.sort(key=lambda pair: pair[0], reverse=True)
    has_number = any(map(str.isdigit, phrase))
    best = [hit for (verbatim, _, _), hit in scored if verbatim] if has_number else []
    return best or [hit for (verbatim, whole, _), hit in scored if verbatim or whole] or [
        hit for _, hit in scored
    ], faults


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("ё", "е").split())


def _has_phrase(text: str, phrase: str) -> bool:
    """`PR#1` is not in `PR#12`."""
    ends_in_digit = phrase[-1].isdigit()
    return any(not (ends_in_digit and rest[:1].isdigit()) for rest in text.split(phrase)[1:])


def _cold_records(snapshot: Snapshot) -> Iterator[Record]:
    """The lines of the cold index, and the entries of the notes that they lead to."""
    resolver = Resolver(snapshot)
    for index in snapshot.with_role(Role.COLD_INDEX):
        linked = {resolver.resolve(link, index) for link in snapshot.links(index)}
        for name in (index, *(name for name in snapshot.with_role(Role.NOTE) if name in linked)):
            note = snapshot.note(name)
            for entry in note.document.entries if note else ():
                yield Record("", "", name, entry.section, "", "", COLD, entry.text)
