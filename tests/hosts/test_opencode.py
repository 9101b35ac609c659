"""The plugin and the git hooks inside the real opencode 1 and 2."""

import json

import pytest

from harness import DUMP, GOTCHA, Folder, note, token
from hosts.opencode import PATCHING_MODEL, VERSIONS, Opencode
from syncing import APP, JUNK, eventually, is_pushed

LESSON = "- The queue drops messages over 256 KB, so send a link to the payload."
SAVE = ("memory_save", {})


@pytest.fixture(params=VERSIONS)
def host(request, home, folder, ready):
    return Opencode(VERSIONS[request.param], home, folder)


def test_writes_get_advice_and_saves_are_healed_pushed_or_reported(host, ready, remote):
    app = ready.root / APP
    session = host.run(
        dump=host.write(app, note(f"{GOTCHA}\n{DUMP.format(n=12)}")),
        lesson=host.edit(app, DUMP.format(n=12), LESSON),
        junk=host.edit(app, LESSON, f"{LESSON}\n\n{JUNK}"),
        save=SAVE,
        secret=host.edit(app, LESSON, f"{LESSON}\n- Deploy with {token()}."),
        shell=host.shell(f"echo '- Log in with {token()}.' >> '{app}'"),
        blocked=SAVE,
    )
    answers = session.answers
    assert "memory-setup" in session.tools
    assert answers["dump"].count("line 11, changelog-dump") == 1
    assert "memlint:" not in answers["lesson"]
    assert "memlint:" in answers["junk"]

    assert answers["save"] == "Synced"
    eventually(lambda: is_pushed(ready))
    pushed = Folder(remote).git("show", f"main:{APP}")
    assert LESSON in pushed and JUNK not in pushed

    assert "nothing was written" in answers["secret"] and "Deploy with" not in ready.read(APP)
    assert "nothing was saved" in answers["blocked"].lower()
    assert "secret" in answers["blocked"] and APP in answers["blocked"]
    assert token() not in answers["blocked"]
    assert token() in ready.read(APP) and token() not in Folder(remote).git("log", "-p", "--all")


def test_patches_get_advice(host, ready):
    added, moved = ready.root / "technical/queue.md", ready.root / "technical/broker.md"
    lines = note(f"{LESSON}\n{DUMP.format(n=12)}", title="queue").splitlines()
    second = "- [2026-03-05, PR#13] Renamed the worker module and bumped the version. Merged to main."
    answers = host.run(
        PATCHING_MODEL,
        add=host.patch(f"*** Add File: {added}", *(f"+{line}" for line in lines)),
        move=host.patch(f"*** Update File: {added}", f"*** Move to: {moved}", "@@", f" {lines[-1]}", f"+{second}"),
        secret=host.patch(f"*** Update File: {moved}", "@@", f" {second}", f"+- Deploy with {token()}."),
    ).answers
    assert "line 11, changelog-dump" in answers["add"]
    assert "line 12, changelog-dump" in answers["move"] and "line 11" not in answers["move"]
    assert "nothing was written" in answers["secret"] and token() not in moved.read_text()


def test_the_tools_work_on_memory_outside_the_project(host, ready):
    host.project.git("init")
    host.project.git("remote", "add", "origin", "https://github.com/acme/app.git")
    ready.write({APP: note(f"{GOTCHA}\n{DUMP.format(n=12)}\n- Renamed the worker module.")})
    session = host.run(
        compact=("memlint_compact", {}),
        recall=("memlint_recall", {"query": "export"}),
        flag=("memlint_recall", {"query": "--help"}),
        sheet=("memlint_review", {}),
        verdict=("memlint_review", {"verdicts": json.dumps({"verdicts": [{"id": "FIRST_ID", "action": "archive"}]})}),
        add=("memlint_add", {"text": "--force must never be used on main, because it drops commits.", "pr": 7}),
        secret=("memlint_add", {"text": f"Deploy with {token()}."}),
    )
    answers, text = session.answers, ready.read(APP)
    offered = {tool["function"]["name"]: tool["function"]["parameters"] for tool in session.requests[0]["tools"]}
    assert offered["memlint_add"]["required"] == ["text"] and not offered["memlint_review"].get("required")
    assert DUMP.format(n=12) not in text and "PR#12" in answers["recall"] and "Usage" not in answers["flag"]
    assert json.loads(answers["sheet"])["remaining"] == 0 and "1 archived" in answers["verdict"]
    assert "--force must never" in text and "PR#7" in text
    assert "not saved" in answers["secret"] and "secret" in answers["secret"] and token() not in text


def test_a_compaction_gets_the_priority_notes(host):
    notepad = (
        "# Notepad\n\n## Priority Context\nNever deploy on Fridays.\n\n## Working Memory\n\n## MANUAL\nUse tabs.\n"
    )
    host.project.write({".omc/notepad.md": notepad})
    sent = json.dumps(host.requests("m", [("glob", {"pattern": "*.py"})], overflow=True))
    assert "Never deploy on Fridays." in sent and "Use tabs." not in sent
