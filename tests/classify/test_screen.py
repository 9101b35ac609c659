"""The quick pass may let too much through, but must not hide what the full judgement finds."""

import random

import pytest

from classify.case_files import sections
from memlint.classify.changelog import judge_entries, score_entries
from memlint.classify.features import contexts
from memlint.classify.metrics import find_metrics
from memlint.classify.model import shipped
from memlint.classify.screen import screen
from memlint.classify.similarity import near_copies
from memlint.document.document import Document

LANGUAGES = ["en", "ru", "zh"]
STAMPS = ["", "[2026-03-04] ", "[2026-03-04, PR#12] ", "PR#12 "]
FIGURES = ["245 tests passed", "coverage 91%", "`12/12 passed`", "Тесты: 31 passed", "测试通过 48 个", "zero errors"]


def entries_of(lines, heading=""):
    return contexts(Document.from_text(heading + "".join(f"- {line}\n" for line in lines)).entries)


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_changelog_is_hidden(language):
    rng, cases, model, flagged = random.Random(0), sections("held_out"), shipped(), 0
    for _ in range(300):
        lines = [rng.choice(STAMPS) + text for text in rng.sample(cases[f"{language} dump"], rng.randrange(1, 4))]
        lines += rng.sample(cases[f"{language} keep"], rng.randrange(12))
        rng.shuffle(lines)
        entries = entries_of(lines, rng.choice(["", "## Notes\n\n", "## Recent changes\n\n"]))
        if judge_entries(entries, score_entries(entries, model), model):
            flagged += 1
            assert screen(entries, model).may_hold_changelog, lines
    assert flagged > 100


@pytest.mark.parametrize("stamp", ["", "[2026-03-04, PR#12] "])
def test_plain_knowledge_is_spared(stamp):
    lines = [f"{stamp}The worker must flush before exit.", "Never run two migrations at once.", "The queue is FIFO."]
    found = screen(entries_of(lines, "## Gotchas\n\n"), shipped())
    assert (found.may_hold_changelog, found.may_hold_figures, found.may_have_copies) == (False, [], [])


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_figure_is_hidden(language):
    rng, cases = random.Random(0), sections("held_out")
    texts = cases[f"{language} dump"] + cases[f"{language} keep"]
    entries = entries_of(f"{rng.choice(STAMPS)}{text} {rng.choice(FIGURES)}" for text in texts)
    with_figures = {entry for entry, context in entries.items() if find_metrics(entry.text, context)}
    assert len(with_figures) > len(texts) / 3
    assert with_figures <= set(screen(entries, shipped()).may_hold_figures)


def test_no_copy_is_hidden():
    entries = entries_of(text for case in sections("copies")["copies"] for text in case.split(" || "))
    blocks = list(entries)
    copies = {blocks[at] for pair in near_copies([entry.text for entry in blocks]) for at in pair}
    assert len(copies) > len(blocks) / 2
    assert copies <= set(screen(entries, shipped()).may_have_copies)
