import json
import os
import sys

import pytest

from harness import DUMP, Folder, make_link, topic
from memlint.hooks.agent_install import installed_problems

pytestmark = pytest.mark.usefixtures("in_process")

SETTINGS = ".claude/settings.json"
SKILL = ".claude/skills/memlint/SKILL.md"
THEIRS = {
    "model": "мой",
    "hooks": {
        "PostToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": "prettier --write"}]}],
        "Stop": [],
    },
}


def install(folder, *options):
    return folder.memlint("hook", "install", "claude", *options)


def commands(text, event):
    groups = json.loads(text)["hooks"][event]
    return [[hook["command"], *hook.get("args", [])] for group in groups for hook in group["hooks"]]


@pytest.mark.installed
def test_it_keeps_all_else_and_reverses_to_the_byte(folder, home):
    text = "\ufeff" + json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    user = Folder(home).write({"dotfiles/settings.json": text, ".claude/other": ""})
    make_link(home / SETTINGS, home / "dotfiles/settings.json")
    assert "Installed" in install(folder).stdout and "Already" in install(folder).stdout
    theirs, ours = commands(user.read(SETTINGS)[1:], "PostToolUse")
    assert theirs == ["prettier --write"] and ours[1:] == ["hook", "claude"]
    install(folder, "--remove")
    assert user.read(SETTINGS) == text and (home / SETTINGS).is_symlink()


def test_the_installed_commands_run_without_a_path_or_a_shell(folder):
    name = ".claude/memory/a.md"
    install(folder.write({name: topic("a", f"{DUMP.format(n=1)}\n- Prices are stored in cents.")}), "--project")
    settings = folder.read(".claude/settings.local.json")
    call = json.dumps({"tool_name": "Write", "cwd": str(folder.root), "tool_input": {"file_path": name, "content": ""}})
    for event, expected in (("PostToolUse", "changelog-dump"), ("SessionStart", "Prices are stored in cents.")):
        done = folder.run(*commands(settings, event)[0], input=call, env={**os.environ, "PATH": ""})
        assert done.returncode == 0 and expected in done.stdout, done.stderr


def test_an_older_install_is_named_and_renewed(folder, home):
    old = {"type": "command", "command": f"'{sys.executable}' -P -m memlint hook claude"}
    user = Folder(home).write({SETTINGS: json.dumps({"hooks": {"PostToolUse": [{"hooks": [old]}]}})})
    (outdated, remedy), (missing, _) = installed_problems()
    assert "PostToolUse hook is outdated" in outdated and "PreToolUse hook is missing" in missing
    assert "memlint hook install claude" in remedy
    install(folder)
    assert installed_problems() == []
    assert commands(user.read(SETTINGS), "PostToolUse") == commands(user.read(SETTINGS), "PreToolUse")


def test_a_command_with_options_of_its_own_is_the_users(folder, home):
    own = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "memlint context --budget 8KB"}]}]}}
    user = Folder(home).write({SETTINGS: json.dumps(own)})
    install(folder)
    assert commands(user.read(SETTINGS), "SessionStart") == [["memlint context --budget 8KB"]]
    install(folder, "--remove")
    assert json.loads(user.read(SETTINGS)) == own


@pytest.mark.parametrize("text", ['{"model": "x",}', "[]", '{"hooks": []}', '{"hooks": {"SessionStart": {}}}'])
def test_broken_settings_are_refused(folder, home, text):
    user = Folder(home).write({SETTINGS: text})
    done = install(folder)
    assert done.returncode == 2 and "settings.json" in done.stderr and user.read(SETTINGS) == text


def test_the_skill_is_added_renewed_and_removed(folder, home):
    user = Folder(home)
    assert "skill" in install(folder).stdout and installed_problems() == []
    text = user.read(SKILL)
    assert all(f"memlint {command}" in text for command in ("add", "recall", "review"))
    user.write({SKILL: f"{text}Older advice."})
    assert "skill is outdated" in installed_problems()[0][0]
    assert "Installed" in install(folder).stdout and user.read(SKILL) == text
    install(folder, "--remove")
    assert not (home / SKILL).parent.exists()


def test_the_users_own_skill_stays(folder, home):
    user = Folder(home).write({SKILL: "Mine."})
    assert "your own skill" in install(folder).stdout and installed_problems() == []
    assert "Removed" in install(folder, "--remove").stdout and user.read(SKILL) == "Mine."
