"""The main job, through the command line."""

import json
import re

import pytest

import incident
from incident import HOME, LESSONS

pytestmark = pytest.mark.usefixtures("in_process")

QUEUE = f"{HOME}/queue.md"


@pytest.fixture
def repo(folder):
    return folder.commit(incident.files())


def test_every_fault_is_reported_and_no_lesson_is(repo):
    before = repo.files()
    done = repo.memlint("--format", "json")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert {(finding["path"], finding["rule"]) for finding in report["findings"]} == {
        *((QUEUE, rule) for rule in ("file-size", "field-length", "changelog-dump", "pr-metrics", "repeated-receipt")),
        (f"{HOME}/cli.md", "junk-comment"),
        (f"{HOME}/cli.md", "stray-separator"),
        (f"{HOME}/bot.md", "frontmatter-syntax"),
        ("repos/shop.md", "duplicate-repo-path"),
        ("repos/notes-api.md", "frontmatter-schema"),
    }
    lines = repo.read(QUEUE).split("\n")
    flagged = "".join(lines[finding["line"] - 1] for finding in report["findings"] if finding["path"] == QUEUE)
    assert not [lesson for lesson in LESSONS if lesson in flagged]
    assert " ".join(report["findings"][0]) == "rule severity path line column end_line message help fix doubtful"
    assert report["summary"]["errors"] + report["summary"]["warnings"] == len(report["findings"])
    assert repo.files() == before and not (repo.root / ".memlint").exists()


def test_a_flood_is_a_few_examples_and_a_count(repo):
    text = repo.memlint().stdout
    assert text.count("error changelog-dump") == 3
    assert "more changelog-dump (797 in this file)" in text
    assert "Checked 7 files in 1 store (opencode)" in text
    assert "\nNext: `memlint compact` " in text
    assert repo.memlint("--all").stdout.count("error changelog-dump") == 797


def test_fix_makes_the_mechanical_repairs_only(repo):
    queue = repo.read(QUEUE)
    assert repo.memlint("--fix").returncode == 1
    assert repo.read(QUEUE) == queue
    assert repo.git("diff", "--numstat", f"{HOME}/bot.md").split()[:2] == ["2", "2"]
    assert "PR#77" in repo.read(f"{HOME}/cli.md") and "<!--" not in repo.read(f"{HOME}/cli.md")
    assert "importance: low" in repo.read("repos/notes-api.md")
    assert f"related: [{HOME}/shop.md]" in repo.read("technical/docker.md")
    assert repo.read(f"{HOME}/shop.md").count("\n- ") == 3 and not (repo.root / "repos/shop.md").exists()
    once = repo.files()
    assert "Nothing to change" in repo.memlint("--fix").stdout
    assert repo.files() == once


@pytest.mark.installed
def test_compact_loses_nothing_and_undo_takes_it_back(repo):
    original = repo.files()
    promised = int(re.search(r"would free ([\d,]+) bytes", repo.memlint().stdout)[1].replace(",", ""))
    done = repo.memlint("compact", "--today", "2026-12-25")
    queue = repo.read(QUEUE)
    assert done.returncode == 0 and re.search(rf"{QUEUE} +1\d\d\.\d KB +1\d\.\d KB", done.stdout)
    assert len(original[QUEUE]) - len(queue.encode()) == promised
    assert all(lesson in queue for lesson in LESSONS) and "updated: 2026-12-25" in queue
    assert set(re.findall(r"PR#\d+", queue)) == set(re.findall(r"PR#\d+", original[QUEUE].decode()))
    assert "local" not in repo.git("status", "--short", "--untracked-files=all")
    once = repo.files()
    repo.memlint("compact")
    assert repo.files() == once
    assert repo.memlint("undo").returncode == 0
    assert repo.files() == original and repo.git("status", "--short") == ""


def test_diff_is_a_patch_of_what_compact_would_do(repo):
    before = repo.files()
    done = repo.memlint("compact", "--diff")
    assert done.returncode == 1 and repo.files() == before and "Would fix" in done.stderr
    assert repo.run("git", "apply", input=done.stdout).returncode == 0
    patched = repo.files()
    repo.git("checkout", ".")
    repo.memlint("compact")
    assert patched == {name: data for name, data in repo.files().items() if not name.startswith(".memlint")}
