import json

import pytest

import incident
from harness import GOTCHA, note
from memlint.commands.recall import plan_restore

pytestmark = pytest.mark.usefixtures("in_process")

QUEUE = f"{incident.HOME}/queue.md"


def recall(folder, *query):
    return json.loads(folder.memlint("recall", *query, "--format", "json").stdout)["results"]


@pytest.mark.parametrize(
    ("query", "word"), [("ФОРМЫ входа", "форму"), ("billing pages", "billing"), ("导出", "导出"), ("PR#11", "PR#11]")]
)
@pytest.mark.installed
def test_search_in_three_languages(folder, query, word):
    folder.write(incident.files(120)).compact()
    results = recall(folder, query)
    assert results and all(word in result["text"] and result["path"] == QUEUE for result in results)


def test_a_restored_entry_is_back_in_its_section_and_stays(folder):
    entry = "- [2026-03-04, PR#9] Added the billing page. 12 tests passed. Merged."
    folder.write({QUEUE: note(f"# q\n\n## Done\n\n{entry}\n\n## Rules\n\n{GOTCHA}")}).compact()
    found = recall(folder, "billing")[0]["id"]
    assert found in folder.memlint("recall", "billing").stdout
    compacted = folder.files()
    assert folder.memlint("recall", "--restore", found).returncode == 0
    restored = folder.files()
    assert f"## Done\n\n<!-- memlint: keep -->\n{entry}\n" in folder.read(QUEUE)
    assert "already" in folder.memlint("recall", "--restore", found).stdout
    assert folder.compact().findings == [] and folder.files() == restored
    folder.memlint("undo")
    assert folder.files() == compacted


def test_no_match_and_no_such_id(folder):
    folder.write(incident.files(20)).compact()
    assert folder.memlint("recall", "zeppelin").returncode == 1
    assert folder.memlint("recall", "--restore", "zzz").returncode == 2


def test_a_loose_file_has_an_archive_beside_it(folder):
    folder.write({"todo.md": "- PR#5: added the export button.\n"}).compact("todo.md")
    found = recall(folder, "export")[0]["id"]
    folder.memlint("recall", "--restore", found, f"{folder.root.name}/", cwd=folder.root.parent)
    assert "export button" in folder.read("todo.md")


def test_a_version_1_archive_opens_and_a_damaged_line_costs_only_itself(folder):
    record = (
        '{"version": 1, "id": "0123456789", "date": "2026-01-02", "file": "repos/a.md", "section": ["## Done"], '
        '"lead_in": "", "rule": "changelog-dump", "kind": "entry", "text": "- Added search."}'
    )
    folder.write({"repos/a.md": note(), ".memlint/archive/a.jsonl": f"\ufeff{{broken\r\n{record}\r\n"})
    done = folder.memlint("recall", "search")
    assert "- Added search." in done.stdout and "a.jsonl:1: skipped" in done.stderr


def test_a_restored_entry_replaces_what_was_left_of_it(folder):
    entry = "- The worker must flush before exit, or the last batch is lost. 245 tests passed."
    (plan,) = folder.write({"memory-bank/a.md": f"{entry}\n"}).compact().plans
    (change,) = plan_restore(plan.after, plan.records[0]).changes
    assert change.after.decode() == f"<!-- memlint: keep -->\n{entry}\n"
