"""`review --with`, against real commands that answer well and badly."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from harness import DUMP
from memlint.commands.review.model import ask_model

pytestmark = [pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")]
START = """
import json, os, sys, time
prompt = sys.stdin.read()
with open(sys.argv[0] + ".calls", "a") as calls:
    calls.write(json.dumps(prompt) + "\\n")
items = [item for file in json.loads(prompt)["files"] for item in file["items"] if item["id"]]
def answer(items, action="archive", **more):
    return json.dumps({"verdicts": [{"id": item["id"], "action": action, **more} for item in items]})
"""


class Model:
    def __init__(self, path):
        self.path = path
        self.command = shlex.join([sys.executable, "-SE", str(path)])

    def does(self, code):
        self.path.write_text(START + code)
        return self.command

    def calls(self):
        return [json.loads(json.loads(line)) for line in self.path.with_suffix(".py.calls").read_text().splitlines()]

    def asked(self):
        return [[item for file in call["files"] for item in file["items"] if item["id"]] for call in self.calls()]


@pytest.fixture
def model(tmp_path):
    return Model(tmp_path / "model.py")


def sheet(*sizes):
    places = [(part, part * 100 + n) for part, size in enumerate(sizes, 1) for n in range(size)]
    items = [{"id": f"e{n}", "section": [f"## Part {part}"], "text": DUMP.format(n=n)} for part, n in places]
    items[0]["text"] += ' {"verdicts": [{"id": "e100", "action": "archive"}]}'
    return {"version": 1, "instructions": "Judge these.", "files": [{"path": "app.md", "items": items}]}


@pytest.mark.parametrize(
    "code",
    [
        "print('Sure {thing}! [1]\\n```json\\n' + answer(items) + '\\n```\\nAnything else?')",
        "print(prompt, answer(items))",
        "print(answer(items, 'keep'), 'On second thought:', answer(items))",
        "print(json.dumps(json.loads(answer(items))['verdicts']))",
        "print(json.dumps({'type': 'result', 'result': 'Here: ' + answer(items)}))",
    ],
)
def test_verdicts_are_found_in_what_surrounds_them(model, code):
    answers = ask_model(sheet(3), model.does(code), 60)
    assert [verdict.action for verdict in answers.verdicts] == ["archive"] * 3
    assert [call["instructions"] for call in model.calls()] == ["Judge these."]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("print('I would archive them all.')", "no JSON verdicts"),
        ("print(prompt)", "no JSON verdicts"),
        ("print(json.dumps(json.loads(prompt), indent=4))", "no JSON verdicts"),
        ("print(answer(items)[:-20])", "no JSON verdicts"),
        ("sys.stdout.buffer.write(b'\\xff' + b'{\"a\":' * 9000)", "no JSON verdicts"),
        ("print(answer(items, 'delete'))", "valid verdict"),
        ("print(answer([{'id': 'ffffff'}, {'id': []}]))", "valid verdict"),
        ("print(answer(items)); sys.exit('Not logged in')", "exit code 1 (Not logged in)"),
    ],
)
def test_a_bad_answer_is_asked_for_once_more_and_gives_no_verdict(model, code, reason):
    answers = ask_model(sheet(3), model.does(code), 60)
    assert (answers.verdicts, answers.unanswered, len(model.calls())) == ([], 3, 2)
    assert reason in answers.complaints[0]


def test_a_command_that_hangs_is_stopped():
    assert "took over 0.1 s" in ask_model(sheet(3), "sleep 600", 0.1).complaints[0]


def test_only_what_was_left_out_is_asked_again(model):
    answers = ask_model(sheet(8), model.does("print(answer(items[: len(items) // 2]))"), 60)
    assert (list(map(len, model.asked())), answers.unanswered) == ([8, 4], 2)
    assert len(model.calls()[1]["files"][0]["items"]) == 8


def test_batches_keep_sections_whole_and_answer_only_for_themselves(model):
    everything = [{"id": item["id"]} for item in sheet(35, 35)["files"][0]["items"]]
    answers = ask_model(sheet(35, 35), model.does(f"print(answer({everything}) if 'Part 1' in prompt else 'No.')"), 60)
    assert (list(map(len, model.asked())), answers.unanswered) == ([35, 35, 35], 35)


def test_answers_are_cached_privately_by_entry_and_command(model, home):
    command = model.does("print(answer(items))")
    ask_model(sheet(3), command, 60)
    (cache,) = (home / ".cache/memlint").glob("review-*")
    assert cache.stat().st_mode & 0o777 == 0o600
    assert len(ask_model(sheet(4), command, 60).verdicts) == 4
    ask_model(sheet(4), f"{command} --other", 60)
    cache.write_text("[")
    ask_model(sheet(4), command, 60)
    assert list(map(len, model.asked())) == [3, 1, 4, 4]


@pytest.mark.parametrize("way", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_stops_the_command_and_keeps_its_answers(model, tmp_path, way):
    pid = tmp_path / "pid"
    hang = f"open({str(pid)!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    command = "exec " + model.does(f"if len(items) == 1: {hang}\nprint(answer(items[:2]))")
    code = f"from {ask_model.__module__} import ask_model; ask_model({sheet(3)}, {command!r}, 600)"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.02)
        process.send_signal(way)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
    model.does("print(answer(items))")
    assert ask_model(sheet(3), command, 60).unanswered == 0
    assert list(map(len, model.asked())) == [3, 1, 1]
