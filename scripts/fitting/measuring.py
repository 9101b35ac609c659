"""Precision and recall, overall and by repository."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from fitting.corpus import Entry

Outcome = tuple[Entry, bool, bool]
"""An entry, whether it was flagged, and whether it should have been."""


def threshold(scored: list[tuple[float, bool]], precision: float) -> float:
    """The lowest score down to which the flagged entries reach the precision."""
    hits, lowest = 0, math.inf
    for flagged, (score, is_dump) in enumerate(sorted(scored, reverse=True), 1):
        hits += is_dump
        if hits >= precision * flagged:
            lowest = score
    return lowest


def figures(outcomes: Sequence[Outcome]) -> str:
    """Precision and recall, each with the 5th percentile of a bootstrap over repositories."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for entry, flagged, true in outcomes:
        tallies[entry.repo].update(hits=int(flagged and true), flagged=int(flagged), true=int(true))
    table = np.array([[tally["hits"], tally["flagged"], tally["true"]] for tally in tallies.values()])
    resampled = table[np.random.default_rng(0).integers(len(table), size=(1000, len(table)))].sum(axis=1)
    cells = []
    for column in (1, 2):
        floor = np.percentile(resampled[:, 0] / np.maximum(1, resampled[:, column]), 5)
        cells.append(f"{table[:, 0].sum() / max(1, table[:, column].sum()):.3f} ({floor:.2f})")
    return " | ".join(cells)


def hardest_fifth(outcomes: Sequence[Outcome], ranked_by: Sequence[Outcome]) -> list[Outcome]:
    """The outcomes in the fifth of the repositories that have the largest share of mistakes in `ranked_by`."""
    mistakes = defaultdict(list)
    for entry, flagged, true in ranked_by:
        mistakes[entry.repo].append(flagged != true)
    ranked = sorted(mistakes, key=lambda repo: (-np.mean(mistakes[repo]), repo))
    hardest = set(ranked[: len(ranked) // 5])
    return [outcome for outcome in outcomes if outcome[0].repo in hardest]
