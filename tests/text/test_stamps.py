from datetime import date

import pytest

from memlint.classify.receipts import is_adr_pointer, is_receipt
from memlint.document.blocks import Entry
from memlint.document.document import Document
from memlint.text.stamps import bare_text

STAMP = "- [2026-03-04, PR#12] "


@pytest.mark.parametrize(
    "opening",
    [
        STAMP,
        "* **[2026-03-04, PR #12]** ",
        "- [PR#12, 2026-03-04] ",
        "- [2026-03-04] PR#12: ",
        "- (2026-03-04, PR#12, PR#13): ",
        "- 【2026-03-04，PR#12】",
        "1. PR #12 — ",
        "- [2026-03-04] ",
    ],
)
def test_stamps(opening):
    assert Entry.from_text(opening + "the text").stamp
    assert bare_text(opening + "the text") == "the text"


@pytest.mark.parametrize(
    "body", ["[PR#12](https://example.com) explains it", "[x] done", "PR#12 shows why", "[3] a note"]
)
def test_what_only_looks_like_a_stamp(body):
    assert not Entry.from_text(f"- {body}").stamp
    assert bare_text(f"- {body}") == body


@pytest.mark.parametrize(
    "body",
    [
        "— (нет durable-записей)",
        "нечего сохранять",
        "(ничего, что стоит запомнить)",
        "(no durable entries)",
        "Nothing worth remembering.",
        "— (none)",
        "n/a",
        "— (无持久记录)",
        "没有值得记录的内容",
        "無持久記錄",
    ],
)
def test_receipts(body):
    assert is_receipt(Entry.from_text(STAMP + body))


@pytest.mark.parametrize(
    "body",
    [
        "no durable entries, but the cache needs a restart",
        "Do not save notes in memory",
        "No durable queue on staging",
        "нет записей в таблице",
        "Не сохранять записи",
        "不保存记录",
        "队列无持久化配置",
    ],
)
def test_a_fact_or_rule_is_no_receipt(body):
    assert not is_receipt(Entry.from_text(STAMP + body))


def test_an_unstamped_receipt_must_say_durable():
    assert is_receipt(Entry.from_text("- (no durable entries)"))
    assert not is_receipt(Entry.from_text("- None"))


def test_adr_pointers():
    assert is_adr_pointer(Entry.from_text(STAMP + "ADR-007: one queue → docs/decisions/007-queue.md"))
    assert is_adr_pointer(Entry.from_text("- Queue ADR -> docs/adr/queue.md"))
    assert not is_adr_pointer(Entry.from_text(STAMP + "Added a page. Handoff and ADR created."))


@pytest.mark.parametrize(
    ("beside", "day"),
    [("03/25/2026", date(2026, 4, 2)), ("25/03/2026", date(2026, 2, 4)), ("2026-03-25", None)],
)
def test_the_other_dates_of_a_file_tell_whether_the_month_comes_first(beside, day):
    first, second = Document.from_text(f"- [04/02/2026, PR#7] One.\n- [{beside}] Two.\n").entries
    assert (first.day, first.stamp.pull_request) == (day, "PR#7")
    assert (second.day, second.stamp.pull_request) == (date(2026, 3, 25), None)
