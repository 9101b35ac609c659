#!/usr/bin/env python3
"""Fit the changelog model, and measure it by cross-validation by repository.

    fit_classifier.py ENTRIES.jsonl [--dry-run] [--misses]

Needs numpy and scipy. Each line of the data has `text`, `context`, `lang`, `repo`, `label` (keep, mixed, changelog or
disputed) and `metrics`. Writes linters/memlint/classify/model.txt and prints the figures for docs/accuracy.md.
"""

import argparse
import json
import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

from memlint.classify import model as runtime
from memlint.classify.changelog import AGREEMENT_BONUS, Kind, kind_of, reads_as_report
from memlint.classify.evidence import ceiling, dump_margin, may_report, read_context
from memlint.classify.features import UNIT, context_features, entry_features
from memlint.classify.metrics import find_metrics
from memlint.classify.reading import Reading, read_entry
from memlint.classify.stamps import split_stamp

Array = NDArray[Any]

LABELS = ("keep", "mixed", "changelog")
FEWEST_REPOSITORIES = 5
"""A feature must be this widespread to ship: no one's own text does, and it is likelier to generalise."""
MOST_FEATURES = 7500
FOLDS = 5
DUMP_PRECISION, LIKELY_PRECISION = 0.975, 0.89
"""Above the 0.95 and 0.85 that the rules promise, because unseen stores are harder than the data."""

UNITS, EPOCHS, BATCH, RATE, DECAY, INPUT_DROPOUT, HIDDEN_DROPOUT = 20, 25, 128, 0.1, 2e-3, 0.3, 0.1
BARE_COPY_WEIGHT = 0.3


class Entry(NamedTuple):
    text: str
    context: tuple[str, ...]
    lang: str
    repo: str
    label: str
    metrics: bool | None

    @property
    def reading(self) -> Reading:
        return read_entry(self.text, *split_stamp(self.text))


class Example(NamedTuple):
    features: dict[str, float]
    label: int
    weight: float
    repo: str


class Network(NamedTuple):
    hidden: Array
    hidden_bias: Array
    output: Array
    output_bias: Array


def load(path: Path) -> list[Entry]:
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [Entry(r["text"], tuple(r["context"]), r["lang"], r["repo"], r["label"], r["metrics"]) for r in rows]


def examples_of(entry: Entry) -> list[Example]:
    """The entry, and a copy without its headings where its label cannot depend on them."""
    reading = entry.reading
    variants = [(entry.context, 1.0)]
    if entry.context and (entry.label != "changelog" or not frozenset("DFA").isdisjoint(reading.tags[:3])):
        variants.append(((), BARE_COPY_WEIGHT))
    examples = []
    for context, weight in variants:
        features: dict[str, float] = defaultdict(float)
        for group, present, units in entry_features(reading) + context_features(read_context(context).headings):
            for feature in present:
                features[runtime.feature_name(group, feature)] += units / UNIT
        examples.append(Example(features, LABELS.index(entry.label), weight, entry.repo))
    return examples


def widespread(examples: Sequence[Example]) -> list[str]:
    repositories = defaultdict(set)
    for example in examples:
        for feature in example.features:
            repositories[feature].add(example.repo)
    return sorted(feature for feature, seen in repositories.items() if len(seen) >= FEWEST_REPOSITORIES)


def matrix(examples: Sequence[Example], names: Sequence[str]) -> Any:
    column = {name: at for at, name in enumerate(names)}
    cells = [(row, column[f], v) for row, e in enumerate(examples) for f, v in e.features.items() if f in column]
    rows, columns, values = zip(*sorted(cells), strict=True)
    return sparse.csr_matrix((values, (rows, columns)), shape=(len(examples), len(names)), dtype="f")


def softmax(logits: Array) -> Array:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))


def train(inputs: Any, targets: Array, weights: Array, seed: int) -> Network:
    """Gradient descent with momentum, dropout and weight decay."""
    rng = np.random.default_rng(seed)
    size, width = inputs.shape
    net = Network(
        rng.normal(0, 0.03, (width, UNITS)).astype("f"),
        np.full(UNITS, 0.1, "f"),
        rng.normal(0, 0.3, (UNITS, len(LABELS))).astype("f"),
        np.zeros(len(LABELS), "f"),
    )
    momenta = [np.zeros_like(part) for part in net]
    steps, step = EPOCHS * math.ceil(size / BATCH), 0
    for _ in range(EPOCHS):
        order = rng.permutation(size)
        shuffled = inputs[order]
        shuffled.data *= (rng.random(shuffled.nnz) > INPUT_DROPOUT) / np.float32(1 - INPUT_DROPOUT)
        for start in range(0, size, BATCH):
            batch, rows = shuffled[start : start + BATCH], order[start : start + BATCH]
            summed = batch @ net.hidden + net.hidden_bias
            active = ((summed > 0) * (rng.random(summed.shape) > HIDDEN_DROPOUT) / (1 - HIDDEN_DROPOUT)).astype("f")
            hidden = summed * active
            error = (softmax(hidden @ net.output + net.output_bias) - targets[rows]) * weights[rows, None] / BATCH
            blame = (error @ net.output.T) * active
            gradients = (
                batch.T @ blame + DECAY * net.hidden,
                blame.sum(axis=0),
                hidden.T @ error + DECAY * net.output,
                error.sum(axis=0),
            )
            step += 1
            for part, gradient, momentum in zip(net, gradients, momenta, strict=True):
                momentum *= 0.9
                momentum += gradient
                part -= RATE * (1 - step / steps) * momentum
    return net


def fit(examples: Sequence[Example]) -> tuple[list[str], Network]:
    """Fit once to find the features that matter, then again on those alone."""
    names = widespread(examples)
    inputs = matrix(examples, names)
    targets = np.eye(len(LABELS), dtype="f")[[example.label for example in examples]]
    weights = np.array([example.weight for example in examples], "f")
    weights /= weights.mean()
    influence = np.linalg.norm(train(inputs, targets, weights, seed=0).hidden, axis=1)
    kept = np.sort(np.argsort(-influence, kind="stable")[:MOST_FEATURES])
    return [names[at] for at in kept], train(inputs[:, kept], targets, weights, seed=1)


def render(names: Sequence[str], net: Network, likely: float, dump: float) -> str:
    """The text that `memlint.classify.model.Model` reads."""
    step = float(np.abs(net.hidden).max()) / runtime.LEVELS**2
    levels = (np.sign(net.hidden) * np.rint(np.sqrt(np.abs(net.hidden) / step))).astype(int) + runtime.ZERO_CHARACTER
    fields = {
        "thresholds": [likely, dump],
        "step": [step],
        "bias": net.hidden_bias,
        **dict(zip(LABELS, net.output.T, strict=True)),
        "output-bias": net.output_bias,
    }
    header = [f"{name} {' '.join(f'{value:.5g}' for value in values)}" for name, values in fields.items()]
    rows = sorted(f"{name} {''.join(map(chr, row))}" for name, row in zip(names, levels, strict=True))
    return "\n".join(["# Written by scripts/fit_classifier.py. Do not edit.", *header, "", *rows, ""])


def threshold(scored: list[tuple[float, bool]], precision: float) -> float:
    """The lowest score down to which the flagged entries reach the precision."""
    hits, lowest = 0, math.inf
    for flagged, (score, is_dump) in enumerate(sorted(scored, reverse=True), 1):
        hits += is_dump
        if hits >= precision * flagged:
            lowest = score
    return lowest


def choose_thresholds(entries: Sequence[Entry], models: dict[str, runtime.Model]) -> tuple[float, float]:
    for_likely, for_dump = [], []
    for entry in entries:
        reading, context = entry.reading, read_context(entry.context)
        limit = ceiling(reading, context) if may_report(split_stamp(entry.text)[1], context) else Kind.KEEP
        odds = models[entry.repo].log_odds(reading, context)
        odds += AGREEMENT_BONUS * reads_as_report(split_stamp(entry.text)[1])
        if limit is not Kind.KEEP:
            for_likely.append((odds, entry.label == "changelog"))
        if limit is Kind.DUMP:
            for_dump.append((odds - dump_margin(reading), entry.label == "changelog"))
    return threshold(for_likely, LIKELY_PRECISION), threshold(for_dump, DUMP_PRECISION)


def figures(outcomes: Sequence[tuple[Entry, bool, bool]]) -> str:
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


def report(entries: Sequence[Entry], models: dict[str, runtime.Model], show_misses: bool) -> None:
    kinds = {e: kind_of(e.text, e.context, models[e.repo]) for e in entries if e.label in LABELS}
    measures = {
        "`changelog-dump`": [(e, kind is Kind.DUMP, e.label == "changelog") for e, kind in kinds.items()],
        "with `likely-changelog`": [(e, kind is not Kind.KEEP, e.label == "changelog") for e, kind in kinds.items()],
        "`pr-metrics`": [
            (e, bool(find_metrics(e.text, e.context)), e.metrics) for e in entries if e.metrics is not None
        ],
    }
    print("| Rule | Language | Precision | Recall |\n|---|---|---|---|")
    for name, outcomes in measures.items():
        for lang in ("all", *sorted({entry.lang for entry in entries})):
            print(f"| {name} | {lang} | {figures([o for o in outcomes if lang in ('all', o[0].lang)])} |")
    for entry, flagged, true in measures["`changelog-dump`"] if show_misses else ():
        if flagged and not true:
            print(entry.label, entry.context[-2:], repr(entry.text[:300]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("entries", type=Path)
    parser.add_argument("--dry-run", action="store_true", help="measure, but leave model.txt as it is")
    parser.add_argument("--misses", action="store_true", help="print the entries wrongly called dumps")
    options = parser.parse_args()

    entries = load(options.entries)
    labelled = [entry for entry in entries if entry.label in LABELS]
    examples = [example for entry in labelled for example in examples_of(entry)]
    repositories = sorted({entry.repo for entry in labelled})
    random.Random(0).shuffle(repositories)
    models: dict[str, runtime.Model] = {}
    for fold in range(FOLDS):
        held_out = repositories[fold::FOLDS]
        fitted = fit([example for example in examples if example.repo not in held_out])
        models.update(dict.fromkeys(held_out, runtime.Model(render(*fitted, 0, 0).encode())))
    likely, dump = choose_thresholds(labelled, models)
    for model in models.values():
        model.likely, model.dump = likely, dump
    print(f"Thresholds in log-odds: likely {likely:.2f}, dump {dump:.2f}")
    report(entries, models, options.misses)
    if not options.dry_run:
        Path(runtime.PATH).write_text(render(*fit(examples), likely, dump), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
