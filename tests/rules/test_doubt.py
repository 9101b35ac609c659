"""The content rules show and fix only what they are sure of."""

import pytest

from harness import topic

pytestmark = pytest.mark.usefixtures("in_process")

NOTE = ".claude/memory/shop.md"
DONE = "## Completed 2026-03-04\n\n"
WORK = "- Added the invoice page and merged it\n- Renamed the mail helpers\n- Updated the README\n"


def findings(folder, body, select="content"):
    return folder.write({NOTE: topic("shop", body)}).check(select=(select,)).findings


@pytest.mark.parametrize(
    "body",
    [
        f"{DONE}- Dark mode toggle\n- Invoice page with 3 filters\n",
        f"{DONE}- `cart.py` — totals for the items that were added\n- `mail.py` — the relay client\n",
        f"{DONE}- [x] Logging decided: one JSON line for each event\n",
        f"{DONE}- Updated the worker to `prefetch=1`\n",
        f"{DONE}Loosened in the linter:\n{WORK}- The relay drops attachments over 10 MB\n",
        f"{DONE}{WORK}\nThese are behind the beta flag.\n",
        "The same commit, twice:\n\n- First try: 80 tests passed.\n- Second try: `test_cart` failed.\n",
        "- The smoke suite is 14 tests; run it before each deploy.\n",
        "The script, run on main, changes 7 files, not the 3 in the plan.\n",
        "- Well covered: decks (18 tests), catalog (10 tests), and nothing else.\n",
        "- Кэш был сломан, а 26 тестов были зелёными.\n",
    ],
)
def test_what_may_be_knowledge_is_doubtful_at_most_and_stays(folder, body):
    assert all(found.doubtful and found.severity == "warning" for found in findings(folder, body))
    folder.compact(select=("content",))
    assert folder.read(NOTE) == topic("shop", body)


@pytest.mark.parametrize(
    "body",
    [
        f"{DONE}- Stray border: UNFIXED in the board\n",
        f"{DONE}- Обновили фикстуры, миграция отложена\n",
        f"{DONE}- 更新了导出页面，边框问题未修复\n",
        "- [2026-03-02, PR#23] Added `--no-cache` to the build flags (fixed the crash in CI).\n",
        "- [2026-03-02, PR#23] Fixed the linker error by adding `libz` to the image.\n",
        "- [2026-03-03, PR#28] Добавлен `TZ=UTC` в образ (исправлены даты в отчётах).\n",
        "- [2026-03-03, PR#28] 添加了 `TZ=UTC`，修复了日期错误。\n",
        "- `timer.go` (600 lines, 120 prod, 480 tests) needs a split.\n",
        "**Old mixer** pedals:\n- left is faster, right is slower, middle is reverse, back is stop.\n\n"
        "**New mixer** pedals:\n- right is faster (as in a car), left is slower, back is reverse, middle is stop.\n",
    ],
)
def test_open_items_workarounds_lengths_and_different_things_are_no_finding(folder, body):
    assert findings(folder, body) == []


def test_a_list_is_one_finding_and_goes_whole(folder):
    (found,) = findings(folder, f"{DONE}{WORK}\n## Mail\n\n- The relay has no retry key.\n")
    assert (found.rule, found.end_line - found.line, found.doubtful) == ("changelog-dump", 2, False)
    folder.compact(select=("content",))
    assert "README" not in folder.read(NOTE) and "invoice" not in folder.read(NOTE)


def test_a_list_does_not_take_along_an_item_that_is_marked_to_keep(folder):
    findings(folder, DONE + WORK.replace("helpers", "helpers <!-- memlint: keep -->"))
    folder.compact(select=("content",))
    assert "mail helpers" in folder.read(NOTE) and "invoice" not in folder.read(NOTE)


def test_a_doubtful_finding_is_counted_and_stays_a_warning(folder):
    folder.write({"memlint.toml": '[severity]\npr-metrics = "error"\n'})
    (found,) = findings(folder, "- The key has a locale, and 12 tests pass without Docker.\n")
    assert (found.doubtful, found.severity) == (True, "warning")
    assert "without Docker" not in folder.memlint().stdout
    assert "without Docker" in folder.memlint("--all").stdout
