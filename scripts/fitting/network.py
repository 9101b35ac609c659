"""Fits a network with one hidden layer, and writes it as `memlint.classify.model` reads it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse  # type: ignore[import-untyped, unused-ignore]

from fitting.corpus import LABELS
from memlint.classify import model as runtime
from memlint.classify.features import UNIT, Group

Array = NDArray[Any]
Features = dict[str, float]

FEWEST_REPOSITORIES = 5
"""A feature must be this widespread to ship: no one's own text does, and it is likelier to generalise."""
BATCH, RATE, INPUT_DROPOUT, HIDDEN_DROPOUT = 128, 0.1, 0.3, 0.1


class Shape(NamedTuple):
    units: int
    features: int
    epochs: int
    decay: float


class Network(NamedTuple):
    hidden: Array
    hidden_bias: Array
    output: Array
    output_bias: Array


def named(groups: Iterable[Group]) -> Features:
    features: Features = defaultdict(float)
    for group, present, units in groups:
        for feature in present:
            features[runtime.feature_name(group, feature)] += units / UNIT
    return features


def widespread(sightings: Iterable[tuple[Features, str]]) -> list[str]:
    """The features that enough repositories have."""
    repositories = defaultdict(set)
    for features, repo in sightings:
        for feature in features:
            repositories[feature].add(repo)
    return sorted(feature for feature, seen in repositories.items() if len(seen) >= FEWEST_REPOSITORIES)


def matrix(rows: Sequence[Features], names: Sequence[str]) -> Any:
    column = {name: at for at, name in enumerate(names)}
    known = [sorted(row.keys() & column.keys()) for row in rows]
    values = [row[name] for row, kept in zip(rows, known, strict=True) for name in kept]
    columns = [column[name] for kept in known for name in kept]
    starts = np.cumsum([0, *map(len, known)])
    return sparse.csr_matrix((values, columns, starts), shape=(len(rows), len(names)), dtype="f")


def softmax(logits: Array) -> Array:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))


def train(inputs: Any, targets: Array, weights: Array, shape: Shape, seed: int) -> Network:
    """Gradient descent with momentum, dropout and weight decay."""
    rng = np.random.default_rng(seed)
    weights = weights / weights.mean()
    size, width = inputs.shape
    net = Network(
        rng.normal(0, 0.03, (width, shape.units)).astype("f"),
        np.full(shape.units, 0.1, "f"),
        rng.normal(0, 0.3, (shape.units, len(LABELS))).astype("f"),
        np.zeros(len(LABELS), "f"),
    )
    momenta = [np.zeros_like(part) for part in net]
    steps, step = shape.epochs * math.ceil(size / BATCH), 0
    for _ in range(shape.epochs):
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
                batch.T @ blame + shape.decay * net.hidden,
                blame.sum(axis=0),
                hidden.T @ error + shape.decay * net.output,
                error.sum(axis=0),
            )
            step += 1
            for part, gradient, momentum in zip(net, gradients, momenta, strict=True):
                momentum *= 0.9
                momentum += gradient
                part -= RATE * (1 - step / steps) * momentum
    return net


def predict(net: Network, inputs: Any) -> Array:
    return softmax(np.maximum(0, inputs @ net.hidden + net.hidden_bias) @ net.output + net.output_bias)


def most_influential(net: Network, count: int) -> Array:
    return np.sort(np.argsort(-np.linalg.norm(net.hidden, axis=1), kind="stable")[:count])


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
