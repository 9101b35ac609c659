"""What release e55ef8e stored and installed still works. The files in `released/` are as it wrote them."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from harness import DUMP, Folder, note, posix_only, token
from syncing import APP, JUNK, eventually, is_pushed, make_remote

pytestmark = pytest.mark.usefixtures("in_process")

SAMPLES = Path(__file__).with_name("released")


@pytest.fixture
def store(folder):
    """Compacted, and then given a baseline."""
    shutil.copytree(SAMPLES / "store", folder.root, dirs_exist_ok=True)
    shutil.copytree(SAMPLES / "own", folder.root / ".memlint")
    return folder


def test_its_config_and_baseline_apply(store):
    assert store.findings() == []
    assert [found["rule"] for found in store.findings("--no-baseline")] == ["broken-link", "elided-content"]


def test_its_archive_is_searched_and_restored(store):
    results = json.loads(store.memlint("recall", "--format", "json").stdout)["results"]
    assert sorted(result["rule"] for result in results) == ["changelog-dump", "duplicate-repo-path", "pr-metrics"]
    for result in results:
        assert store.memlint("recall", "--restore", result["id"]).returncode == 0
    assert "Добавили кнопку экспорта" in store.read(APP) and "Refunds" in store.read("repos/app.md")
    assert "245 tests passed" in store.read(APP) and store.read(APP).count("must flush") == 1


def test_its_journals_are_undone(store):
    assert [store.memlint("undo").returncode for _ in range(3)] == [0, 0, 2]
    assert Folder(store.root / "repos").files() == Folder(SAMPLES / "before/repos").files()


def test_its_git_hooks_heal_push_and_block(folder, tmp_path):
    folder.git("clone", "-q", make_remote(tmp_path / "remote.git"), ".")
    for hook in ("pre-commit", "post-commit"):
        Path(shutil.copy(SAMPLES / "hooks" / hook, folder.root / ".git/hooks")).chmod(0o755)
    folder.git("config", "memlint.python", sys.executable)
    folder.commit({APP: note(f"{JUNK}\n\n- Carts expire after a day.")})
    assert folder.git("show", f"HEAD:{APP}") == note("- Carts expire after a day.\n\nReceipts: PR#77")
    eventually(lambda: is_pushed(folder))
    assert folder.write({APP: note(f"- Use {token()}.")}).run("git", "commit", "-am", "save").returncode == 1


@posix_only("they are commands for a POSIX shell")
def test_its_claude_hooks_answer(folder):
    name = ".claude/memory/project_work.md"
    folder.write({name: f"- Carts expire after a day.\n{DUMP.format(n=1)}\n"})
    call = json.dumps({"tool_name": "Write", "cwd": str(folder.root), "tool_input": {"file_path": name, "content": ""}})
    hooks = json.loads((SAMPLES / "hooks/claude-settings.json").read_text())["hooks"]
    for event, expected in (("PostToolUse", "changelog-dump"), ("SessionStart", "Carts expire")):
        assert expected in folder.run("/bin/sh", "-c", hooks[event][0]["hooks"][0]["command"], input=call).stdout


def test_the_call_of_its_opencode_plugin_is_answered(folder):
    folder.write({APP: note(DUMP.format(n=1))})
    call = {"tool": "write", "directory": str(folder.root), "args": {"filePath": APP, "content": ""}, "before": ""}
    assert "changelog-dump" in folder.memlint("hook", "opencode", input=json.dumps(call)).stdout
