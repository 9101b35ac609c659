import random

import pytest

from classify.case_files import sections
from memlint.classify import similarity
from memlint.document.blocks import Entry

COPIES = [case.split(" || ") for case in sections("copies")["copies"]]
DIFFERENT = [case.split(" || ") for case in sections("copies")["different"]]


def near_copies(texts):
    return similarity.near_copies(list(map(Entry.from_text, texts)))


def copies_of(texts, among):
    return similarity.copies_of(list(map(Entry.from_text, texts)), list(map(Entry.from_text, among)))


def unrelated(count):
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfgklmnprtv", k=7)) for _ in range(400)]
    return ["- " + " ".join(rng.sample(words, 9)) for _ in range(count)]


@pytest.mark.parametrize(("one", "other"), COPIES)
def test_reworded_copies(one, other):
    assert near_copies([f"- [2026-03-04, PR#1] {one}", f"* {other}"]) == [(1, 0)]


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_facts(one, other):
    assert near_copies([f"- {one}", f"- {other}"]) == []


def test_copies_are_found_in_a_crowd():
    crowd = unrelated(500)
    texts = [*(one for one, _ in COPIES), *crowd, *(other for _, other in COPIES)]
    assert near_copies(texts) == [(len(COPIES) + len(crowd) + at, at) for at in range(len(COPIES))]


def test_each_repeat_names_the_first():
    assert near_copies([COPIES[0][0]] * 3) == [(1, 0), (2, 0)]


@pytest.mark.parametrize("padding", [0, 30])
def test_new_texts_are_compared_with_the_store_only(padding):
    store = [*unrelated(200), COPIES[0][0], COPIES[0][0]]
    new = [COPIES[1][0], COPIES[1][0], COPIES[0][1], *["- short"] * padding]
    assert copies_of(new, store) == [(2, 200)]
