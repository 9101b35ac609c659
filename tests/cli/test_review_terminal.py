"""`review` by a person: the installed command on a real pseudo-terminal."""

import contextlib
import os
import re
import select
import signal
import subprocess
import sys

import pytest

from harness import DUMP, note
from memlint.report.terminal import columns

termios = pytest.importorskip("termios")
APP, WEB = "repos/github.com/acme/app.md", "repos/github.com/acme/web.md"
# Opening a terminal makes it the controlling one of a new session, so that closing it sends SIGHUP.
LOG_IN = "import os, sys; os.login_tty(os.open(sys.argv[1], os.O_RDWR)); os.execvp('memlint', sys.argv[2:])"


class Terminal:
    def __init__(self, *arguments, size=(24, 80)):
        self.end, self.other = os.openpty()
        termios.tcsetwinsize(self.other, size)
        command = [sys.executable, "-SE", "-c", LOG_IN, os.ttyname(self.other), "memlint", "review", *arguments]
        self.process = subprocess.Popen(command, env={**os.environ, "NO_COLOR": "1", "PYTHONUTF8": "1"})
        self.output = b""

    def press(self, keys, until):
        """The screen's rows, once it shows `until`."""
        os.write(self.end, keys.encode())
        start = len(self.output)
        while True:
            frame = self.output[start:].rpartition(b"\x1b[H")[2].decode(errors="replace")
            if until in frame and ("q finish" in frame or "Enter finishes" in frame):
                return frame.replace("\x1b[2K", "").split("\r\n")
            assert select.select([self.end], [], [], 60)[0], self.output[start:].decode()
            self.output += os.read(self.end, 65536)

    def finish(self, keys=""):
        os.write(self.end, keys.encode())
        while self.process.poll() is None:
            if select.select([self.end], [], [], 0.02)[0]:
                self.output += os.read(self.end, 65536)
        assert termios.tcgetattr(self.other)[3] & termios.ECHO
        assert b"Traceback" not in self.output


@pytest.fixture
def start():
    started = []

    def start(*arguments, **options):
        started.append(Terminal(*arguments, **options))
        return started[-1]

    yield start
    for terminal in started:
        terminal.process.kill()
        terminal.process.wait()
        for end in (terminal.end, terminal.other):
            with contextlib.suppress(OSError):
                os.close(end)


def section(title, *numbers):
    return "\n".join([f"## {title}\n", *(DUMP.format(n=n) for n in numbers), ""])


def left(folder, name=APP):
    return [int(number) for number in re.findall(r"PR#(\d+)\] Added", folder.read(name))]


def test_keys_decide_an_entry_a_section_or_a_file_and_go_back(folder, start, in_process):
    body = "\n".join([section("Small", 1), section("Large", 2, 3, 4, 5), section("Tiny", 6)])
    folder.write({APP: note(body), WEB: note(section("Middle", 7, 8))})
    terminal = start()
    assert "## Large" in terminal.press("", "0 of 8 entries, 0 B saved")
    terminal.press("1", "6 of 8")
    terminal.press("b", "0 of 8 entries, 0 B saved")
    terminal.press("\x1b[A\x1b[200~a pasted A1\x1b[201~ks", "2 of 8 entries, 0 B saved")
    assert "## Middle" in terminal.press("A", f"4 of 8 entries, {2 * len(DUMP.format(n=4)) + 2} B saved")
    terminal.press("S1", "No entry is left")
    terminal.finish("\r")
    assert (left(folder), left(folder, WEB)) == ([2, 3], [7, 8])
    asked = folder.memlint("review", "--format", "json").stdout
    assert len(re.findall(r'"id": "\w{6,}"', asked)) == 3


def test_a_flat_note_comes_by_pull_request_and_a_sweeping_key_asks_first(folder, start):
    folder.write({APP: note("\n".join(f"{DUMP.format(n=1 + n // 3)} Part {n}." for n in range(30)))})
    terminal = start()
    terminal.press("", "0 of 30")
    terminal.press("A", "3 of 30")
    terminal.press("1", "Archive 27 entries")
    terminal.press("n", "Nothing was archived")
    terminal.press("K1", "Archive 24 entries")
    terminal.press("y", "30 of 30")
    terminal.finish("q")
    assert len(left(folder)) == 3 and len(set(left(folder))) == 1


@pytest.mark.parametrize("way", ["q", "\x03", "terminate", "close"])
def test_no_way_of_leaving_loses_a_decision(folder, start, way):
    folder.write({APP: note(section("Log", 1, 2))})
    terminal = start()
    terminal.press("", "0 of 2")
    terminal.press("a", "1 of 2")
    if way == "close":
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), terminal.end)
        terminal.process.wait(60)
    elif way == "terminate":
        terminal.process.send_signal(signal.SIGTERM)
        terminal.finish()
    else:
        terminal.finish(way)
    assert left(folder) == [2]


def test_a_refused_edit_says_why_and_can_be_mended(folder, start, tmp_path, monkeypatch):
    editor = tmp_path / "editor.sh"
    lesson = "- The export button needs the README"
    editor.write_text(f'if grep -q 8443 "$1"; then echo "{lesson}."; else echo "{lesson} 8443."; fi >"$0.out"\n')
    editor.write_text(editor.read_text() + 'cat "$0.out" >"$1"\n')
    monkeypatch.setenv("VISUAL", f"sh {editor}")
    folder.write({APP: note(section("Log", 1))})
    terminal = start()
    terminal.press("", "0 of 1")
    assert "8443" in "".join(terminal.press("e", "refused"))
    terminal.press("e", "1 of 1")
    terminal.finish("q")
    assert f"- [2026-03-04, PR#1] {lesson[2:]}." in folder.read(APP)


def test_long_wide_and_hostile_text_stays_on_the_screen(folder, start):
    folder.write({APP: note(f"## 日志\x1b[2J\n\n- \x1b]0;title\x07 {'已经完成导出按钮' * 60} END")})
    terminal = start("--all", size=(20, 50))
    rows = terminal.press("", "more below")
    assert (len(rows), max(map(columns, rows))) == (20, 50)
    assert "\x1b" not in "".join(rows)
    terminal.press("   ", "END")
    terminal.finish("q")


def test_without_a_terminal_it_says_what_to_use(folder):
    done = folder.write({APP: note(section("Log", 1))}).memlint("review", stdin=subprocess.DEVNULL)
    assert (done.returncode, left(folder)) == (2, [1])
    assert "--with" in done.stderr and "--format json" in done.stderr
