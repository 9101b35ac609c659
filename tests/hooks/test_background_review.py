"""With a judge, a commit that leaves a note over its limit starts a review. Without one, the agent is asked."""

import json
import os
import signal
import sys
import time

import pytest

from harness import GOTCHA, note, posix_only
from memlint.commands import background_review
from memlint.commands.background_review import review_oversize_notes
from memlint.commands.review.rounds import bring_down
from memlint.hooks import git_aside, git_judge
from memlint.hooks.git_install import install
from syncing import APP, JUNK, eventually, is_pushed

OTHER, LIMIT = "technical/docker.md", 2048
LESSONS = [
    f"- [2026-03-04, PR#{n}] Worker {n} must flush its queue before exit, or jobs are lost." for n in range(1, 41)
]
FULL, LATE = note("\n".join(LESSONS)), "- Carts expire after a day, so never cache their totals."
# It logs the process that runs it, waits while the file `hold` exists, and finds all entries of equal worth.
JUDGE = """\
import json, os, pathlib, sys, time
here = pathlib.Path(__file__).parent
with open(here / "calls", "a") as calls:
    print(sys.argv[1], file=calls)
while (here / "hold").exists():
    time.sleep(0.02)
if (here / "fail").exists():
    sys.exit("not logged in")
ids = [item["id"] for file in json.load(sys.stdin)["files"] for item in file["items"] if item["id"]]
worth = {} if (here / "no worth").exists() else {"worth": 5}
print(json.dumps({"verdicts": [{"id": key, "action": "keep", **worth} for key in ids]}))
"""


@pytest.fixture
def judge(tmp_path):
    (tmp_path / "judge.py").write_text(JUDGE)
    (tmp_path / "calls").touch()
    return f'"{sys.executable}" -S "{tmp_path / "judge.py"}" $PPID'


@pytest.fixture
def repo(folder, judge, monkeypatch):
    """A full note and a judge, but no hooks: the test runs the review itself."""
    monkeypatch.setattr(git_aside, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(git_aside, "_TRIES", 2)
    folder.commit({APP: FULL, OTHER: note(), "memlint.toml": f"max-file-size = {LIMIT}\n"})
    folder.git("config", "memlint.push", "false")
    git_judge.set_judge(str(folder.root), judge)
    return folder


def calls(tmp_path):
    return (tmp_path / "calls").read_text().split()


def size_at_head(repo):
    return int(repo.git("cat-file", "-s", f"HEAD:{APP}"))


def is_nothing_lost(repo):
    texts = repo.git("grep", "-h", "", "HEAD")
    return all(lesson in texts and f"PR#{n}" in repo.read(APP) for n, lesson in enumerate(LESSONS, 1))


@posix_only("learns the review's process id from a POSIX shell")
def test_a_killed_review_starts_again_and_saves_made_meanwhile_stay(ready, remote, judge, tmp_path):
    assert ready.memlint("setup", "--remote", remote, "--with", judge).returncode == 0
    (tmp_path / "hold").touch()
    ready.commit({APP: FULL, "memlint.toml": f"max-file-size = {LIMIT}\n"})
    eventually(lambda: calls(tmp_path))
    os.kill(int(calls(tmp_path)[0]), signal.SIGKILL)
    eventually(lambda: not git_judge.is_running(str(ready.root)))
    assert ready.read(APP) == FULL and "was cut short" in ready.memlint("doctor", "--offline").stdout
    ready.commit({OTHER: note()})
    eventually(lambda: len(calls(tmp_path)) == 2)
    ready.commit({APP: f"{FULL}{LATE}\n"})
    (tmp_path / "hold").unlink()
    eventually(lambda: size_at_head(ready) <= LIMIT and is_pushed(ready) and not git_judge.is_running(str(ready.root)))
    assert len(set(calls(tmp_path))) == 2 and LATE in ready.read(APP) and is_nothing_lost(ready)
    assert ready.git("status", "--porcelain") == "" and "It was committed" in ready.memlint("doctor").stdout


def test_the_commit_holds_the_review_alone(repo):
    repo.write({OTHER: note(LATE), "technical/new.md": note()})
    review_oversize_notes(str(repo.root))
    assert size_at_head(repo) <= LIMIT * 0.75 and is_nothing_lost(repo)
    assert repo.git("status", "--porcelain") == f" M {OTHER}\n?? technical/new.md\n"


@pytest.mark.parametrize("state", ["staged", "edited", "locked"])
def test_a_save_under_way_is_left_to_take_the_result_along(repo, state):
    head, lock = repo.git("rev-parse", "HEAD"), repo.root / ".git/index.lock"
    repo.write({APP: f"{FULL}{LATE}\n"} if state == "edited" else {OTHER: note(LATE)})
    if state == "staged":
        repo.git("add", OTHER)
    if state == "locked":
        lock.touch()
    review_oversize_notes(str(repo.root))
    assert repo.git("rev-parse", "HEAD") == head and lock.exists() == (state == "locked")
    lock.unlink(missing_ok=True)
    assert size_at_head(repo.commit()) <= LIMIT and is_nothing_lost(repo) and LATE in repo.git("grep", "", "HEAD")


def test_a_review_that_ends_between_add_and_commit_is_committed(repo, monkeypatch):
    def save_around_the_review(path, judge):
        repo.write({APP: f"{FULL}{LATE}\n\n{JUNK}\n"}).git("add", "-A")
        outcome = bring_down(path, judge)
        assert "fixed and staged" in repo.memlint("hook", "git").stderr
        repo.git("add", ".memlint/archive")
        repo.git("commit", "-m", "save")
        return outcome

    monkeypatch.setattr(background_review, "bring_down", save_around_the_review)
    review_oversize_notes(str(repo.root))
    assert size_at_head(repo) <= LIMIT and is_nothing_lost(repo) and repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("fault", "cause"), [("fail", "not logged in"), ("no worth", "has no worth")])
def test_a_failing_judge_gets_a_pause(repo, fault, cause, tmp_path, monkeypatch, in_process):
    (tmp_path / fault).touch()
    review_oversize_notes(str(repo.root))
    asked = calls(tmp_path)
    review_oversize_notes(str(repo.commit({APP: f"{FULL}{LATE}\n"}).root))
    assert asked and calls(tmp_path) == asked and cause in repo.memlint("doctor", "--offline").stdout
    monkeypatch.setattr(git_judge, "PAUSE_SECONDS", 0)
    review_oversize_notes(str(repo.root))
    assert len(calls(tmp_path)) > len(asked)


def test_only_the_clones_own_config_names_a_judge(repo, judge, tmp_path, in_process):
    repo.git("config", "--unset", "memlint.judge")
    repo.write({"shared.gitconfig": ""}).git("config", "--file", "shared.gitconfig", "memlint.judge", judge)
    repo.git("config", "include.path", "../shared.gitconfig")
    repo.git("config", "--global", "memlint.judge", judge)
    review_oversize_notes(str(repo.root))
    assert calls(tmp_path) == []
    for wrong in (["claude", "--with", "x"], ["git", "--with", " "], ["git", "--remove", "--with", "x"]):
        assert repo.memlint("hook", "install", *wrong).returncode == 2
    repo.memlint("hook", "install", "git", "--with", "claude")
    repo.memlint("hook", "install", "git")
    assert repo.git("config", "--local", "memlint.judge") == "claude\n"


def write(repo, host, text):
    call = {"tool": "write", "args": {"filePath": str(repo.root / APP), "content": text}, "before": repo.read(APP)}
    return repo.write({APP: text}).memlint("hook", host, input=json.dumps(call)).stdout


def save(repo):
    repo.git("commit", "--no-verify", "--allow-empty", "-am", "sync")
    return repo.memlint("hook", "opencode", input=json.dumps({"tool": "memory_save", "started": time.time()})).stdout


@pytest.fixture
def small(folder, monkeypatch, in_process):
    monkeypatch.setenv("OPENCODE_MEMORY_DIR", str(folder.root))
    return folder.commit({APP: note(GOTCHA), "memlint.toml": f"max-file-size = {LIMIT}\n"})


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_the_write_that_passes_the_limit_is_asked_once(small, host):
    told = write(small, host, FULL)
    assert f"{APP} --target 1536 --format json" in told and ("memlint_review" in told) == (host == "opencode")
    assert "review" not in write(small, host, f"{FULL}{LATE}\n") + save(small)


def test_memory_save_asks_once_about_a_write_that_no_hook_saw(small):
    assert "memlint_review" in save(small.write({APP: FULL}))
    assert small.memlint("hook", "opencode", input='{"tool": "memory_save"}').stdout == ""
    assert save(small.write({APP: f"{FULL}{LATE}\n"})) == ""


def test_with_a_judge_the_agent_is_not_asked(small):
    small.write({APP: FULL}).git("commit", "-am", "sync")
    install(str(small.root))
    git_judge.set_judge(str(small.root), "false")
    assert small.memlint("hook", "opencode", input='{"tool": "memory_save"}').stdout == ""
    assert "review" not in write(small.write({APP: note()}), "claude", FULL)
