"""Fits the network that scores the clauses of a stamped entry.

Labels belong to entries. Every clause of a dump is a report, but of an entry to keep only some clause is not, so the
blame is shared out by the network's own opinion, over a few rounds.
"""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fitting.corpus import LANGUAGES, Case, Entry, digest_parts
from fitting.network import Features, Network, Shape, matrix, most_influential, named, predict, train, widespread
from memlint.classify.reports import read_report
from memlint.classify.roles import Role
from memlint.classify.stamped import clause_features
from memlint.classify.stamps import split_stamp

SHAPE = Shape(units=12, features=2600, epochs=14, decay=6e-4)
ROUNDS = 3
WRITTEN_WEIGHT, CLOSER_WEIGHT, JOINED_WEIGHT = 4.0, 8.0, 1.5
_FIRST_GUESS = {Role.OTHER: 0.1, Role.DETAIL: 0.5, Role.TITLE: 0.6, Role.DOUBTFUL_EVENT: 0.6}
_OPENING = {"en": "Added a page", "ru": "Добавили страницу", "zh": "新增了页面"}
_JOINTS = (", ", ": ", " — ", "; ", " (")
_BECAUSE = r",? (?:because|since|so that|so|but|потому что|так как|поэтому|иначе|но) |，?(?:因为|所以|否则|但是?)"
_LISTING = {"en": (", ", " and "), "ru": (", ", " и "), "zh": ("、", "和")}
_LISTINGS = 250
_LONGEST_ENTRY = 400


class Bag(NamedTuple):
    """The clauses of one text."""

    clauses: list[Features]
    guesses: list[float]
    is_dump: bool
    weight: float
    source: Entry | Case


def _bag(text: str, is_dump: bool, weight: float, source: Entry | Case, skip: int = 0) -> Iterator[Bag]:
    """`skip` leaves out the clauses of an opening that was only put there to set the scene."""
    report = read_report(text)
    if not report:
        return
    rows = list(zip(report.clauses, clause_features(report), strict=True))[skip:]
    if is_dump and isinstance(source, Entry):
        # The data calls a report changelog even if it goes on to describe something, or has only its heading to show.
        rows = [row for row in rows if row[0].role is not Role.OTHER or row[0].clause.tags[0] in "DFP"]
        rows = rows if report.says_done else []
    if rows:
        guesses = [_FIRST_GUESS.get(placed.role, 0.9) for placed, _ in rows]
        yield Bag([named(groups) for _, groups in rows], guesses, is_dump, weight, source)


def _entry_bags(entry: Entry, rng: random.Random) -> Iterator[Bag]:
    body = split_stamp(entry.text)[1]
    if len(body) > _LONGEST_ENTRY or body.startswith("[ ]"):
        return
    is_dump = entry.label == "changelog"
    yield from _bag(body if is_dump else re.sub(_BECAUSE, ", ", body), is_dump, 0.5 if is_dump else 1, entry)
    if len(body) < 100 and rng.random() < 0.5:
        yield from _bag(f"{_OPENING[entry.lang]}. {body}", is_dump, 0.5, entry, skip=1)


def _case_bags(case: Case, rng: random.Random) -> Iterator[Bag]:
    opening, text = _OPENING[case.lang], case.text
    lowered = text[0].lower() + text[1:]
    if case.section == "closer":
        yield from _bag(f"{opening}. {text}", True, CLOSER_WEIGHT, case, skip=1)
        yield from _bag(f"{opening}, {lowered}", True, JOINED_WEIGHT, case, skip=1)
    elif case.section != "title":
        is_dump = case.section == "dump"
        yield from _bag(re.sub(_BECAUSE, ", ", text), is_dump, WRITTEN_WEIGHT, case)
        yield from _bag(f"{opening}. {text}", is_dump, JOINED_WEIGHT, case, skip=1)
        # After a comma, a phrase with no verb would be one more thing that was added.
        is_phrase = not is_dump and not text.endswith((".", "。"))
        yield from _bag(opening + rng.choice(_JOINTS[is_phrase:]) + lowered, is_dump, JOINED_WEIGHT, case, skip=1)


def _listing_bags(lang: str, rng: random.Random) -> Iterator[Bag]:
    """Short reports put together from the parts of digests: `added A`, `added A, B and C`, `added A (file)`."""
    verbs, things = digest_parts(lang)
    comma, last = _LISTING[lang]
    for _ in range(_LISTINGS):
        *others, final = rng.sample(things, rng.choice((1, 1, 2, 3, 4)))
        listing = comma.join(others) + last + final if others else final + rng.choice(("", " (`a.py`)"))
        text = f"{rng.choice(verbs)} {listing}."
        yield from _bag(text, True, JOINED_WEIGHT, Case(text, lang, "dump"))


def bags_of(entries: Sequence[Entry], cases: Sequence[Case]) -> list[Bag]:
    rng = random.Random(0)
    return [
        *(bag for entry in entries for bag in _entry_bags(entry, rng)),
        *(bag for case in cases for bag in _case_bags(case, rng)),
        *(bag for lang in LANGUAGES for bag in _listing_bags(lang, rng)),
    ]


def fit(bags: Sequence[Bag]) -> tuple[list[str], Network]:
    names = widespread((row, bag.source.repo) for bag in bags if isinstance(bag.source, Entry) for row in bag.clauses)
    inputs = matrix([row for bag in bags for row in bag.clauses], names)
    owner = np.repeat(np.arange(len(bags)), [len(bag.clauses) for bag in bags])
    is_dump = np.array([bag.is_dump for bag in bags])[owner]
    weights = np.array([bag.weight for bag in bags], "f")[owner]
    belief = np.array([guess for bag in bags for guess in bag.guesses])
    for turn in range(ROUNDS):
        all_report = np.exp(np.bincount(owner, np.log(belief)))[owner]
        blame = np.where(is_dump, 0, (1 - belief) / (1 - all_report))
        # A clause that escapes the blame is not thereby shown to be a report: it only counts for little.
        say = np.where(is_dump, 1, np.maximum(blame, 0.3)).astype("f")
        targets = np.stack([blame, 0 * blame, 1 - blame], axis=1).astype("f")
        net = train(inputs, targets, weights * say, SHAPE, seed=turn)
        belief = predict(net, inputs)[:, 2].astype("d").clip(1e-4, 1 - 1e-4)
        if turn == 0:
            kept = most_influential(net, SHAPE.features)
            names, inputs = [names[at] for at in kept], inputs[:, kept]
    return names, net
