"""The progress line, on a real terminal. The wait before it shows is cut to nothing."""

import os
import re
import select
import sys
from unittest import mock

import pytest

from harness import DUMP, note
from memlint.cli import console, dispatch

pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")

WIPED = r"(\rmemlint: working[^\r]*)+\r +\r"


@pytest.fixture
def repo(folder, monkeypatch):
    monkeypatch.setattr(console, "_PROGRESS_AFTER_SECONDS", 0)
    return folder.commit({f"repos/app{n}.md": note(DUMP.format(n=n)) for n in range(3)})


def on_terminal(*arguments, columns=80):
    """What the command writes to standard error."""
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, columns))
    with open(reader, "rb", buffering=0) as screen, open(writer, "w") as terminal:
        with mock.patch.object(sys, "stderr", terminal):
            dispatch(list(arguments))
        os.write(writer, b"$")
        text = b""
        while not text.endswith(b"$") and select.select([screen], [], [], 60)[0]:
            text += screen.read(65536)
        return text.decode().removesuffix("$")


@pytest.mark.parametrize("line", ["check", "--fix", "compact", "stats", "baseline", "review --format json"])
def test_it_shows_and_is_wiped(repo, line):
    assert re.fullmatch(WIPED, on_terminal(*line.split()))


def test_it_fits_a_narrow_terminal(repo):
    assert max(map(len, on_terminal(columns=20).split("\r"))) == 19


def test_none_when_quiet_or_under_pre_commit(repo, monkeypatch):
    assert on_terminal("--quiet") == ""
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert on_terminal("check") == ""


@pytest.mark.usefixtures("in_process")
def test_none_in_a_pipe(repo):
    done = repo.memlint()
    assert done.stderr == "" and "\r" not in done.stdout


def test_none_for_a_short_run(repo, monkeypatch):
    monkeypatch.setattr(console, "_PROGRESS_AFTER_SECONDS", 3600)
    assert on_terminal("check") == ""
