import json
import os
import shutil
import time
from pathlib import Path

import pytest

from harness import DUMP, Folder, note, token
from memlint.hooks import git_push
from memlint.hooks.agent_install import installed_problems
from memlint.hooks.agent_save import save_warning
from syncing import APP

PLUGIN = ".config/opencode/plugins/memlint.js"
NODE = shutil.which("node")
needs_node = pytest.mark.skipif(not NODE, reason="needs node")


@pytest.fixture
def user(folder, home):
    """A home with the plugin."""
    assert "Installed" in folder.memlint("hook", "install", "opencode").stdout
    shutil.copy(Path(__file__).with_name("drive_plugin.mjs"), home)
    return Folder(home).write({"package.json": '{"type": "module"}'})


def drive(user, memory, **variables):
    texts = ["- Prices are stored in cents.", *(DUMP.format(n=n).replace("export", f"tab{n}") for n in range(3))]
    arguments = (user.root / PLUGIN, user.root, memory.root / APP, *texts)
    done = user.run(NODE, "drive_plugin.mjs", *arguments, env={**os.environ, **variables})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_install_is_idempotent_and_reversible_and_spares_a_strangers_file(folder, user):
    assert "Already" in folder.memlint("hook", "install", "opencode").stdout
    folder.memlint("hook", "install", "opencode", "--remove")
    assert not (user.root / PLUGIN).exists()
    user.write({PLUGIN: "// mine"})
    assert folder.memlint("hook", "install", "opencode").returncode == 2 and user.read(PLUGIN) == "// mine"


def call(user, cwd, name, **arguments):
    script = """const [plugin, name, input] = process.argv.slice(1);
        const { tool } = await (await import(plugin)).default.server({});
        console.log(await tool[name].execute(JSON.parse(input)));"""
    done = cwd.run(
        NODE, "--input-type=module", "-e", script, (user.root / PLUGIN).as_uri(), name, json.dumps(arguments)
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_node
def test_a_long_worksheet_comes_in_pages(user, folder):
    entries = "\n".join(f"- Выкатили релиз {n}, PR#{n} смержен в main. Merged to main." for n in range(300))
    folder.write({"memory-bank/notes.md": f"# Notes\n\n{entries}\n"})
    answer = call(user, folder, "memlint_review")
    page = json.loads(answer)
    asked = [item["id"] for file in page["files"] for item in file["items"] if item["id"]]
    assert len(answer.encode()) <= 40_000 and 0 < page["remaining"] == 300 - len(asked)
    verdicts = {"verdicts": [{"id": key, "action": "keep"} for key in asked]}
    assert f"{len(asked)} kept" in call(user, folder, "memlint_review", verdicts=verdicts)
    following = call(user, folder, "memlint_review")
    assert json.loads(following)["files"] and asked[0] not in following


@needs_node
def test_a_note_is_rated_page_by_page_and_then_ranked(user, folder):
    entries = "\n".join(f"- Worker {n} must flush its queue before exit, or jobs are lost." for n in range(260))
    folder.write({"memory-bank/notes.md": f"# Notes\n\n{entries}\n"})
    rounds = []
    for _ in range(3):
        page = json.loads(call(user, folder, "memlint_review", target="2KB"))
        rounds.append(page["round"])
        items = [item for file in page["files"] for item in file["items"] if item["id"]]
        if page["round"] == "rank":
            rest = json.loads(call(user, folder, "memlint_review", target="2KB", skip=len(items)))
            items += rest["files"][0]["items"]
            assert len({item["id"] for item in items}) == 260 == folder.read("memory-bank/notes.md").count("Worker")
        verdicts = [{"id": one["id"], "action": "keep", "worth": 9 if " 7 " in one["text"] else 2} for one in items]
        call(user, folder, "memlint_review", target="2KB", verdicts=verdicts)
    left = folder.read("memory-bank/notes.md")
    assert rounds == ["rate", "rate", "rank"] and len(left) <= 2048 and "Worker 7 " in left


@needs_node
def test_it_sets_memory_up_and_advises_without_memlint_on_the_path(user, memory, remote):
    told = drive(user, memory, PATH=os.path.dirname(shutil.which("git")), OPENCODE_MEMORY_REMOTE=str(remote))
    assert told["exports"] == 1 and "[6/6]" in told["setup"]
    assert told["write"] == told["read"] == "Done."
    assert [told[tool].count("changelog-dump") for tool in ("edit", "apply_patch")] == [1, 1]


@needs_node
def test_a_secret_stops_a_write_an_edit_and_a_patch(user, memory):
    script = """const [plugin, calls] = process.argv.slice(1);
        const before = (await (await import(plugin)).default.server({}))["tool.execute.before"];
        for (const [tool, args] of JSON.parse(calls))
          console.log(await before({ tool }, { args }).then(() => "allowed", String));"""
    memory.write({APP: note()})
    line = f"- Use {token()}."
    calls = [
        ("write", {"filePath": APP, "content": line}),
        ("edit", {"path": APP, "oldString": "Bind", "newString": line}),
        ("patch", {"patchText": f"*** Add File: a.py\n+1\n*** Update File: {APP}\n@@\n+{line}\n*** End Patch"}),
        ("patch", {"patchText": f"*** Update File: {APP}\n@@\n-{line}\n+x\n*** Add File: a.py\n+{line}"}),
    ]
    plugin = (user.root / PLUGIN).as_uri()
    told = memory.run(NODE, "--input-type=module", "-e", script, plugin, json.dumps(calls)).stdout
    assert ["nothing was written" in answer for answer in told.splitlines()] == [True, True, True, False]
    assert token() not in told


@needs_node
def test_a_missing_memlint_fails_no_tool_call(user, memory):
    user.write({PLUGIN: user.read(PLUGIN).replace('INSTALLED = ["', 'INSTALLED = ["/gone')})
    told = drive(user, memory.write({APP: ""}), PATH="")
    assert told["edit"] == "Done." and "did not succeed" in told["setup"]


def test_an_outdated_plugin_and_a_missing_memlint_are_found(user):
    assert installed_problems() == []
    user.write({PLUGIN: user.read(PLUGIN).replace('INSTALLED = ["', 'INSTALLED = ["/gone') + "// older"})
    hook = {"hooks": [{"type": "command", "command": "/gone/memlint hook claude"}]}
    user.write({".claude/settings.json": json.dumps({"hooks": {"PostToolUse": [hook], "PreToolUse": [hook]}})})
    gone, outdated, _, claude = (fault for fault, _ in installed_problems())
    assert "is gone" in gone and "outdated" in outdated and "PostToolUse" in claude


def test_the_plugin_goes_to_the_chosen_config_folder(folder, home, monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_DIR", str(home / "chosen"))
    folder.memlint("hook", "install", "opencode")
    assert (home / "chosen/plugins/memlint.js").is_file() and not (home / PLUGIN).exists()


def test_a_save_is_reported_only_when_it_failed(ready):
    repo, token = str(ready.root), "ghp_" + "Zq81LmXw0Rt5Vb7Nc3Kd9Hs2Jf6Yg4Pe1UaT"
    ready.run("git", "add", "-A")
    ready.run("git", "-c", "memlint.push=false", "commit", "-m", "sync")
    assert save_warning("", time.time()) == ""
    ready.write({"technical/key.md": f"- The token is {token}\n"})
    assert save_warning("", time.time()) == ""
    ready.run("git", "add", "-A")
    assert "the commit failed" in save_warning("", time.time())
    ready.run("git", "commit", "-m", "sync")
    told = save_warning("", time.time())
    assert "nothing was saved" in told and "technical/key.md:1" in told and token[4:] not in told
    ready.write({"technical/key.md": "- The token is in the vault.\n"})
    ready.run("git", "add", "-A")
    ready.run("git", "-c", "core.hooksPath=none", "commit", "-m", "sync")
    git_push.record_event(repo, git_push.NOT_PUSHED, "no answer")
    assert "no answer" in save_warning("", 0)
    ready.run("git", "push", "origin", "HEAD")
    assert save_warning("", 0) == ""


def test_a_former_start_hook_is_outdated_until_it_is_installed_again(folder, home):
    hook = {"hooks": [{"type": "command", "command": "memlint context"}]}
    user = Folder(home).write({".claude/settings.json": json.dumps({"hooks": {"SessionStart": [hook]}})})
    assert "outdated" in installed_problems()[0][0]
    folder.memlint("hook", "install", "claude")
    assert installed_problems() == [] and user.read(".claude/settings.json").count('"context"') == 1
