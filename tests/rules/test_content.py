import pytest

from harness import DUMP, GOTCHA, note, topic

PAGE, APP = "memory-bank/page.md", "repos/github.com/acme/app.md"
WORK = DUMP.format(n=7)
LESSON = "- The export job must run after the nightly backup finishes, {} it reads a locked database."


@pytest.mark.parametrize(
    "name", ["progress.md", "log.md", "history-2026.md", "CHANGELOG.md", "2026-03-04.md", "journal/a.md"]
)
def test_logs_by_design_are_exempt(folder, name):
    assert folder.write({f"memory-bank/{name}": f"{WORK} 12 tests passed.\n"}).rules() == []


def test_names_that_only_look_like_logs_are_not(folder):
    folder.write({"memory-bank/catalog.md": WORK, "repos/github.com/acme/log.md": note(WORK)})
    assert folder.rules() == ["changelog-dump"] * 2


def test_only_the_recent_changes_of_active_context_are_a_log(folder):
    folder.write({"memory-bank/activeContext.md": f"## Recent Changes\n\n### May\n\n{WORK}\n\n## Patterns\n\n{WORK}\n"})
    assert [finding.line for finding in folder.check().findings] == [9]


def test_code_is_never_judged(folder):
    text = f"```\n{WORK}\n<!-- updated: 2026-01-01 -->\n---\n---\n```\n\n    {WORK}\n\n{WORK}\n  ```\n  make\n  ```\n"
    assert set(folder.write({PAGE: text}).rules()) <= {"likely-changelog"}
    folder.compact()
    assert folder.read(PAGE) == text


def test_metrics_are_found_in_tables_and_descriptions(folder):
    text = topic("ci", "| Suite | Result |\n|---|---|\n| api | 339/339 tests pass |").replace(
        "on ci", "on ci and its runners. 41 tests passed."
    )
    findings = folder.write({".claude/memory/ci.md": text}).check(select=("pr-metrics",)).findings
    assert [(finding.line, finding.fix) for finding in findings] == [(3, "compact"), (9, None)]
    folder.compact()
    assert "description: Notes on ci and its runners.\n" in folder.read(".claude/memory/ci.md")


@pytest.mark.parametrize(
    "comment",
    [
        "updated: 2026-03-04",
        "Last updated 4 Mar 2026 by bot",
        "PR#12 handoff digest",
        "updated 2026-03-04: added the export page and renamed the helpers",
        "обновлено: 04.03.2026",
        "最后更新：2026年3月4日",
        "обновлено 4 марта 2026",
        "session 2026-03-04",
        "appended by memory-syncer",
    ],
)
def test_bookkeeping_comments_go(folder, comment):
    folder.write({PAGE: f"One.\n<!-- {comment} -->\nTwo. <!-- {comment} -->\n"}).fix()
    assert folder.read(PAGE) == "One.\n\nTwo.\n"


@pytest.mark.parametrize(
    "comment",
    [
        "Add new entries below",
        "markdownlint-disable MD013",
        "updated 2026-03-04: the VPN is required",
        "updated: YYYY-MM-DD",
        "v2",
        "review by 2026-03-04",
        "update after PR#12",
        "проверить после 2026-03-04",
    ],
)
def test_other_comments_stay(folder, comment):
    assert folder.write({PAGE: f"<!-- {comment} -->\n{GOTCHA} `<!-- updated: 2026-01-01 -->`\n"}).rules() == []


@pytest.mark.parametrize("text", ["One.\n\n---\n\nTwo.\n", "Title\n---\n", "# A\n\n---\n\n## B\n", "---\n\nText.\n"])
def test_a_separator_that_separates_or_underlines_stays(folder, text):
    assert folder.write({PAGE: text}).rules() == []


def test_a_duplicate_goes_whatever_its_stamp_and_its_number_stays(folder):
    first, second = (f"- [2026-03-0{n}, PR#{n}] {GOTCHA[2:]}" for n in (1, 2))
    folder.write({APP: note(f"{first}\n{second}")}).fix()
    assert folder.read(APP) == note(f"{first}\n\nReceipts: PR#2")


@pytest.mark.parametrize(
    "text",
    [
        f"- PR#1: {GOTCHA[2:]}\n- (2026-03-04) {GOTCHA[2:]}",
        f"{GOTCHA}\n- Mind the gap.\n\n| a |\n|---|\n\n---\n\n{GOTCHA}",
        "- Port: 8080\n- Port: 8080",
    ],
)
def test_other_forms_of_a_duplicate(folder, text):
    assert folder.write({PAGE: text}).rules() == ["duplicate-entry"]


@pytest.mark.parametrize(
    "text",
    [
        f"- On Linux:\n{GOTCHA}\n- On macOS:\n{GOTCHA}",
        f"## A\n\n{GOTCHA}\n\n## B\n\n{GOTCHA}",
        f"On Linux:\n\n{GOTCHA}\n\nOn macOS:\n\n{GOTCHA}",
        f"{GOTCHA}\n  - on Linux\n{GOTCHA}\n  - on macOS",
        "1. Restart the worker and wait for it.\n2. Flush.\n3. Restart the worker and wait for it.",
        "Then run this in the container\n```\na\n```\nThen run this in the container\n```\nb\n```",
        "- Name: api\n- State: running\n- Name: web\n- State: running",
        "- The upload bug\n- Status: fixed\n- The login bug\n- Status: fixed",
        "- [ ] Check the logs of the worker\n- [x] Check the logs of the worker",
        "- [2026-03-04, PR#1] — (no durable entries)\n- [2026-03-04, PR#2] — (no durable entries)",
    ],
)
def test_what_may_repeat_is_no_duplicate(folder, text):
    assert "duplicate-entry" not in folder.write({PAGE: text}).rules()


def test_a_near_copy_names_the_entry_to_update(folder):
    folder.write({PAGE: f"{LESSON.format('or')}\n\n## Later\n\n{LESSON.format('otherwise')}\n"})
    (finding,) = folder.check().findings
    assert (finding.rule, finding.line, finding.help) == ("similar-entry", 5, "Update line 1 instead.")


def test_a_short_phrase_may_describe_two_things(folder):
    phrase = "- Talks to the background worker through messages"
    assert folder.write({PAGE: f"## Panel\n\n{phrase}\n\n## Popup\n\n{phrase}\n"}).rules() == []


def test_copies_across_files_are_reported_only_when_asked_for(folder):
    folder.write({"memory-bank/a.md": LESSON.format("or"), "memory-bank/b.md": LESSON.format("otherwise")})
    assert folder.rules() == folder.rules(select=("content",)) == []
    for name, other in (("a", "b"), ("b", "a")):
        (finding,) = folder.check(f"memory-bank/{name}.md", select=("repeated-elsewhere",)).findings
        assert finding.help == f"Update {other}.md:1 instead."


@pytest.mark.parametrize(("count", "rules"), [(10, []), (11, ["repeated-receipt"])])
def test_receipts_are_a_finding_past_ten(folder, count, rules):
    receipts = "\n".join(f"- [2026-03-04, PR#{n}] — (нет durable-записей)" for n in range(count))
    assert folder.write({APP: note(receipts)}).rules() == rules
