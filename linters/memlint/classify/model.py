"""The fitted model: three logistic regressions, whose weights `scripts/fit_classifier.py` writes to `model.json`.

`event` reads the whole entry with its headings, and `lesson` reads each clause apart. An entry's own score is the
chance of an event, times the chance that the clause most like a lesson is not one. `neighbours` then corrects that
score by the entries in the same list, section and file.
"""

import json
import os
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, cached_property
from itertools import repeat
from math import exp, fsum, log
from typing import Any

from memlint.classify.features import Context, clauses, context_features, scale, text_features, word_features
from memlint.classify.memo import Memo

PATH = os.path.join(os.path.dirname(__file__), "model.json")
VERSION = 1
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
        self.context_weight = Memo[Context | None, float](lambda lines: _weigh(context_features(lines), self.event))
        self._word_weight = Memo[str, float](lambda word: fsum(map(self.event.get, word_features(word), repeat(0.0))))

    @cached_property
    def lesson(self) -> dict[str, float]:
        return _by_feature(self._data["lesson"])

    def event_chance(self, text: Sequence[str], context: Context | None) -> float:
        return _sigmoid(self.bias["event"] + _weigh(text_features(text), self.event) + self.context_weight[context])

    def lesson_chance(self, clause: Sequence[str]) -> float:
        return _sigmoid(self.bias["lesson"] + _weigh(text_features(clause), self.lesson))

    def own_score(self, text: Sequence[str], context: Context | None) -> float:
        # Most entries are plainly no event by their words alone, which is much quicker to see.
        rough = scale(_FEATURES_PER_WORD * len(text)) * fsum(map(self._word_weight.__getitem__, set(text)))
        rough = _sigmoid(self.bias["event"] + self.context_weight[context] + rough)
        event = rough if rough < _PLAINLY_NO_EVENT else self.event_chance(text, context)
        if event < _UNLIKELY_EVENT:
            return event
        return event * (1 - max(map(self.lesson_chance, clauses(text)), default=0.0))

    def among_neighbours(self, own: Sequence[float], contexts: Sequence[Context]) -> list[float]:
        """The scores of a file's entries, from their own scores."""
        rows = neighbour_features(own, contexts)
        return [_sigmoid(self.bias["neighbours"] + sum(map(float.__mul__, row, self.neighbours))) for row in rows]


def neighbour_features(own: Sequence[float], contexts: Sequence[Context]) -> list[tuple[float, ...]]:
    """For each entry: its own log-odds, and the log of the share of changelog in its list, section and file.

    Only entries under `LEAST_DUMP_SCORE` count against a share. So removing dumps can lower the scores of the entries
    that stay, but never raise them, and a second `compact` finds no new dump.
    """
    against = [max(0.0, 1 - score / LEAST_DUMP_SCORE) for score in own]
    sections = [lines if not lines or lines[-1][:1] == "#" else lines[:-1] for lines in contexts]
    columns = [[log((score + 1e-4) / (1 - score + 1e-4)) for score in own]]
    groupings: list[Sequence[Hashable]] = [contexts, sections, [None] * len(own)]
    for groups in groupings:
        totals: dict[Hashable, tuple[float, float]] = {}
        for group, score, knowledge in zip(groups, own, against, strict=True):
            total = totals.get(group, (0.0, 0.0))
            totals[group] = total[0] + score, total[1] + score + knowledge
        columns.append(
            [
                log((totals[group][0] - score + 0.2) / (totals[group][1] - score - knowledge + 1))
                for group, score, knowledge in zip(groups, own, against, strict=True)
            ]
        )
    return list(zip(*columns, strict=True))


@cache
def shipped() -> Model:
    with open(PATH, encoding="utf-8") as file:
        return Model(json.load(file))


def _by_feature(by_weight: Mapping[str, list[str]]) -> dict[str, float]:
    """The file groups features by weight, which is short and quick to read."""
    weights: dict[str, float] = {}
    for weight, features in by_weight.items():
        weights.update(zip(features, repeat(float(weight))))
    return weights


def _weigh(features: set[str], weights: Mapping[str, float]) -> float:
    # `fsum` is exact, so the order of a set cannot change a score.
    return scale(len(features)) * fsum(filter(None, map(weights.get, features)))


def _sigmoid(odds: float) -> float:
    return 1 / (1 + exp(min(-odds, 50)))
