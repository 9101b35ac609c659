import random

import pytest

from classify.case_files import sections
from memlint.classify.changelog import Kind, judge
from memlint.classify.evidence import OWN_EVENT
from memlint.classify.glance import Glance
from memlint.classify.grammar import GRAMMAR
from memlint.classify.stamps import is_receipt
from memlint.classify.tokens import tokens

LANGUAGES = ["en", "ru", "zh"]
STAMP = "- [2026-03-04, PR#12] "


def stamped(text):
    return judge(STAMP + text, ("## Handoff digest",)).kind


def unstamped(case):
    *context, text = case.split(" » ")
    return judge(text.replace("⏎", "\n"), tuple(context)).kind


def share(texts, kind):
    return sum(stamped(text) is kind for text in texts) / len(texts)


def digest(language, rng):
    parts = {name: items.split("; ") for name, items in (line.split(": ", 1) for line in sections("digests")[language])}
    item, comma = rng.choice([("{} {} (`a.py`)", ", "), ("{}{}（`a.py`）", "，")][: 1 + (language == "zh")])
    work = [item.format(rng.choice(parts["verbs"]), rng.choice(parts["things"])) for _ in range(rng.randint(8, 16))]
    return comma.join(work) + ". "


@pytest.mark.parametrize("language", LANGUAGES)
def test_stamped_reports_are_dumps(language):
    assert share(sections(f"stamped_{language}")["dump"], Kind.DUMP) >= 0.95


@pytest.mark.parametrize("language", LANGUAGES)
def test_stamped_knowledge_is_not_flagged(language):
    assert share(sections(f"stamped_{language}")["keep"], Kind.KEEP) >= 0.985


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_title_without_a_verb_of_work_is_never_a_dump(language):
    assert share(sections(f"stamped_{language}")["title"], Kind.DUMP) == 0


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_reason_or_rule_keeps_a_report(language):
    lesson = {"en": "Never edit it by hand.", "ru": "Руками его править нельзя.", "zh": "不要手动修改。"}[language]
    rng = random.Random(0)
    reports = sections(f"stamped_{language}")["dump"] + [digest(language, rng) for _ in range(50)]
    assert [text for text in reports if stamped(f"{text.rstrip('.。 ')}. {lesson}") is not Kind.KEEP] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_long_digests_are_dumps(language):
    rng = random.Random(0)
    texts = [digest(language, rng) + closer for closer in sections(f"stamped_{language}")["closer"]]
    assert share(texts, Kind.DUMP) >= 0.98


@pytest.mark.parametrize(
    "item",
    [
        "removed the cache because it leaked (`a.py`)",
        "the worker must flush first (`a.py`)",
        "never call it twice (`a.py`)",
        "убрали кэш, иначе он течёт (`a.py`)",
        "removed the cache: it leaks memory (`a.py`)",
    ],
)
def test_knowledge_among_the_items_keeps_a_digest(item):
    work = "added a page (`a.py`), " * 4
    assert stamped(f"{work}{item}, {work}moved a button (`b.py`). Merged.") is Kind.KEEP


@pytest.mark.parametrize("language", LANGUAGES)
def test_held_out_entries(language):
    cases = sections("held_out")
    assert share(cases[f"{language} dump"], Kind.DUMP) >= 0.9
    assert share(cases[f"{language} keep"], Kind.KEEP) == 1


def test_receipts_in_other_words():
    cases = sections("receipts")
    assert [text for text in cases["receipt"] if not is_receipt(STAMP + text)] == []
    assert [text for text in cases["not a receipt"] if is_receipt(STAMP + text)] == []


def test_skipping_unspaced_text_changes_no_verdict():
    """The shortcut starts only after a hundred such texts."""
    texts = [text for cases in sections("stamped_zh").values() for text in cases]
    glance = Glance(GRAMMAR, OWN_EVENT)
    skipped = [text for text in texts * 2 if glance.rules_out(text)]
    assert skipped
    assert [text for text in skipped if not OWN_EVENT.isdisjoint(GRAMMAR.tags(tokens(text)))] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_unstamped_reports_are_flagged(language):
    assert [case for case in sections("entries")[f"{language} dump"] if unstamped(case) is Kind.KEEP] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_near_misses_are_never_dumps(language):
    assert [case for case in sections("entries")[f"{language} near miss"] if unstamped(case) is Kind.DUMP] == []


@pytest.mark.parametrize("text", ["- PR#12: added X", "PR#3 добавили страницу.", "- PR #7 — 新增页面"])
def test_a_bare_pull_request_line_is_a_dump(text):
    assert judge(text).kind is Kind.DUMP


@pytest.mark.parametrize(
    "text",
    [
        "— (нет durable-записей)",
        "ADR-012: added a queue → docs/decisions/012-queue.md",
        "added this:\n  ```\n  x\n  ```",
    ],
)
def test_receipts_pointers_and_code_are_kept(text):
    assert stamped(text) is Kind.KEEP


def test_cues_are_the_entrys_own_words():
    assert judge(STAMP + "Added a page. Merged to main.").cues == ("Added", "Merged")
    assert judge(STAMP + "修復了匯出按鈕").cues == ("修復",)
    assert judge("- Dark mode toggle", ("## Changelog", "### 2026-02-11")).cues == ("2026-02-11",)
    assert judge("- Never force-push.").cues == ()
