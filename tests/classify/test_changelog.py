import random

import pytest

from classify.case_files import sections
from memlint.classify.changelog import Kind, judge

LANGUAGES = ["en", "ru", "zh"]
STAMP = "- [2026-03-04, PR#12] "


def stamped(text):
    return judge(STAMP + text, ("## Handoff digest",)).kind


def unstamped(case):
    *context, text = case.split(" » ")
    return judge(text.replace("⏎", "\n"), tuple(context)).kind


@pytest.mark.parametrize("language", LANGUAGES)
def test_stamped_reports_are_dumps(language):
    assert [text for text in sections(f"stamped_{language}")["dump"] if stamped(text) is not Kind.DUMP] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_stamped_knowledge_is_not_flagged(language):
    assert [text for text in sections(f"stamped_{language}")["keep"] if stamped(text) is not Kind.KEEP] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_reason_or_rule_keeps_a_report(language):
    cases = sections(f"stamped_{language}")
    lesson = {"en": "Never edit it by hand.", "ru": "Руками его править нельзя.", "zh": "不要手动修改。"}[language]
    assert [text for text in cases["dump"] if stamped(f"{text.rstrip('.。')}. {lesson}") is not Kind.KEEP] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_long_digests_are_dumps(language):
    parts = {name: items.split("; ") for name, items in (line.split(": ", 1) for line in sections("digests")[language])}
    item, comma, stop = ("{}{}（`a.py`）", "，", "。") if language == "zh" else ("{} {} (`a.py`)", ", ", ". ")
    rng = random.Random(0)
    for _ in range(100):
        work = [item.format(rng.choice(parts["verbs"]), rng.choice(parts["things"])) for _ in range(rng.randint(4, 16))]
        tail = f"{rng.choice(parts['figures'])} {rng.choice(parts['closers'])}".format(a=312, b=7, p=88)
        assert stamped(comma.join(work) + stop + tail) is Kind.DUMP, comma.join(work) + stop + tail


@pytest.mark.parametrize("language", LANGUAGES)
def test_held_out_entries(language):
    cases = sections("held_out")
    found = [stamped(text) is Kind.DUMP for text in cases[f"{language} dump"]]
    assert sum(found) >= 0.9 * len(found)
    assert [text for text in cases[f"{language} keep"] if stamped(text) is not Kind.KEEP] == []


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
