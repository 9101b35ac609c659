"""`stale-name`, and the notes that a change to the code makes false, on real git histories."""

import json
import os
import time

import pytest

from harness import Folder
from memlint.rules.stale.code import Code
from memlint.system.git import Repo

pytestmark = pytest.mark.usefixtures("in_process")

NOTE = "memory-bank/tech.md"
KEPT = "from sqlalchemy import create_engine\n\ndef read_rows():\n    pass\n"
BEFORE = f"{KEPT}\ndef flush_rows():\n    pass\n"
LINE = "- Call `flush_rows()` before closing.\n"


def found(folder, *names, select=("stale-name",), **options):
    return folder.check(*names, select=select, **options).findings


def names(folder, *paths, **options):
    return [finding.message.split("`")[1] for finding in found(folder, *paths, **options)]


@pytest.fixture
def project(folder):
    return folder.commit({"app/rows.py": BEFORE, NOTE: f"# Tech\n\n- `read_rows` and `create_engine` block.\n{LINE}"})


def test_it_names_the_file_and_the_commit(project):
    commit = project.commit({"app/rows.py": "def read_rows():\n    pass\n"}).git("rev-parse", "HEAD")[:7]
    project.commit({"app/rows.py": "def read_rows():\n    return 1\n", "docs/old.md": "flush_rows"})
    [finding] = project.findings()
    assert (finding["rule"], finding["line"], finding["doubtful"], finding["fix"]) == ("stale-name", 4, True, None)
    assert finding["message"] == f"`flush_rows` is no longer in the code: it left `app/rows.py` in {commit}"


def test_what_counts_as_a_declaration(folder):
    declared = {
        "loadCart": "export async function loadCart(id) {",
        "CartStore": "type CartStore struct {",
        "saveCart": "func (s *Store) saveCart() error {",
        "MAX_ITEMS": "MAX_ITEMS = 5",
        "countItems": "    public static int countItems(Cart cart) {",
        "itemLabel": "  itemLabel?: string;",
        "SHOP_MODE": 'mode = os.environ.get("SHOP_MODE")',
    }
    only_used = {
        "useQuery": "const { useQuery } = require('query');",
        "QueryKey": "import type QueryKey from 'query';",
        "max_tokens": "    max_tokens=5,",
        "staleTime": "  staleTime: 500,",
        "rowBuffer": "    const rowBuffer = [];",
        "oldHelper": "// function oldHelper() {",
    }
    lines = "".join(f"- The shop needs `{name}`.\n" for name in (*declared, *only_used, "fake_cart"))
    source = "\n".join((declared | only_used).values())
    folder.commit({NOTE: lines, "shop.src": source, "tests/shop.py": "def fake_cart(): pass"})
    assert names(folder.commit({"shop.src": "", "tests/shop.py": ""})) == list(declared)


def test_only_what_the_note_states_as_current_counts(folder):
    stated = ["- 关闭前调用`flush_rows`。", "- Вызывай `Rows.flush_rows()` в конце.", "\ufeffCall `flush_rows`.\r\n"]
    others = [
        "- `flush_rows` was removed.",
        "- 2026-01-05: `flush_rows` hangs.",
        "- Use a verb, such as `flush_rows`.",
        "- Имена с глаголом, например `flush_rows`.",
        "- 用动词命名，例如 `flush_rows`。",
        "## Plan\n\n- Speed up `flush_rows`.",
        "- [ ] Speed up `flush_rows`.",
        "- See `flush_rows.py` and `jobs/flush_rows`.",
        "- FIXED: `flush_rows` hangs.",
        "- Call flush_rows.",
        "- Call `flush_rows`. <!-- memlint: ignore stale-name -->",
    ]
    notes = {f"memory-bank/n{number:02}.md": text for number, text in enumerate(stated + others)}
    folder.commit({"app/rows.py": BEFORE, **notes}).commit({"app/rows.py": KEPT})
    assert [notes[finding.path] for finding in found(folder)] == stated


def test_a_name_that_moved_or_is_coming_back_is_not_gone(project):
    assert names(project.write({"app/rows.py": KEPT})) == []
    assert names(project.commit({"app/flush.py": BEFORE})) == []
    assert names(project.commit({"app/flush.py": ""})) == ["flush_rows"]
    assert names(project.write({"app/new.py": BEFORE})) == []


def test_a_line_keeps_its_age_when_its_note_is_edited_or_renamed(project):
    project.commit({"app/rows.py": KEPT})
    project.commit({NOTE: f"- Written knowingly: `flush_rows`.\n{project.read(NOTE)}"})
    project.git("mv", NOTE, "memory-bank/rows.md")
    assert [finding.line for finding in found(project.commit())] == [5]


def test_a_note_outside_git_goes_by_its_last_change_and_the_default_branch(folder, monkeypatch):
    now = int(time.time())
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{now - 9000} +0000")
    folder.commit({"app/rows.py": BEFORE, ".gitignore": "memory-bank\n", NOTE: LINE}).git("branch", "-M", "main")
    os.utime(folder.root / NOTE, (now - 8000, now - 8000))
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{now - 7000} +0000")
    folder.git("switch", "-qc", "work")
    assert names(folder.commit({"app/rows.py": KEPT}), NOTE) == []
    folder.git("branch", "-f", "main")
    assert names(folder, NOTE) == ["flush_rows"]
    os.utime(folder.root / NOTE)
    assert names(folder, NOTE) == []


def test_history_is_read_only_for_a_missing_name_and_the_cache_follows_commits(project, monkeypatch):
    logs, read = [], Repo.versions
    monkeypatch.setattr(Repo, "versions", lambda *given: logs.append(given) or read(*given))
    assert names(project, cache=True) == logs == []
    assert names(project.commit({"app/rows.py": KEPT}), cache=True) == ["flush_rows"]
    logs.clear()
    assert found(project, cache=True) == found(project, NOTE, cache=True) != []
    assert logs == []
    assert names(project.commit({"app/other.py": BEFORE}), cache=True) == []


def test_the_text_report_lists_it_only_for_the_change_that_caused_it(project):
    project.commit({"app/rows.py": KEPT})
    assert "flush_rows" not in project.memlint().stdout
    assert "`flush_rows` is no longer in the code" in project.memlint("--since", "HEAD~1").stdout


def test_review_shows_the_judge_what_git_knows(project):
    [finding] = found(project.commit({"app/rows.py": "def read_rows(): pass"}))
    [file] = json.loads(project.memlint("review", "--format", "json").stdout)["files"]
    asked = [(item["line"], item["why"], item["evidence"]) for item in file["items"] if "evidence" in item]
    assert asked == [(4, "stale-name", finding.message)]


def test_an_agents_write_does_not_read_the_code(project, monkeypatch):
    monkeypatch.setattr(Code, "missing", lambda *_: pytest.fail("the code was read"))
    text = f"{project.read(NOTE)}\n<<<<<<< a\n=======\n>>>>>>> b\n"
    project.write({NOTE: text})
    written = {"file_path": str(project.root / NOTE), "content": text}
    call = {"hook_event_name": "PostToolUse", "cwd": str(project.root), "tool_name": "Write", "tool_input": written}
    done = project.memlint("hook", "claude", input=json.dumps(call))
    assert "conflict-marker" in done.stdout + done.stderr


@pytest.mark.parametrize("is_shallow", [False, True])
def test_since_reports_what_a_change_to_the_code_made_false(project, tmp_path, is_shallow):
    files = {"app/jobs.py": "def run_jobs(): pass", "app/old.py": "def old_jobs(): pass"}
    project.commit(
        {**files, "memory-bank/a.md": "- `app/jobs.py` runs.\n", "memory-bank/b.md": "- `app/old.py` runs.\n"}
    )
    project.commit({"memory-bank/c.md": "- `old_jobs` is slow in `app/`.\n"}).git("rm", "-q", "app/old.py")
    project.commit().git("rm", "-q", "app/jobs.py")
    project.commit({"app/rows.py": KEPT})
    if is_shallow:
        project.git("clone", "-q", "--depth=2", project.root.as_uri(), tmp_path / "shallow")
        project = Folder(tmp_path / "shallow")
        assert names(project, select=("stale",)) == []
    assert names(project, select=("stale",), since="HEAD~1") == ["app/jobs.py", "flush_rows"]
    project.commit({NOTE: f"{project.read(NOTE)}- More.\n", "memory-bank/a.md": "- `app/jobs.py` runs.\n- More.\n"})
    assert names(project, select=("stale",), since="HEAD~1") == []
