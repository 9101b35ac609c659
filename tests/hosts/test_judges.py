"""`review --with claude` and `--with opencode`, against a model that tries to edit the note before it answers."""

import json
import shutil

import pytest

from harness import GOTCHA, topic
from hosts.claude import Claude
from hosts.opencode import VERSIONS, Opencode

DOUBTFUL = "- Renamed the worker module."
NOTE = {"app.md": topic("app", f"{GOTCHA}\n{DOUBTFUL}"), "MEMORY.md": "- [App](app.md) — the index line\n"}
VERDICTS = {"verdicts": [{"id": "FIRST_ID", "action": "keep"}]}


def review(store, judge):
    return [shutil.which("memlint"), "review", str(store), "--with", judge]


def assert_only_the_verdict_counted(note, requests, calls):
    assert note.read_text() == NOTE["app.md"] and list(note.parent.glob(".memlint/kept*"))
    offered = {tool.get("function", tool)["name"] for request in requests for tool in request.get("tools", [])}
    assert len(requests) > len(calls) and offered <= {"skill"}  # opencode 2 always lists it, and denies its use.
    assert "the index line" not in json.dumps(requests) and "the skill's text" not in json.dumps(requests)


def test_claude_code_can_only_answer(home, folder):
    host = Claude(home, folder)
    note = host.memory.write(NOTE).root / "app.md"
    calls = [
        ("Read", {"file_path": str(note)}),
        ("Write", {"file_path": str(note), "content": "Overwritten"}),
        ("Bash", {"command": f"echo Overwritten > '{note}'"}),
    ]
    assert_only_the_verdict_counted(note, host.requests(review(note.parent, "claude"), calls, VERDICTS), calls)
    assert not list(host.memory.root.parent.glob("*.jsonl"))  # No chat was saved.


@pytest.mark.parametrize("version", VERSIONS)
def test_opencode_can_only_answer(home, folder, memory, version):
    host = Opencode(VERSIONS[version], home, folder)
    note = folder.write({f".claude/memory/{name}": text for name, text in NOTE.items()}).root / ".claude/memory/app.md"
    folder.write({".opencode/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidy\n---\nthe skill's text\n"})
    calls = [host.write(note, "Overwritten"), host.shell(f"echo Overwritten > '{note}'"), ("skill", {"id": "tidy"})]
    assert_only_the_verdict_counted(note, host.judge(review(note.parent, "opencode"), calls, VERDICTS), calls)
