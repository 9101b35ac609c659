"""`--global`: the stores that serve a project from outside its folder."""

import json
import re

import pytest

from harness import Folder, topic

pytestmark = pytest.mark.usefixtures("in_process")

FAULTY = "- Jobs stall when the disk is full.\n- Jobs stall when the disk is full.\n- Workers need `TZ=UTC`."


def claude_store(home, project):
    store = Folder(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory")
    return store.write({"MEMORY.md": "- [Queue](queue.md) — stalls\n", "queue.md": topic("queue", FAULTY)})


@pytest.fixture
def store(folder, home):
    claude_store(home, folder.root.parent / "other")
    return claude_store(home, folder.root)


@pytest.mark.parametrize("command", ["check", "compact", "baseline", "recall", "stats", "review"])
def test_without_the_flag_the_message_names_the_store_and_the_flag(folder, store, command):
    done = folder.memlint(command)
    assert done.returncode == 2
    assert "no memory store" in done.stderr and store.root.as_posix() in done.stderr and "--global" in done.stderr


def test_the_flag_is_not_offered_where_it_finds_nothing(folder):
    for arguments in (["check"], ["--global"]):
        done = folder.memlint(*arguments)
        assert done.returncode == 2 and "--global" not in done.stderr


def test_it_adds_this_projects_stores_once(folder, store):
    folder.write({".claude/memory/local.md": topic("local", FAULTY)})
    assert [found["path"] for found in folder.findings()] == [".claude/memory/local.md"]
    paths = [found["path"] for found in folder.findings("--global")]
    assert paths == [".claude/memory/local.md", (store.root / "queue.md").as_posix()]


def test_a_path_names_the_project(folder, store, home):
    other = folder.root.parent / "other"
    other.mkdir()
    assert [found["path"] for found in folder.findings("--global", other)] == [
        (claude_store(home, other).root / "queue.md").as_posix()
    ]


def test_suggested_commands_work_as_printed(folder, store):
    before = store.read("queue.md")
    assert "memlint --fix --global" in folder.memlint("--global").stdout
    assert "`memlint undo --global`" in folder.memlint("--fix", "--global").stdout
    assert store.read("queue.md") != before
    assert folder.memlint("undo").returncode == 2
    assert folder.memlint("undo", "--global").returncode == 0
    assert store.read("queue.md") == before


def test_archive_and_recall(folder, store):
    assert "memlint recall --global --restore" in folder.memlint("archive", "--global", "queue.md:9").stdout
    assert "TZ=UTC" not in store.read("queue.md")
    (hit,) = json.loads(folder.memlint("recall", "--global", "--format", "json", "workers").stdout)["results"]
    assert folder.memlint("recall", "--global", "--restore", hit["id"]).returncode == 0
    assert "TZ=UTC" in store.read("queue.md")


def test_stats_review_and_baseline(folder, store):
    assert "`memlint compact --global` would save" in folder.memlint("stats", "--global").stdout
    assert "TZ=UTC" in folder.memlint("review", "--global", "--all", "--format", "json").stdout
    assert folder.memlint("baseline", "--global").returncode == 0
    assert folder.findings("--global") == []


def test_a_hook_refuses_it(folder, store):
    done = folder.memlint("--pre-commit", "--global")
    assert done.returncode == 2 and "does not take --global" in done.stderr


def test_the_action_refuses_it(folder, store, monkeypatch):
    monkeypatch.setenv("INPUT_ARGS", "--global")
    done = folder.run("python", "-m", "memlint.cli.action")
    assert done.returncode == 2 and "does not take --global" in done.stdout
