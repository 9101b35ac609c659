"""oh-my-claudecode's JSON state."""

import hashlib
import json

import pytest

from harness import make_link

MEMORY, TASK, ARTIFACT = ".omc/project-memory.json", ".omc/state/interop/tasks/1.json", ".omc/artifacts/a.txt"
LOADABLE = {"version": "1.0.0", "lastScanned": 1771930310195, "projectRoot": "/work"}


def task(**changes):
    descriptor = {
        "kind": "task-result",
        "path": ARTIFACT,
        "createdAt": "2026-12-01T10:00:00.000Z",
        "producer": {"system": "omc", "component": "interop"},
        "retention": "persistent",
        "sizeBytes": 6,
        "contentHash": hashlib.sha256(b"result").hexdigest(),
    }
    return {TASK: json.dumps({"id": 1, "resultArtifact": descriptor | changes}, indent=1)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_may_stand_where_the_scanner_writes_objects(folder, encoding):
    text = json.dumps({**LOADABLE, "techStack": "TypeScript", "notes": "x" * 3000})
    assert folder.write({MEMORY: text.encode(encoding)}).rules() == []


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ('{\n"version": "1",\n"a": [1,', 3, "not valid JSON"),
        ("[]", 1, "top level"),
        ('{"version": "1", "lastScanned": 1}', 1, "`projectRoot` is missing"),
        (json.dumps({**LOADABLE, "hotPaths": [{"path": "a"}, {"path": 1}]}, indent=1), 10, "hotPaths[2].path"),
        ("[" * 5000 + "]" * 5000, 1, "nests"),
    ],
    ids=["empty", "cut short", "a list", "missing key", "wrong type", "too deep"],
)
def test_damage_is_reported_at_its_line(folder, text, line, words):
    (found,) = folder.write({MEMORY: text}).check().findings
    assert (found.rule, found.line) == ("state-schema", line)
    assert words in found.message


@pytest.mark.parametrize(
    ("changes", "rule", "words"),
    [
        ({"path": ".omc/artifacts/b.txt"}, "stale-descriptor", "is gone"),
        ({"sizeBytes": 7}, "stale-descriptor", "6 bytes, not the 7"),
        ({"contentHash": "0" * 64}, "stale-descriptor", "hash"),
        ({"expiresAt": "2026-12-24T23:00:00Z"}, "stale-descriptor", "expired on 2026-12-24"),
        ({"path": "C:\\Users\\me\\app\\.omc\\artifacts\\a.txt", "sizeBytes": 7}, "stale-descriptor", "6 bytes"),
        ({"retention": "forever"}, "state-schema", "retention"),
        ({"path": 7}, "state-schema", "path"),
    ],
)
def test_a_descriptor_is_held_to_its_artifact(folder, changes, rule, words):
    assert folder.write({ARTIFACT: "result", **task(expiresAt="2027-01-01T00:00:00Z")}).rules() == []
    (found,) = folder.write(task(**changes)).check().findings
    assert found.rule == rule
    assert words in found.message


def test_nothing_outside_the_project_is_looked_at(folder):
    outside = folder.root.parent / "outside.txt"
    outside.write_text("something else")
    make_link(folder.root / "link.txt", outside)
    for path in (str(outside), "../outside.txt", "link.txt", "/old/.omc/../../outside.txt", "~/a.txt", "a\0b"):
        assert folder.write(task(path=path)).rules() == []
    assert folder.write({"in.txt": "x", **task(path=str(folder.root / "in.txt"))}).rules() == ["stale-descriptor"]


def test_a_payload_may_be_inline_up_to_2048_bytes(folder):
    assert folder.write({TASK: json.dumps({"result": "я" * 1024})}).rules() == []
    assert folder.write({TASK: json.dumps({"result": "я" * 1024 + "!"})}).rules() == ["state-size"]


def test_each_session_is_judged_on_its_own(folder):
    states = {
        "old/a-state.json": {"active": True, "started_at": "2026-11-01T10:00:00Z", "expiresAt": "2027-06-01"},
        "old/b-state.json": {"active": True},
        "live/a-state.json": {"started_at": "2026-11-01T10:00:00Z"},
        "live/b-state.json": {"_meta": {"updatedAt": "2026-12-24T10:00:00Z"}},
    }
    folder.write({f".omc/state/sessions/{name}": json.dumps(state) for name, state in states.items()})
    (found,) = folder.compact().findings
    assert (found.rule, found.path) == ("stale-session", ".omc/state/sessions/old/a-state.json")
    assert folder.rules(".omc/state/sessions/live/a-state.json") == []
