"""The model was fitted on none of the text here. docs/accuracy.md has its figures on real files."""

import random
from pathlib import Path

import pytest

from classify.case_files import sections
from harness import assert_snapshot
from memlint.classify.changelog import EntryKind, judge, judge_entries, score_entries
from memlint.classify.evidence import cues
from memlint.classify.model import LEAST_DUMP_SCORE, shipped
from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Entry
from memlint.document.document import Document

LANGUAGES = ["en", "ru", "zh"]
STAMP = "- [2026-03-04, PR#12] "


def stamped(text):
    return judge(STAMP + text, ("## Handoff digest",)).kind


def unstamped(case):
    *context, text = case.split(" » ")
    return judge(text.replace("⏎", "\n"), tuple(context)).kind


def digest(language, rng):
    parts = {name: items.split("; ") for name, items in (line.split(": ", 1) for line in sections("digests")[language])}
    item, comma = rng.choice([("{} {} (`a.py`)", ", "), ("{}{}（`a.py`）", "，")][: 1 + (language == "zh")])
    work = [item.format(rng.choice(parts["verbs"]), rng.choice(parts["things"])) for _ in range(rng.randint(8, 16))]
    return comma.join(work) + ". "


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_reason_or_rule_keeps_a_report(language):
    lesson = {"en": "Never edit it by hand.", "ru": "Руками его править нельзя.", "zh": "不要手动修改。"}[language]
    rng = random.Random(0)
    reports = sections("held_out")[f"{language} dump"] + [digest(language, rng) for _ in range(50)]
    assert [text for text in reports if stamped(f"{text.rstrip('.。 ')}. {lesson}") is not EntryKind.KEEP] == []


def test_each_case_has_its_recorded_verdict():
    """A refit, or a change to the words, shows as a diff of `verdicts.txt`. Not all of these verdicts are right."""
    lines = []
    for name, cases in sections("held_out").items():
        lines += [f"[{name}]", *(f"{stamped(text).name:6} {text}" for text in cases), ""]
    for language in LANGUAGES:
        rng, work = random.Random(0), [text.rstrip(".。") for text in sections("held_out")[f"{language} dump"]]
        picks = [rng.sample(range(len(work)), 8) for _ in range(50)]
        lines.append(f"[{language} dump, joined: the places of the cases]")
        lines += [*(f"{stamped(', '.join(work[at] for at in pick)).name:6} {pick}" for pick in picks), ""]
    for name, cases in sections("entries").items():
        lines += [f"[unstamped {name}]", *(f"{unstamped(case).name:6} {case}" for case in cases), ""]
    assert_snapshot(Path(__file__).parent / "cases/verdicts.txt", "\n".join(lines))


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
    assert stamped(f"{work}{item}, {work}moved a button (`b.py`). Merged.") is not EntryKind.DUMP


def test_receipts_in_other_words():
    cases = sections("receipts")
    assert [text for text in cases["receipt"] if not is_receipt(Entry.from_text(STAMP + text))] == []
    assert [text for text in cases["not a receipt"] if is_receipt(Entry.from_text(STAMP + text))] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_unstamped_reports_are_flagged(language):
    assert [case for case in sections("entries")[f"{language} dump"] if unstamped(case) is EntryKind.KEEP] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_near_misses_are_never_dumps(language):
    assert [case for case in sections("entries")[f"{language} near miss"] if unstamped(case) is EntryKind.DUMP] == []


@pytest.mark.parametrize("text", ["- PR#12: added X", "PR#3 добавили страницу.", "- PR #7 — 新增页面"])
def test_a_bare_pull_request_line_is_a_dump(text):
    assert judge(text).kind is EntryKind.DUMP


@pytest.mark.parametrize(
    "text",
    [
        "— (нет durable-записей)",
        "ADR-012: added a queue → docs/decisions/012-queue.md",
    ],
)
def test_receipts_and_pointers_are_kept(text):
    assert stamped(text) is EntryKind.KEEP


def test_cues_are_the_entrys_own_words_of_finished_work():
    assert {"Added", "Merged"} <= set(cues(Entry.from_text(STAMP + "Added a page. Merged to main.")))
    assert "修復" in cues(Entry.from_text(STAMP + "修復了匯出按鈕"))
    assert cues(Entry.from_text("- Dark mode toggle", ("## Changelog", "### 2026-02-11"))) == ()


def verdicts(text):
    entries = Document.from_text(text).entries
    found = judge_entries(score_entries(entries, shipped()), shipped())
    return {entry.text: verdict for entry, verdict in found.items()}


DONE = "## Completed 2026-03-04\n\n"
WORK = ["Added the invoice page and merged it", "Renamed the mail helpers, 31 tests passed", "Updated the README"]
GOTCHA = "The mail relay drops attachments over 10 MB"


def test_a_numbered_list_goes_whole_or_stays_whole():
    steps = "".join(f"{number}. {work}\n" for number, work in enumerate(WORK, 1))
    assert [(v.kind, len(v.removes)) for v in verdicts(DONE + steps).values()] == [(EntryKind.DUMP, 3)] * 3
    found = verdicts(f"{DONE}{steps}4. Never send twice: the relay has no retry key\n")
    assert [(v.kind, v.removes) for v in found.values()] == [(EntryKind.LIKELY, ())] * 3


@pytest.mark.parametrize("line", ["This breaks if the relay is down", "`retries: 0` prevents double mails"])
def test_a_line_that_the_next_one_needs_stays(line):
    found = verdicts(DONE + "".join(f"- {text}\n" for text in [*WORK, line]))
    assert [found[f"- {work}"].kind for work in WORK] == [EntryKind.LIKELY] * 3


@pytest.mark.parametrize("stamp", [STAMP, "- [2026-03-04] ", "- "])
def test_a_gotcha_among_hundreds_of_dumps_is_not_flagged(stamp):
    found = verdicts("# mail\n\n" + "".join(f"{stamp}{text}\n" for text in [*WORK * 100, GOTCHA, *WORK * 100]))
    assert stamp + GOTCHA not in found and found[stamp + WORK[0]].kind is EntryKind.DUMP


def test_removing_dumps_raises_no_score():
    rng, model = random.Random(0), shipped()
    contexts_to_pick = [("## Done",), ("## Done", "Mail:"), ("## Notes",)]
    for _ in range(300):
        entries = [(rng.random(), rng.choice(contexts_to_pick)) for _ in range(8)]
        before = model.among_neighbours(*zip(*entries, strict=True))
        left = [at for at, (own, _) in enumerate(entries) if at == 0 or own < LEAST_DUMP_SCORE or rng.random() < 0.5]
        after = model.among_neighbours(*zip(*[entries[at] for at in left], strict=True))
        assert all(score <= before[at] + 1e-9 for at, score in zip(left, after, strict=True))


def test_an_open_box_or_a_plan_is_never_a_dump():
    assert judge(f"- [ ] {WORK[1]}", ("## Completed",)).score == 0
    assert judge(f"- ✅ {WORK[1]}", ("## Completed", "Results:")).kind is EntryKind.DUMP
    assert judge(f"- ✅ {WORK[1]}", ("## Completed", "Success criteria:")).kind is not EntryKind.DUMP
    assert judge(f"- ✅ {WORK[1]}", ("## Success criteria", "### Completed")).kind is not EntryKind.DUMP


def test_only_a_stamped_dump_is_certain():
    found = verdicts(f"{DONE}- {WORK[1]}\n{STAMP}{WORK[1]}\n")
    assert [(verdict.kind, verdict.certain) for verdict in found.values()] == [
        (EntryKind.DUMP, False),
        (EntryKind.DUMP, True),
    ]


def test_an_entry_with_code_is_never_removed():
    assert not any(verdict.removes for verdict in verdicts(f"{STAMP}added this:\n  ```\n  x\n  ```\n").values())


def test_a_list_of_features_is_never_a_dump():
    above = ("## Completed 2026-03-04", "### Completed features")
    assert judge("- ✅ Invoice page with 3 filters", above[:1]).kind is EntryKind.DUMP
    assert judge("- ✅ Invoice page with 3 filters", above).kind is EntryKind.LIKELY
    assert judge(f"- ✅ {WORK[0]}", above).kind is EntryKind.DUMP


def test_a_list_whose_numbers_go_on_under_another_heading_is_one_list():
    steps = "".join(f"{number}. {work}\n" for number, work in enumerate(WORK, 1))
    rest = "\n## Open\n\n{}. Never send twice: the relay has no retry key\n"
    assert [len(verdict.removes) for verdict in verdicts(DONE + steps + rest.format(4)).values()] == [0] * 3
    assert [len(verdict.removes) for verdict in verdicts(DONE + steps + rest.format(1)).values()] == [3] * 3
