import pytest

from memlint.classify.metrics import find_metrics, is_only_metrics


def marked(text, context=()):
    return [text[clause.start : clause.end] for clause in find_metrics(text, context)]


def after_cuts(text):
    for clause in reversed(find_metrics(text)):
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
        "- Documentation coverage is 60%.",
        "- If 12 tests fail, restart Docker.",
        "- When the cache is cold, 12 tests fail.",
        "- The 3 slow tests need Docker.",
        "- Python 3.12 tests run in CI.",
        "- Split PRs that change more than 20 files.",
        "- The API is open 24/7 and splits traffic 50/50.",
        "- pytest prints `3 passed` at the end of a good run.",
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
