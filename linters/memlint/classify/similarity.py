"""Finds copies and reworded copies."""

from collections.abc import Sequence

from memlint.classify.stamps import bare_text


def near_copies(texts: Sequence[str]) -> list[tuple[int, int]]:
    first: dict[str, int] = {}
    pairs = [(at, first.setdefault(bare_text(text), at)) for at, text in enumerate(texts) if len(text) > 60]
    return [(later, earlier) for later, earlier in pairs if later != earlier]


def copies_of(texts: Sequence[str], among: Sequence[str]) -> list[tuple[int, int]]:
    pairs = near_copies([*among, *texts])
    return [(later - len(among), earlier) for later, earlier in pairs if later >= len(among) > earlier]
