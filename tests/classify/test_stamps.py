import pytest

from memlint.classify.stamps import bare_text, is_adr_pointer, is_receipt, is_stamped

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
    assert is_stamped(opening + "the text")
    assert bare_text(opening + "the text") == "the text"


@pytest.mark.parametrize(
    "body", ["[PR#12](https://example.com) explains it", "[x] done", "PR#12 shows why", "[3] a note"]
)
def test_what_only_looks_like_a_stamp(body):
    assert not is_stamped(f"- {body}")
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
    assert is_receipt(STAMP + body)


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
    assert not is_receipt(STAMP + body)


def test_an_unstamped_receipt_must_say_durable():
    assert is_receipt("- (no durable entries)")
    assert not is_receipt("- None")


def test_adr_pointers():
    assert is_adr_pointer(STAMP + "ADR-007: one queue → docs/decisions/007-queue.md")
    assert is_adr_pointer("- Queue ADR -> docs/adr/queue.md")
    assert not is_adr_pointer(STAMP + "Added a page. Handoff and ADR created.")
