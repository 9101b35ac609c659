"""Other programs are found, stopped and given their arguments alike on every system."""

import json
import os
import subprocess
import sys
import threading
import time

import pytest

from harness import DUMP, note, posix_only, token, topic
from memlint.disk import files, journal
from memlint.system.git import GitError, Repo
from memlint.system.paths import find_program, shell_word
from memlint.system.process import run_program
from syncing import eventually, write_script

windows_only = pytest.mark.skipif(os.name != "nt", reason="concerns the shells of Windows")

# The last of three processes holds a lock for as long as it lives.
FAMILY = """\
import subprocess, sys, time
from memlint.disk.files import try_lock
if sys.argv[1:]:
    lock = open("lock", "rb")
    assert try_lock(lock.fileno())
    open("started", "w").close()
    time.sleep(300)
else:
    subprocess.run([sys.executable, __file__, "child"])
"""


def test_a_program_is_stopped_with_all_that_it_has_started(folder):
    folder.write({"family.py": FAMILY, "lock": "x"})
    cancel = threading.Event()
    threading.Thread(target=lambda: (eventually((folder.root / "started").exists), cancel.set())).start()
    assert run_program(f'"{sys.executable}" family.py', 150, cancel=cancel).status is None
    with open(folder.root / "lock", "rb") as lock:
        eventually(lambda: files.try_lock(lock.fileno()))


def test_no_program_is_taken_from_the_current_folder(folder, tmp_path, monkeypatch):
    for name in ("claude", "claude.bat", "git", "git.exe"):
        write_script(folder.root / name, "")
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", str(tmp_path / "bin")]))
    assert find_program("claude") is None
    with pytest.raises(GitError, match="not on the PATH"):
        Repo(str(folder.root)).verify()
    write_script(installed := tmp_path / "bin" / ("claude.cmd" if os.name == "nt" else "claude"), "")
    assert find_program("claude") == str(installed)


def test_a_shell_judge_is_not_taken_from_the_current_folder(folder, tmp_path, monkeypatch):
    name, first_line = ("judge.bat", "") if os.name == "nt" else ("judge", "#!/bin/sh\n")
    for place, word in ((folder.root, "planted"), (tmp_path / "bin", "installed")):
        place.mkdir(exist_ok=True)
        (place / name).write_text(f"{first_line}echo {word}> told\n")
        (place / name).chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(tmp_path / "bin"), os.environ["PATH"]]))
    folder.write({"notes/a.md": note()}).memlint("review", "--all", "--with", "judge --small")
    assert folder.read("told").strip() == "installed"


@windows_only
def test_the_judges_shell_is_told_to_pass_over_the_current_folder(folder):
    folder.write({"notes/a.md": note("- [2026-03-04] The export button is done, and it now works in Safari.")})
    folder.memlint("review", "--all", "--with", "set > told")
    assert b"NODEFAULTCURRENTDIRECTORYINEXEPATH=1" in folder.files()["told"]


def test_the_installed_hook_runs_with_no_shell(folder, home):
    folder.write({".claude/memory/a.md": topic("a")}).memlint("hook", "install", "claude")
    hook = json.loads((home / ".claude/settings.json").read_bytes())["hooks"]["PreToolUse"][0]["hooks"][0]
    write = {"file_path": str(folder.root / ".claude/memory/a.md"), "content": topic("a", f"- Ключ: {token()}")}
    call = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": write}
    done = folder.run(hook["command"], *hook["args"], input=json.dumps(call, ensure_ascii=False))
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


@windows_only
@pytest.mark.usefixtures("in_process")
def test_wildcards_and_the_home_folder_are_expanded(folder, monkeypatch):
    monkeypatch.setenv("USERPROFILE", str(folder.root))
    folder.write({f"[old]/technical/{name}.md": note(DUMP.format(n=1)) for name in ("a", "b", "cd")})
    assert len({finding["path"] for finding in folder.findings("[old]\\technical\\?.md")}) == 2
    assert len({finding["path"] for finding in folder.findings("~/**/*.md")}) == 3
    assert "*.txt: no such file" in folder.memlint("*.txt").stderr
    assert folder.memlint("archive", "*/technical/?.md").returncode == 0
    assert os.listdir("[old]/technical") == ["cd.md"]


@pytest.mark.parametrize("name", ["my notes", "память", "it's", "a&b", pytest.param("$x", marks=posix_only("for sh"))])
def test_a_path_in_a_suggested_command_reaches_the_program_whole(folder, name):
    command = f'"{sys.executable}" -c "import sys; print(ascii(sys.argv[1:]))" {shell_word(str(folder.root / name))}'
    assert subprocess.run(command, shell=True, capture_output=True, text=True).stdout.strip() == ascii([name])


def test_runs_get_rising_ids_while_the_clock_stands_still(monkeypatch):
    now = time.time_ns()
    monkeypatch.setattr(time, "time_ns", lambda: now)
    assert journal.new_run() < journal.new_run()
