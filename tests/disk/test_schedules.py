"""Two runs and a writer, in separate processes, paused or killed between any two file operations.

To stay quick, the sweeps stop at every third step. SCHEDULES=500 stops at every step, and tries that many seeds.
"""

import contextlib
import os
import random
import signal
import sys
import time
import traceback
from itertools import count

import pytest

from harness import DUMP, GOTCHA, Folder, note
from memlint.cli import dispatch
from memlint.disk import files
from memlint.disk.undo import ledgers_near, undo
from memlint.errors import MemlintError
from memlint.rules.rule import Tier

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="pauses and kills forked children")

APP, TWIN = "repos/github.com/acme/app.md", "repos/app.md"
ENTRIES = [GOTCHA, DUMP.format(n=1), "- Sessions expire after a day."]
STORE = {APP: note("\n".join(ENTRIES[:2])), TWIN: note(ENTRIES[2])}
SEEDS, STRIDE = (int(os.environ["SCHEDULES"]), 1) if "SCHEDULES" in os.environ else (15, 3)
CHANGING = {"os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir"}


class Run:
    """A child that stops before each operation that another process could see, and goes on when told to."""

    def __init__(self, work, reads=True):
        (self.reports, report), (order, self.orders) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            self._child(work, reads, report, order)
        os.close(report)
        os.close(order)
        self.state = os.read(self.reports, 1)

    @staticmethod
    def _child(work, reads, report, order):
        def stop(state=b"."):
            os.write(report, state)
            os.read(order, 1)

        def audit(event, arguments):
            if event == "open" and "memlint/lock" not in (path := str(arguments[0])):
                is_read = reads and path.endswith((".md", ".jsonl"))
                if is_read or (arguments[2] & (os.O_WRONLY | os.O_RDWR) and not path.endswith(("lock", "null"))):
                    stop()
            elif event in CHANGING and (event != "os.remove" or os.path.lexists(arguments[0])):
                stop()

        exchange, code = files._exchange(), 3
        try:
            files._exchange = lambda: lambda *names: (stop(), exchange(*names))[1]
            files.wait_for_writers = os.fsync = lambda _: stop()
            time.sleep = lambda _: stop(b"w")
            stop()
            sys.dont_write_bytecode = True
            sys.addaudithook(audit)
            with contextlib.suppress(MemlintError):
                work()
            code = 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)

    def advance(self, steps=10_000):
        """Less far if it ends or has to wait. Returns whether it is still running."""
        for _ in range(steps):
            if not self.state:
                break
            os.write(self.orders, b".")
            self.state = os.read(self.reports, 1)
            if not self.state:
                assert self._reap() == 0, "a traceback"
            elif self.state == b"w":
                break
        return bool(self.state)

    def kill(self):
        if self.state:
            os.kill(self.pid, signal.SIGKILL)
            self.state = b""
            self._reap()

    def _reap(self):
        os.close(self.reports)
        os.close(self.orders)
        return os.waitpid(self.pid, 0)[1]


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "wait_for_writers", lambda _: None)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    Folder(tmp_path / "warm").write(STORE).compact()  # So that no child has to import anything.
    runs = []
    yield lambda *arguments, **options: runs.append(Run(*arguments, **options)) or runs[-1]
    for run in runs:
        run.kill()


class Writer:
    def __init__(self, store):
        self.store, self.entries = store, list(ENTRIES)

    def write(self, name, renames=False):
        self.entries.append(f"- Queue {chr(ord('a') + len(self.entries)) * 3} must drain before a deploy.")
        path, line = self.store.root / name, f"{self.entries[-1]}\n"
        if renames and path.exists():
            path.with_suffix(".new").write_text(path.read_text() + line)
            path.with_suffix(".new").replace(path)
        else:
            with open(path, "a") as file:
                file.write(line)

    def lost(self):
        """After one more run, which only settles what the others have left."""
        self.store.check(tier=Tier.FIX, select=("secret",))
        left = [path.name for path in self.store.root.glob(".memlint/local/**/*") if path.is_file()]
        assert [name for name in left if not name.endswith((".done", ".txt", ".gitignore", "lock", "revision"))] == []
        text = b"".join(self.store.files().values()).decode()
        return [entry for entry in self.entries if entry not in text]


def finish(*runs):
    while runs:
        runs = [run for run in runs if run.advance()]


def compacting(store):
    return lambda: store.check(tier=Tier.COMPACT)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_run_stopped_at_any_step_while_another_and_a_writer_go_on(tmp_path, start, is_killed):
    for step in count(1, STRIDE):
        writer = Writer(store := Folder(tmp_path / str(step)).write(STORE))
        first = start(compacting(store), reads=not is_killed)
        if not first.advance(step):
            break
        if is_killed:
            first.kill()
            writer.write((APP, TWIN)[step % 2])
        second = start(compacting(store), reads=False)
        second.advance()
        writer.write(TWIN)
        finish(first, second)
        assert writer.lost() == [], step
    assert step > 25


def test_a_plan_made_from_another_runs_unfinished_work_is_not_written(tmp_path, start, monkeypatch):
    from memlint.engine import plan as planning

    writer = Writer(store := Folder(tmp_path / "store").write(STORE))
    first, real = start(compacting(store)), planning.plan_fixes

    def plan_meanwhile(*arguments):
        while not list(store.root.glob(".memlint/archive/*")) and first.advance(1):
            pass
        plan = real(*arguments)
        assert plan.changes
        first.kill()
        monkeypatch.setattr(planning, "plan_fixes", real)
        return plan

    monkeypatch.setattr(planning, "plan_fixes", plan_meanwhile)
    store.check(tier=Tier.COMPACT)
    assert not first.state and writer.lost() == []


def test_seeded_schedules_of_two_runs_and_a_writer(tmp_path, start):
    for seed in range(SEEDS):
        chance = random.Random(seed)
        writer = Writer(store := Folder(tmp_path / str(seed)).write(STORE))
        if seed % 5 == 4:
            os.link(store.root / APP, tmp_path / f"{seed}.link")

        def take_back(root=store.root):
            undo(ledgers_near(str(root)))

        runs = [start(compacting(store)) for _ in range(2)]
        for _ in range(30):
            number, draw = chance.randrange(2), chance.random()
            runs[number].advance(chance.choice([1, 2, 3, 8, 25]))
            if draw < 0.2:
                writer.write(chance.choice([APP, TWIN]), renames=chance.random() < 0.3)
            elif draw < 0.27:
                runs[number].kill()
                runs[number] = start(chance.choice([compacting(store), take_back]))
        finish(*runs)
        assert writer.lost() == [], seed


def test_one_more_sync_after_a_kill_at_any_step_gives_a_full_copy(folder, home, start, tmp_path, monkeypatch):
    old = {"a.md": "One.\n", "gone/b.md": "Two.\n"}
    source = Folder(folder.root / ".opencode").write(old)
    folder.commit()
    folder.git("rm", "-q", ".opencode/gone/b.md")
    source.write({"a.md": "One, revised.\n", "new/c.md": "Three.\n"})
    folder.commit()
    for step in count(0, STRIDE):
        for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            monkeypatch.setenv(variable, str(home / str(step)))
        copy = Folder(home / str(step) / "opencode").write(old)
        run = start(lambda: dispatch(["mirror", "sync"]), reads=False)
        is_running = run.advance(step)
        run.kill()
        assert dispatch(["mirror", "sync"]) == 0, step
        assert copy.files() == source.files() and not (copy.root / "gone").exists(), step
        assert [path for path in copy.root.parent.rglob("*") if ".tmp" in path.name] == [], step
        if not is_running:
            break
    assert step > 25
