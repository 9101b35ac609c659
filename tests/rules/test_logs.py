"""A record that is kept on purpose gets no content finding, and a declared one sheds its oldest sections."""

import pytest

from harness import topic

pytestmark = pytest.mark.usefixtures("in_process")

STORE = ".claude/memory"
WORK = "- Added the export button and merged it to main. 40 tests passed.\n"
SMALL = {"memlint.toml": 'max-file-size = "600B"\n'}


def note(body, description="Notes on the shop"):
    return f"---\nname: shop\ndescription: {description}\ntype: project\n---\n\n{body}"


def days(numbers):
    return "\n".join(f"## 2026-03-{day}\n\n- Reviewed change {day} and merged it to main.\n" for day in numbers)


def content_rules(folder, name, text):
    return folder.write({f"{STORE}/{name}": text}).rules(select=("content",))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("review-log.md", note(WORK)),
        ("completed_work.md", note(WORK)),
        ("журнал-ревью.md", note(WORK)),
        ("开发进度.md", note(WORK)),
        ("shop.md", note(WORK, "History of audits, with their results")),
        ("shop.md", note(WORK, "Журнал выполненных работ")),
        ("shop.md", note(f"# Checkout review (2026-03-04)\n\n{WORK}")),
        ("shop.md", note(f"user: status?\n\nassistant: All is well.\n\n{WORK}{WORK}")),
        ("shop.md", note(days([10, 11, 12]) + WORK)),
    ],
)
def test_a_record_is_a_log_whatever_its_file_is_called(folder, name, text):
    assert content_rules(folder, name, text) == []


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("log-rotation.md", "Log rotation on the servers"),
        ("git-history.md", "How to rewrite history"),
        ("catalog.md", "The shop's catalog"),
        ("shop.md", "Errors go to the log"),
        ("shop.md", "日志轮转配置"),
    ],
)
def test_a_note_about_logs_is_no_log(folder, name, description):
    assert "changelog-dump" in content_rules(folder, name, note(WORK, description))


def test_the_config_can_say_that_a_note_is_no_log(folder):
    folder.write({"memlint.toml": 'not-logs = ["progress.md"]\n'})
    assert "changelog-dump" in content_rules(folder, "progress.md", note(WORK))


def test_a_note_about_a_repository_is_never_inferred_to_be_a_log(folder):
    folder.write({"repos/github.com/acme/review-log.md": days([10, 11, 12]) + WORK})
    assert "pr-metrics" in folder.rules(select=("content",))


@pytest.mark.parametrize("order", [range(10, 29), range(28, 9, -1)])
def test_an_oversize_log_loses_its_oldest_sections_whole(folder, order):
    name = f"{STORE}/review-log.md"
    folder.write({**SMALL, name: note(days(order))}).compact(select=("size",))
    left = [day for day in order if f"change {day}" in folder.read(name)]
    assert sorted(left) == list(range(21, 29)) and folder.read(name) == note(days(left))
    assert "Reviewed change 10" in folder.memlint("recall", "change 10").stdout


@pytest.mark.parametrize("form", ["## Pass {}\n\n- Reviewed the change.\n\n", "- 2026-03-{}: reviewed the change\n"])
def test_numbers_and_dated_items_tell_the_oldest_too(folder, form):
    name = f"{STORE}/review-log.md"
    folder.write({**SMALL, name: note("".join(map(form.format, range(10, 29))))}).compact(select=("size",))
    assert form.format(10) not in folder.read(name) and form.format(27) in folder.read(name)
    assert folder.rules(select=("size",)) == []


def test_a_section_that_is_marked_to_keep_stays(folder):
    name = f"{STORE}/review-log.md"
    text = note(days(range(10, 29))).replace("change 10 and", "change 10 <!-- memlint: keep --> and")
    folder.write({**SMALL, name: text}).compact(select=("size",))
    assert "change 10" in folder.read(name) and "change 11" not in folder.read(name)


def test_dated_headings_alone_are_not_archived(folder):
    name, text = f"{STORE}/shop.md", topic("shop", days(range(10, 29)))
    folder.write({**SMALL, name: text}).compact(select=("size", "content"))
    assert folder.read(name) == text and folder.rules(select=("size",)) == ["file-size"]
