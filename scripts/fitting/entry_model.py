"""Fits the network that judges an unstamped entry under its headings."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitting.corpus import LABELS, Case, Entry
from fitting.network import Features, Network, Shape, matrix, most_influential, named, train, widespread
from memlint.classify.evidence import read_context
from memlint.classify.features import context_features, entry_features
from memlint.classify.reading import read_entry
from memlint.classify.stamps import split_stamp

SHAPE = Shape(units=20, features=6000, epochs=25, decay=2e-3)
BARE_COPY_WEIGHT, WRITTEN_WEIGHT = 0.2, 0.5
TYPICAL_REPOSITORY = 50
_LOG_HEADINGS = (("## 2026-03-04",), ("## Changelog", "### v1.2"))


class Example(NamedTuple):
    features: Features
    label: int
    weight: float
    source: Entry | Case


def _features(text: str, context: tuple[str, ...]) -> Features:
    reading = read_entry(text, *split_stamp(text))
    return named(entry_features(reading) + context_features(read_context(context).headings))


def examples_of(entries: Sequence[Entry], cases: Sequence[Case]) -> list[Example]:
    """Each entry, a copy without its headings where its label cannot depend on them, and the written cases."""
    sizes = Counter(entry.repo for entry in entries)
    examples = []
    for entry in entries:
        # A large repository is still one style of writing.
        label, weight = LABELS.index(entry.label), min(1.5, (TYPICAL_REPOSITORY / sizes[entry.repo]) ** 0.5)
        examples.append(Example(_features(entry.text, entry.context), label, weight, entry))
        opens_with_work = not frozenset("DFA").isdisjoint(read_entry(entry.text, *split_stamp(entry.text)).tags[:3])
        if entry.context and (entry.label != "changelog" or opens_with_work):
            examples.append(Example(_features(entry.text, ()), label, weight * BARE_COPY_WEIGHT, entry))
    rng = random.Random(0)
    for case in cases:
        opens_with_work = not frozenset("DVAP").isdisjoint(read_entry(case.text, "", case.text).tags[:3])
        if case.section == "dump" or (case.section == "keep" and opens_with_work):
            label = LABELS.index("changelog" if case.section == "dump" else "mixed")
            examples.append(
                Example(_features(f"- {case.text}", rng.choice(_LOG_HEADINGS)), label, WRITTEN_WEIGHT, case)
            )
    return examples


def fit(examples: Sequence[Example]) -> tuple[list[str], Network]:
    """Fit once to find the features that matter, then again on those alone."""
    names = widespread((e.features, e.source.repo) for e in examples if isinstance(e.source, Entry))
    inputs = matrix([example.features for example in examples], names)
    targets = np.eye(len(LABELS), dtype="f")[[example.label for example in examples]]
    weights = np.array([example.weight for example in examples], "f")
    kept = most_influential(train(inputs, targets, weights, SHAPE, seed=0), SHAPE.features)
    return [names[at] for at in kept], train(inputs[:, kept], targets, weights, SHAPE, seed=1)
