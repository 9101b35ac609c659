"""Failures and other writers, at every step of a write."""

import errno
import json
import os
import subprocess
import sys
import threading

import pytest

import incident
from harness import DUMP, GOTCHA, Folder, make_link, note
from memlint.disk import files
from memlint.errors import MemlintError
from memlint.rules.rule import Tier

APP = "repos/github.com/acme/app.md"
STORE = {
    APP: note(f"{GOTCHA}\n{DUMP.format(n=1)}"),
    "repos/app.md": note("- Sessions expire."),
    "notes/a.md": note(importance=1),
}
STEPS = [(os, "fsync"), (os, "replace"), (os, "link"), (os, "unlink"), (os, "makedirs"), (files, "swap_in")]
LATE = "- A late line from the agent.\n"


def fail_at(monkeypatch, step, failure):
    """Call `failure` in place of the write step with this number, and of all after it if it returns True."""
    count = 0

    def counted(real):
        def call(*arguments, **options):
            nonlocal count
            count += 1
            if count >= step:
                failure(count == step)
            return real(*arguments, **options)

        return call

    for module, name in STEPS:
        monkeypatch.setattr(module, name, counted(getattr(module, name)))
    return lambda: count >= step


def full_disk(_first):
    raise OSError(errno.ENOSPC, "No space left on device")


def kill(_first):
    os._exit(9)


def one_hiccup(first):
    if first:
        raise OSError(errno.EIO, "Input/output error")


def compact_failing(store, step, failure):
    """0 if the run has fewer steps, 1 if it got past the failure, 2 if it gave up with a message."""
    with pytest.MonkeyPatch.context() as patch:
        reached = fail_at(patch, step, failure)
        try:
            store.check(tier=Tier.COMPACT)
        except MemlintError:
            return 2
        return int(reached())


def in_a_child(*arguments):
    if (child := os.fork()) == 0:
        code = 3
        try:
            code = compact_failing(*arguments)
        finally:
            os._exit(code)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked child")
@pytest.mark.parametrize(
    ("failure", "can_exchange"), [(full_disk, True), (one_hiccup, True), (kill, True), (kill, False)]
)
def test_a_failure_at_any_step_loses_nothing(tmp_path, monkeypatch, failure, can_exchange):
    monkeypatch.setattr(files, "wait_for_writers", lambda _: None)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    if not can_exchange:
        monkeypatch.setattr(files, "_exchange", lambda: lambda *_: -1)
    reference = Folder(tmp_path / "reference").write(STORE)
    original = reference.files()
    reference.compact()
    compacted = reference.files()
    outcomes = set()
    for step in range(1, 200):
        store = Folder(tmp_path / str(step)).write(STORE)
        code = (in_a_child if failure is kill else compact_failing)(store, step, failure)
        assert code != 3, f"step {step} gave a traceback"
        everything = b"".join(store.files().values()).decode()
        assert "Sessions expire" in everything and DUMP.format(n=1) in everything
        outcomes.update(notice.rpartition("; ")[2] for notice in store.check(tier=Tier.FIX, select=("secret",)).notices)
        assert store.files() in (original, compacted), step
        if code == 0:
            break
    assert 15 < step < 199
    assert failure is one_hiccup or outcomes == {"rolled it back", "finished it"}


def append(path):
    with open(path, "a", newline="") as file:
        file.write(LATE)


def rewrite(path):
    path.write_text(note(f"{LATE}{DUMP.format(n=2)}"), "utf-8", newline="")


def rename_over(path):
    path.with_suffix(".new").write_text(note(LATE), "utf-8", newline="")
    path.with_suffix(".new").replace(path)


@pytest.mark.parametrize("writer", [append, rewrite, rename_over])
@pytest.mark.parametrize("moment", ["create", "swap_in"])
@pytest.mark.parametrize("name", [APP, "repos/app.md"])
def test_an_agents_write_wins(folder, monkeypatch, writer, moment, name):
    real, writes = getattr(files, moment), [writer]

    def after_the_agent(*arguments, **options):
        if writes and (moment == "create" or name != APP or arguments[1] == str(folder.root / APP)):
            writes.pop()(folder.root / name)
        return real(*arguments, **options)

    monkeypatch.setattr(files, moment, after_the_agent)
    folder.write(STORE).check(tier=Tier.COMPACT)
    assert not writes and folder.read(APP).count(LATE) == 1
    assert "Merged to main" not in folder.read(APP) and not (folder.root / "repos/app.md").exists()


def test_a_writer_that_opened_the_file_before_the_swap_is_waited_for(folder):
    with open(folder.write(STORE).root / APP, "a", newline="") as file:
        late = threading.Timer(1, lambda: (file.write(LATE), file.close()))
        late.start()
        folder.check(tier=Tier.COMPACT)
        late.join()
    assert LATE in folder.read(APP) or sys.platform != "linux"


def test_a_file_that_keeps_changing_is_left_and_named(folder, monkeypatch):
    from memlint.disk import journal

    real = journal.begin
    monkeypatch.setattr(journal, "begin", lambda *arguments: (append(folder.root / APP), real(*arguments)))
    result = folder.write(STORE).check(tier=Tier.COMPACT)
    assert result.notices == [f"{APP}: not fixed: it keeps changing; run again"]
    assert "importance: high" in folder.read("notes/a.md") and folder.read(APP).count(LATE) == 5


def test_two_memlints_and_a_writer_at_once(folder):
    name = f"{incident.HOME}/queue.md"
    folder.write(incident.files(100))
    runs = [
        subprocess.Popen(["memlint", "compact", "-q"], cwd=folder.root, stdout=subprocess.DEVNULL) for _ in range(2)
    ]
    lines, pause = [], threading.Event()
    while any(run.poll() is None for run in runs) and len(lines) < 2000:
        lines.append(f"- Shard {len(lines)} must never be resized while it replicates.\n")
        with open(folder.root / name, "a", newline="") as file:
            file.write(lines[-1])
        pause.wait(0.15)
    assert {run.wait() for run in runs} <= {0, 1}
    folder.compact()
    archived = {
        json.loads(line)["text"] for path in folder.root.rglob("*.jsonl") for line in path.read_bytes().splitlines()
    }
    assert all(folder.read(name).count(line) == 1 for line in lines)
    assert all(entry in archived or entry in folder.read(name) for entry in incident.entries(100))


def test_mode_and_links_are_kept(folder):
    folder.write({**STORE, "notes/real.txt": note(importance=2)})
    (folder.root / APP).chmod(0o640)
    make_link(folder.root / "notes/link.md", "real.txt")
    os.link(folder.root / "notes/a.md", folder.root / "hard")
    folder.compact()
    assert (folder.root / APP).stat().st_mode & 0o777 == 0o640
    assert (folder.root / "notes/link.md").is_symlink() and "importance: high" in folder.read("notes/real.txt")
    assert folder.read("hard") == folder.read("notes/a.md") != STORE["notes/a.md"]


@pytest.mark.parametrize("written", [150, 220, 400])
def test_a_hard_linked_file_that_was_half_overwritten_is_restored(folder, monkeypatch, written):
    original = folder.write({APP: note(), "repos/app.md": note("Old words. " * 40, tags="[a, b]")}).files()
    os.link(folder.root / APP, folder.root.parent / "hard")
    real = files.overwrite

    def until_the_disk_is_full(path, data, _size):
        monkeypatch.setattr(files, "overwrite", real)
        with open(path, "r+b") as file:
            file.write(data[:written])
        full_disk(True)

    monkeypatch.setattr(files, "overwrite", until_the_disk_is_full)
    with pytest.raises(MemlintError, match="nothing was changed"):
        folder.check(tier=Tier.FIX)
    assert folder.files() == original


def test_a_twin_comes_back_when_its_merge_is_overwritten_during_the_run(folder, monkeypatch):
    writes = [lambda: folder.write({APP: STORE[APP] + LATE})]
    monkeypatch.setattr(files, "wait_for_writers", lambda _: writes and writes.pop()())
    folder.write(STORE).check(tier=Tier.FIX)
    assert not writes and LATE in folder.read(APP) and "Sessions expire" in folder.read(APP)
