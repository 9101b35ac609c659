"""Whatever the text, nothing raises, spans are sound and the answer is the same."""

import random
from pathlib import Path

import pytest

from memlint import text as text_package
from memlint.classify.changelog import EntryKind, judge
from memlint.classify.evidence import cues
from memlint.classify.metrics import find_metrics, is_only_metrics
from memlint.classify.receipts import is_adr_pointer, is_receipt
from memlint.classify.similarity import copies_of, near_copies
from memlint.document.blocks import Entry
from memlint.text.sentences import sentences
from memlint.text.terms import terms

FRAGMENTS = [
    *"-*`()（）[].,;:—。，_|\"'#%/+İ²é✅\0",
    *["```", "**", chr(0xD800), "\n", "\n  - ", " ", " ", "[2026-03-04, PR#12] ", "PR#3 ", "feat: ", "[x] "],
    *["12 tests passed", "coverage 91%", "added", "so that", "set up", "the cache is warm", "ADR", "no"],
    *["добавили", "потому что", "新增了", "测试通过"],
]


def check(text):
    verdict = judge(text, (text[:40],))
    assert 0 <= verdict.score <= 1
    assert verdict.kind is EntryKind.KEEP or all(cues(Entry.from_text(text, (text[:40],))))
    entry = Entry.from_text(text)
    clauses = find_metrics(entry)
    for spans in (sentences(text), [clause[:2] for clause in clauses], [c.cut for c in clauses if c.cut]):
        bounds = [bound for span in spans for bound in span]
        assert bounds == sorted(bounds) and all(0 <= bound <= len(text) for bound in bounds)
    assert clauses or not is_only_metrics(text)
    assert all(terms(text))
    assert verdict.kind is EntryKind.KEEP or not (is_receipt(entry) or is_adr_pointer(entry))


def test_random_text():
    rng = random.Random(0)
    texts = []
    for _ in range(3000):
        opening = rng.choice(["", "- ", "- [2026-03-04, PR#12] "])
        texts.append(opening + rng.choice(["", " "]).join(rng.choices(FRAGMENTS, k=rng.randrange(12))))
        check(texts[-1])
    entries = list(map(Entry.from_text, texts))
    assert all(earlier < later for later, earlier in near_copies(entries))
    assert all(at < 5 for at, _ in copies_of(entries[:5], entries[5:]))


@pytest.mark.parametrize("unit", ["1", " ", "`", "` ", "[", "(", ".", "\n", "新增", "a-", "1,"])
def test_long_runs(unit):
    """A quadratic pattern would hang here."""
    check("- [2026-03-04, PR#12] 5 tests passed " + unit * 30_000)


def test_the_data_stays_small():
    files = [*Path(text_package.__file__).parent.rglob("*.txt")]
    assert sum(file.stat().st_size for file in files) < 300_000
