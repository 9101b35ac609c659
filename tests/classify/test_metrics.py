import pytest

from harness import topic
from memlint.classify.metrics import find_metrics, is_cut_from, is_only_metrics
from memlint.document.blocks import Entry

NOTE = ".claude/memory/ci.md"


def marked(text, context=()):
    return [text[clause.start : clause.end] for clause in find_metrics(Entry.from_text(text, context))]


def after_cuts(text):
    for clause in reversed(find_metrics(Entry.from_text(text))):
        if clause.cut:
            text = text[: clause.cut[0]] + text[clause.cut[1] :]
    return text


@pytest.mark.parametrize(
    "figure",
    [
        "245 tests passed",
        "35 passed, 2 skipped",
        "339/339 pass",
        "cov 99.6%",
        "All 1,204 tests pass in 3.2s",
        "Coverage rose from 61% to 71%",
        "7 files changed, 120 insertions(+), 8 deletions(-)",
        "0 lint errors",
        "ESLint errors: 0",
        "Тесты: 245 passed (+17)",
        "Все 88 тестов прошли",
        "Покрытие — 91%",
        "Покрытие выросло до 91%, +7 тестов",
        "49 файлов +2380/−770",
        "测试通过率: 194/194",
        "312 个测试通过，覆盖率 91%",
        "覆蓋率提升至 88%",
        "修改 14 个文件，+420/-180",
    ],
)
def test_a_figure_is_marked_and_cut(figure):
    text = f"- The cache key includes the locale. {figure}. Keep it short."
    assert marked(text) == [figure]
    assert after_cuts(text) == "- The cache key includes the locale. Keep it short."
    assert is_only_metrics(f"- [2026-03-04, PR#12] {figure}.")
    assert not is_only_metrics(text)


@pytest.mark.parametrize(
    "text",
    [
        "- Coverage must stay above 80%.",
        "- Aim for 90% coverage.",
        "- **Expected**: all 30 tests pass (100% pass rate)",
        "- A stale token causes 409 in tests.",
        "- OAuth errors: 401",
        "- Documentation coverage is 60%.",
        "- If 12 tests fail, restart Docker.",
        "- When the cache is cold, 12 tests fail.",
        "- The 3 slow tests need Docker.",
        "- Python 3.12 tests run in CI.",
        "- Split PRs that change more than 20 files.",
        "- The API is open 24/7 and splits traffic 50/50.",
        "- pytest prints `3 passed` at the end of a good run.",
        "- A good run ends with `3 passed`.",
        "- Expected output: `3 passed`",
        "- The lint job must report zero errors.",
        "- Raise coverage of the parser from 40% to the target of 65%.",
        "- [ ] 60 tests pass",
        "- Task: migrate 7 tests to the new runner",
        "- About 20 tests fail against the new component shapes.",
        "- The banner renders as a block (3–5 lines).",
        "- Fixed the import in all 4 integration test files.",
        "- Output:\n  ```\n  12 tests passed\n  ```",
        "| Target coverage | 80% |",
        "- Порог покрытия в CI — 85%.",
        "- Покрытие не ниже 80%.",
        "- Если упало 3 теста, перезапусти Docker.",
        "- Покрытие требований: 90%",
        "- 覆盖率不得低于 80%。",
        "- 覆盖率目标 80%",
        "- 每个函数最多 50 行。",
        "- 准备了 5 个测试账户",
    ],
)
def test_targets_and_other_numbers_are_not_figures(text):
    assert marked(text) == []
    assert not is_only_metrics(text)


def test_a_heading_can_make_a_figure_a_target():
    assert marked("- Test coverage: 90%", ("## Results",))
    assert not marked("- Test coverage: 90%", ("## Goals",))


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("- 245 tests passed. The worker must flush first.", "- The worker must flush first."),
        ("- Tests: 12 passed. Coverage 91%. The key has a locale.", "- The key has a locale."),
        ("- The worker must flush first (245 tests passed).", "- The worker must flush first."),
        ("- The worker must flush; 245 passed; it takes a second.", "- The worker must flush; it takes a second."),
        ("- Fixed the cache key, 245 tests passed, coverage 91%.", "- Fixed the cache key."),
        ("- The key has a locale:\n  - 12 tests passed\n  - keep it", "- The key has a locale:\n  - keep it"),
        ("- [2026-03-04, PR#12] +7 тестов. Ключ включает локаль.", "- [2026-03-04, PR#12] Ключ включает локаль."),
        ("- Ключ кэша включает локаль — 339/339 pass.", "- Ключ кэша включает локаль."),
        ("- 缓存键包含语言，312 个测试通过。不要改它。", "- 缓存键包含语言。不要改它。"),
    ],
)
def test_a_cut_leaves_the_rest_whole(text, rest):
    assert after_cuts(text) == rest


@pytest.mark.parametrize(
    "text",
    [
        "- After the upgrade, 12 tests passed.",
        "- The key has a locale. 30 passed, 3 failed. Docker is the reason.",
        "- The key has a locale. 12 tests passed. They cover every locale.",
        "- Added 12 tests for the cache key.",
        "- Results for the cache key:\n  - 12 tests passed",
        "| Cache key tests | 245 passed |",
        "- `rate_limit` — token bucket, 9 tests, no locks",
        "- `tests/db/` — 14 files, 220 tests, needs Docker",
        "- `test_cart.py` — 4 tests: add, remove",
        "- `test_cart.py` (4 теста: add, remove)",
    ],
)
def test_a_figure_that_the_rest_needs_is_marked_but_not_cut(text):
    assert marked(text)
    assert after_cuts(text) == text


@pytest.mark.parametrize(
    "text", ["- Tests: Jest (~900 tests), Cypress (14 specs)", "- 20 tests fail.", "- `make check`: 12 tests passed"]
)
def test_an_entry_that_names_a_tool_or_a_failure_is_more_than_its_figures(text):
    assert not is_only_metrics(text)


@pytest.mark.parametrize(
    ("text", "context"),
    [
        ("- Run 1: clean, 640 passed, 0 failed.", ("The upload test is flaky. Compare two runs:",)),
        ("- 910 passed, 4 skipped", ("## Test baseline",)),
        ("- The baseline before the rewrite is 910 passed.", ()),
        ("- One rename touched 13 files, so the constant lives in too many places.", ()),
        ("- The key has a locale. 3 tests fail. Docker is the reason.", ()),
        ("- The new return type ended up breaking 7 tests.", ()),
        ('- The PR said "all 40 tests pass" without running them.', ()),
        ("- With the counter at 0.0, assert 0.0 passes", ()),
        ("- Эталон до миграции: 4100 passed.", ()),
        ("- 基线：312 个测试通过。", ()),
    ],
)
def test_evidence_and_open_problems_are_no_findings(text, context):
    assert marked(text, context) == []


def test_a_size_is_no_figure():
    assert marked("- `cart.py` (85 lines)", ("Files changed:",)) == []
    assert marked("- `cart.py` (85 lines)", ("## Layout",)) == []


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("- `rate_limit` — token bucket, no locks, 9 tests", "- `rate_limit` — token bucket, no locks"),
        ("- Parser (6 dialects, 91 tests) and lexer", "- Parser (6 dialects) and lexer"),
        ("- Export is live. 96 new tests (60 parser, 36 lexer).", "- Export is live."),
        ("- Export is live. All 61 API tests pass; lint clean.", "- Export is live."),
        ("- The key has a locale. **Tests: 12 passed.** Keep it.", "- The key has a locale. Keep it."),
        ("**Owner:** billing\n**Tests:** 70 passing", "**Owner:** billing"),
        ("**Tests:** 70 passing\n**Owner:** billing", "**Owner:** billing"),
    ],
)
def test_a_figure_is_cut_from_among_knowledge(text, rest):
    assert after_cuts(text) == rest


@pytest.mark.parametrize(
    "text",
    [
        "- Release steps:\n  1. Tag the commit\n  2. 80 tests passed\n  3. Publish",
        "- Nightly job\n  - 80 tests passed\n    - on arm64 too\n  - uploads a report",
        "- The key has a locale. 12 tests pass without Docker.",
        "- The key has a locale. 12 slow tests.",
        "- The key has a locale. `make check`: 12 tests passed.",
    ],
)
def test_a_cut_takes_no_step_parent_word_or_code(text):
    assert marked(text)
    assert after_cuts(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "- The key has a locale. `make check` -> `41 passed, 2 skipped, 3 warnings in 0.8s`.",
        "- The key has a locale. Full suite `41 passed`.",
        "- The key has a locale. Проверка: `12/12 passed`.",
        "- The key has a locale. Zero lint errors.",
        "- Zero lint errors",
        "- 缓存键包含语言。编译零错误。",
        "- `make types`: passed (0 errors)",
        "- Added 14 slow cache key tests.",
        "- Deleted 9 unused files.",
        "- Parser coverage rose sharply from 40% to 65%.",
    ],
)
def test_a_doubtful_figure_is_marked_but_never_removed(text):
    assert marked(text)
    assert after_cuts(text) == text
    assert not is_only_metrics(text)


def test_what_stayed_of_a_cut_entry_is_recognised():
    original = "- The worker waits 5 seconds before exit. 245 tests passed. Coverage 91%."
    assert is_cut_from("- The worker waits 5 seconds before exit.", original)
    assert is_cut_from("- The worker waits 5 seconds before exit. Coverage 91%.", original)
    assert not is_cut_from("- The worker waits 6 seconds before exit.", original)
    assert not is_cut_from("- The worker waits.", original)


def check(folder, body):
    folder.write({NOTE: topic("ci", body)})
    return [(finding.severity, finding.fix) for finding in folder.check(select=("pr-metrics",)).findings]


def test_a_figure_that_cannot_be_cut_is_a_warning_unless_stamped(folder):
    assert check(folder, "- The key has a locale. 12 tests passed.") == [("error", "compact")]
    assert check(folder, "- The key has a locale, and 12 tests pass without Docker.") == [("warning", None)]
    stamped = "- [2026-03-04, PR#12] Never drop the locale from the key. `make check`: 12 tests passed."
    assert check(folder, stamped) == [("error", None)]


@pytest.mark.parametrize(
    "body", ["1. Tag the commit\n2. 80 tests passed\n3. Publish", "- 80 tests passed\n- They need Docker"]
)
def test_a_line_that_its_list_needs_stays(folder, body):
    assert [severity for severity, _ in check(folder, body)] == ["warning"]
    folder.compact(select=("pr-metrics",))
    assert body in folder.read(NOTE)


def test_a_count_amid_other_items_is_no_sure_tally():
    [clause] = find_metrics(Entry.from_text("- The shop has 12 pages, 340 tests, 9 queues and one cache."))
    assert not clause.is_sure and clause.cut is None
