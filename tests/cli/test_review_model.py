"""`review --with`, against real commands that answer well and badly."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from harness import DUMP, note

pytestmark = [pytest.mark.usefixtures("in_process"), pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")]
NOTE = "repos/github.com/acme/app.md"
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


def fill(folder, *sizes):
    parts = ([f"## Part {p}\n", *(DUMP.format(n=p * 1000 + n) for n in range(size))] for p, size in enumerate(sizes, 1))
    return folder.write({NOTE: note("\n\n".join(map("\n".join, parts)))})


def left(folder):
    return folder.read(NOTE).count("export button")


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
def test_verdicts_are_found_in_what_surrounds_them(folder, model, code):
    fill(folder, 3).memlint("review", "--with", model.does(code))
    assert (left(folder), len(model.calls())) == (0, 1)
    assert "archive" in model.calls()[0]["instructions"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("print('I would archive them all.')", "no JSON verdicts"),
        ("print(prompt)", "no JSON verdicts"),
        ("print(json.dumps(json.loads(prompt), indent=4))", "no JSON verdicts"),
        ("print(answer(items)[:-20])", "no JSON verdicts"),
        ("print(answer(items), 'No, rather:', answer(items, 'keep')[:-1])", "cut off"),
        ("print(answer(items), 'No, rather:', answer(items, 'keep')[:6])", "cut off"),
        ("sys.stdout.buffer.write(b'\\xff' + b'{\"a\":' * 9000)", "no JSON verdicts"),
        ("print(answer(items, 'delete'))", "valid verdict"),
        ("print(answer([{'id': 'ffffff'}, {'id': []}]))", "valid verdict"),
        ("print(answer(items)); sys.exit('Not logged in')", "exit code 1 (Not logged in)"),
    ],
)
def test_a_bad_answer_is_asked_for_once_more_and_changes_nothing(folder, model, code, reason):
    before = fill(folder, 3).files()
    done = folder.memlint("review", "--with", model.does(code))
    assert (folder.files(), len(model.calls()), done.returncode) == (before, 2, 2)
    assert reason in done.stderr


def test_a_command_that_hangs_is_stopped(folder):
    before = fill(folder, 3).files()
    assert "took over 0.1 s" in folder.memlint("review", "--with", "sleep 600", "--timeout", "0.1").stderr
    assert folder.files() == before


def test_an_invented_value_is_refused(folder, model):
    before = fill(folder, 1).files()
    done = folder.memlint("review", "--with", model.does("print(answer(items, 'replace', text='- Use port 8443.'))"))
    assert folder.files() == before
    assert "8443" in done.stdout + done.stderr


def test_only_what_was_left_out_is_asked_again(folder, model):
    fill(folder, 8).memlint("review", "--with", model.does("print(answer(items[: len(items) // 2]))"))
    assert (list(map(len, model.asked())), left(folder)) == ([8, 4], 2)
    assert len(model.calls()[1]["files"][0]["items"]) == 8


def test_batches_keep_sections_whole_and_answer_only_for_themselves(folder, model):
    sheet = json.loads(fill(folder, 250, 250).memlint("review", "--format", "json").stdout)
    everything = [{"id": item["id"]} for item in sheet["files"][0]["items"]]
    code = f"print(answer({everything}) if 'Part 1' in prompt else 'No.')"
    folder.memlint("review", "--with", model.does(code))
    assert (list(map(len, model.asked())), left(folder)) == ([250, 250, 250], 250)


def test_a_run_after_diff_does_not_pay_twice(folder, model, home):
    command = model.does("print(answer(items))")
    fill(folder, 3).memlint("review", "--with", command, "--diff")
    (cache,) = (home / ".cache/memlint").glob("review-*")
    assert (left(folder), cache.stat().st_mode & 0o777) == (3, 0o600)
    fill(folder, 4).memlint("review", "--with", command, "--diff")
    folder.memlint("review", "--with", f"{command} --other", "--diff")
    cache.write_text("[")
    folder.memlint("review", "--with", command, "--diff")
    folder.memlint("review", "--with", command)
    assert (list(map(len, model.asked())), left(folder)) == ([3, 1, 4, 4], 0)


@pytest.mark.parametrize("way", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_stops_the_command_and_keeps_its_answers(folder, model, tmp_path, way):
    before, pid = fill(folder, 3).files(), tmp_path / "pid"
    hang = f"open({str(pid)!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    command = "exec " + model.does(f"if len(items) == 1: {hang}\nprint(answer(items[:2]))")
    with subprocess.Popen(["memlint", "review", "--with", command], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.02)
        process.send_signal(way)
        try:
            assert process.wait(60) == 130
        finally:
            process.terminate()  # Or a failure would wait for the model's sleep.
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
    assert folder.files() == before
    model.does("print(answer(items))")
    folder.memlint("review", "--with", command)
    assert (list(map(len, model.asked())), left(folder)) == ([3, 1, 1], 0)
