"""The fitted model: three logistic regressions, whose weights `scripts/fit_classifier.py` writes to `model.json`.

`event` reads the whole entry with its headings, and `lesson` reads each clause apart. An entry's own score is the
chance of an event, times the chance that the clause most like a lesson is not one. `neighbours` then corrects that
score by the entries in the same list, section and file.
"""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import groupby, repeat
from math import exp, fsum, log
from typing import Any

from memlint.classify.features import clauses, context_features, scale, text_features, total_weight, word_features
from memlint.document.blocks import Context
from memlint.text.memo import Memo
from memlint.text.words import Words, text_of

PATH = os.path.join(os.path.dirname(__file__), "model.json")
VERSION = 2
SEPARATOR = "  "  # between features, which hold single spaces
LEAST_DUMP_SCORE = 0.4
"""An entry whose own score is lower is never a dump, whatever stands around it."""
_PLAINLY_NO_EVENT = 0.06
_UNLIKELY_EVENT = 0.1
_FEATURES_PER_WORD = 4


class Model:
    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data = data
        self.event = _by_feature(data["event"])
        self.bias: Mapping[str, float] = data["bias"]
        self.neighbours: Sequence[float] = data["neighbours"]
        self.thresholds: Mapping[str, Mapping[str, float]] = data["thresholds"]
        self._context_weight = Memo[Context | None, float](lambda lines: _weigh(context_features(lines), self.event))
        self._word_weight = Memo[str, float](lambda word: total_weight(word_features(word), self.event))

    @cached_property
    def lesson(self) -> dict[str, float]:
        return _by_feature(self._data["lesson"])

    def event_chance(self, features: set[str], context: Context | None) -> float:
        return _sigmoid(self.bias["event"] + _weigh(features, self.event) + self._context_weight[context])

    def lesson_chance(self, features: set[str]) -> float:
        return _sigmoid(self.bias["lesson"] + _weigh(features, self.lesson))

    def own_score(self, text: Words, context: Context | None) -> float:
        """The chance that the words only record work, without regard to other entries."""
        # The thresholds were fitted with this first stage, which scores plain knowledge by its words alone.
        total = fsum(map(self._word_weight.__getitem__, set(map(text_of, text))))
        weight = scale(_FEATURES_PER_WORD * len(text)) * total
        event = _sigmoid(self.bias["event"] + self._context_weight[context] + weight)
        if event < _PLAINLY_NO_EVENT:
            return event
        features = text_features(text)
        event = self.event_chance(features, context)
        if event < _UNLIKELY_EVENT:
            return event
        parts = clauses(text)
        by_clause = [features] if len(parts) == 1 else map(text_features, parts)
        return event * (1 - max(map(self.lesson_chance, by_clause)))

    def among_neighbours(self, own: Sequence[float], contexts: Sequence[Context]) -> list[float]:
        """The final scores of a file's entries, from their own scores."""
        rows = neighbour_features(own, contexts)
        return [_sigmoid(self.bias["neighbours"] + sum(map(float.__mul__, row, self.neighbours))) for row in rows]


def neighbour_features(own: Sequence[float], contexts: Sequence[Context]) -> list[tuple[float, ...]]:
    """For each entry: its own log-odds, and the log of the share of changelog in its list, section and file.

    Only entries under `LEAST_DUMP_SCORE` count against a share. So removing dumps can lower the scores of the entries
    that stay, but never raise them, and a second `compact` finds no new dump.
    """
    sizes = [score if score > LEAST_DUMP_SCORE else score + 1 - score / LEAST_DUMP_SCORE for score in own]
    totals: dict[Context, list[list[float]]] = {}  # of scores and of sizes, in the list, the section and the file
    sections: dict[Context, list[float]] = {}
    file, start = [0.0, 0.0], 0
    for lines, run in groupby(contexts):
        end = start + len(list(run))
        section = sections.setdefault(lines if not lines or lines[-1][:1] == "#" else lines[:-1], [0.0, 0.0])
        score, size, start = sum(own[start:end]), sum(sizes[start:end]), end
        for total in totals.setdefault(lines, [[0.0, 0.0], section, file]):
            total[0] += score
            total[1] += size
    rows = []
    for score, size, lines in zip(own, sizes, contexts, strict=True):
        shares = [log((all_scores - score + 0.2) / (all_sizes - size + 1)) for all_scores, all_sizes in totals[lines]]
        rows.append((log((score + 1e-4) / (1 - score + 1e-4)), *shares))
    return rows


@cache
def shipped() -> Model:
    with open(PATH, "rb") as file:
        return Model(json.load(file))


def _by_feature(by_weight: Mapping[str, str]) -> dict[str, float]:
    """The file has one string of features for each weight, which is short and quick to read."""
    weights: dict[str, float] = {}
    for weight, features in by_weight.items():
        weights.update(zip(features.split(SEPARATOR), repeat(float(weight))))
    return weights


def _weigh(features: set[str], weights: Mapping[str, float]) -> float:
    return scale(len(features)) * total_weight(features, weights)


def _sigmoid(odds: float) -> float:
    return 1 / (1 + exp(-odds if odds > -50 else 50))
