import re
import subprocess
import sys

import pytest

from harness import DUMP, note, posix_only, token, topic
from syncing import APP, add_to_remote, eventually, is_pushed

pytestmark = pytest.mark.usefixtures("in_process")


def problems(folder, *arguments):
    done = folder.memlint("doctor", *arguments)
    found = re.findall(r"(?m)^  problem  (.*\n {11}.*)", done.stdout)
    assert done.returncode == bool(found), done.stdout + done.stderr
    return "\n".join(found)


def every_byte(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_healthy_repo_passes_and_nothing_changes(folder, ready, remote, home):
    add_to_remote(remote, {"notes/new.md": note()})
    ready.write({APP: note(access_count="3")})
    before = every_byte(ready.root), every_byte(home)
    assert problems(folder) == ""
    assert (every_byte(ready.root), every_byte(home)) == before


def test_a_missing_repo_points_to_setup(folder, memory):
    done = folder.run("memlint", "doctor")
    assert done.returncode == 1 and "memlint setup" in done.stdout


@posix_only("needs run bits")
def test_hooks_remote_and_lint_errors_each_get_a_remedy(folder, ready, tmp_path):
    (ready.root / ".git/hooks/pre-commit").chmod(0o644)
    ready.git("remote", "set-url", "origin", tmp_path / "other.git")
    ready.write({APP: note(DUMP.format(n=1))})
    found = problems(folder)
    assert re.search("hook missing: pre-commit\n.*hook install git", found)
    assert re.search("wrong remote.*\n.*memlint setup", found)
    assert re.search("changelog-dump\n.*memlint compact", found)


def test_a_failed_push_is_recorded_until_one_succeeds(folder, ready, remote, tmp_path):
    remote.rename(tmp_path / "away")
    ready.commit({"notes/a.md": note()})
    eventually((ready.root / ".git/memlint/not-pushed.json").exists)
    (tmp_path / "away").rename(remote)
    assert re.search("1 commit not pushed.*does not appear to be a git repository", problems(folder))
    assert "the last push failed" in ready.run("git", "commit", "--allow-empty", "-m", "again").stderr
    eventually(lambda: is_pushed(ready))
    assert problems(folder) == ""


def test_a_push_to_a_wrong_origin_is_forgotten_once_that_is_corrected(folder, ready, remote, tmp_path):
    ready.git("remote", "set-url", "origin", tmp_path / "nowhere")
    assert ready.memlint("hook", "push").returncode == 1
    folder.memlint("setup", "--remote", remote)
    assert not (ready.root / ".git/memlint/not-pushed.json").exists()


def test_divergence_shows_without_a_fetch_and_the_remedy_works(folder, ready, remote):
    add_to_remote(remote, {"notes/theirs.md": note()})
    ready.commit({"notes/mine.md": note()})
    eventually((ready.root / ".git/memlint/not-pushed.json").exists)
    remedy = re.search("diverged.*\n.*`(.*)`", problems(folder))[1]
    assert subprocess.run(remedy, shell=True).returncode == 0
    assert problems(folder) == ""


def test_a_blocked_commit_is_reported_without_its_secret(folder, ready):
    ready.write({APP: note(f"- Deploy with {token()}.")}).git("add", "-A")
    assert ready.run("git", "commit", "-m", "save").returncode
    found = problems(folder)
    assert "left uncommitted" in found and f"{APP}:10" in found and token() not in found


def test_drift_in_the_current_project_counts(folder, ready):
    config = '[[mirror]]\nsource = ".opencode"\ntarget = "copy"\n'
    folder.commit({"memlint.toml": config, ".opencode/agents/a.md": "one\n", "copy/agents/a.md": "two\n"})
    assert re.search("mirror drift.*agents/a.md\n.*memlint mirror", problems(folder))


def test_the_plugins_folder_is_used_when_the_store_is_there(folder, home, remote):
    folder.git("clone", "-q", remote, home / "opencode-memory")
    said = folder.memlint("setup", "--remote", remote).stdout + folder.memlint("doctor", "--offline").stdout
    assert "No problems" in said and "OPENCODE_MEMORY_DIR" not in said and not (home / ".local/share").exists()
    assert "OPENCODE_MEMORY_DIR=" in folder.memlint("setup", "--remote", remote, "--dir", "other").stdout


def test_the_plugins_counters_are_no_index(folder, ready):
    ready.write({".rag/access-telemetry.sqlite": "", "rag.toml": ""})
    assert "no RAG index in .rag/memory" in folder.memlint("doctor", "--offline").stdout
    ready.write({".rag/memory/index.bin": ""})
    assert "RAG" not in folder.memlint("doctor", "--offline").stdout


def test_a_pre_commit_config_is_named_only_when_it_can_reject(ready):
    config = "repos:\n- repo: local\n  hooks:\n  - {id: picky, name: p, entry: p, language: fail, stages: [%s]}\n"
    ready.write({".pre-commit-config.yaml": config % "pre-commit"})
    assert "reject" not in ready.memlint("hook", "install", "git").stdout
    assert ready.run(sys.executable, "-m", "pre_commit", "install").returncode == 0
    assert "(picky) can reject" in ready.memlint("hook", "install", "git").stdout
    assert "(picky) can reject" in ready.memlint("doctor", "--offline").stdout
    ready.write({".pre-commit-config.yaml": config % "manual"})
    assert "reject" not in ready.memlint("doctor", "--offline").stdout


def test_an_outdated_plugin_is_a_problem_until_it_is_installed_again(folder, ready, home):
    folder.memlint("hook", "install", "opencode")
    plugin = home / ".config/opencode/plugins/memlint.js"
    plugin.write_bytes(plugin.read_bytes() + b"// older\n")
    assert "memlint hook install opencode" in problems(folder, "--offline")
    folder.memlint("hook", "install", "opencode")
    assert problems(folder, "--offline") == ""


def test_with_claude_code_alone_the_projects_memory_is_checked(folder):
    folder.memlint("hook", "install", "claude")
    assert problems(folder) == ""
    folder.commit({".claude/memory/a.md": topic("a"), ".claude/memory/MEMORY.md": "- [A](a.md) — mounts\n"})
    assert problems(folder) == ""
    assert "secret" in problems(folder.write({".claude/memory/a.md": topic("a", token())}))
