"""The hosts' locks, and telling a run that is under way from one that was cut short."""

import json
import time

import pytest

from harness import DUMP, GOTCHA, note
from memlint.disk import files, host_lock, journal
from memlint.disk.journal import Change, Journal, Ledger

pytestmark = pytest.mark.usefixtures("in_process")

APP = "repos/github.com/acme/app.md"
PAGES = {f".omc/wiki/{name}.md": f"---\ntitle: {name}\n---\n\n{GOTCHA}\n{GOTCHA}\n" for name in ("a", "b")}
WIKI_LOCK = ".omc/wiki/.wiki-lock.lock"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(host_lock, "_WAIT_SECONDS", 0.06)


def holder(**more):
    return json.dumps({"pid": 1, "timestamp": time.time() * 1000, **more})


def refused(folder, *command):
    before, done = folder.files(), folder.memlint(*command)
    return done.returncode == 2 and "holds this lock" in done.stderr and folder.files() == before


def test_one_lock_covers_every_wiki_page_for_a_fix_and_its_undo(folder):
    assert refused(folder.write({**PAGES, WIKI_LOCK: holder()}), "--fix")
    (folder.root / WIKI_LOCK).unlink()
    folder.fix()
    assert all(folder.read(name).count(GOTCHA) == 1 for name in PAGES) and set(folder.files()) == set(PAGES)
    assert refused(folder.write({WIKI_LOCK: holder()}), "undo")


def test_the_lock_of_a_killed_memlint_is_taken_over_at_once(folder):
    folder.write({**PAGES, WIKI_LOCK: holder(program="memlint")}).fix()
    assert set(folder.files()) == set(PAGES)


def test_a_roll_back_waits_for_the_hosts_lock(folder):
    root = folder.write({**PAGES, WIKI_LOCK: holder()}).root / ".omc"
    page = root / "wiki/a.md"
    changes = [Change(str(page), b"Old.\n", page.read_bytes()), Change(str(root / "wiki/c.md"), None, b"New.\n")]
    journal.begin(Ledger.of_store(str(root)), Journal("1", "memlint --fix", changes))
    assert refused(folder, "--fix")


def test_hermes_flock_is_honoured_and_its_file_stays(folder):
    entry = "The staging database is reset every Sunday night, so never keep fixtures there."
    name = ".hermes/memories/MEMORY.md"
    folder.write({name: f"{entry}\n§\nThe user likes short answers.\n§\n{entry}"})
    with open(folder.root / f"{name}.lock", "a+") as lock:
        assert files.try_lock(lock.fileno()) and refused(folder, "compact", ".hermes/memories")
    folder.memlint("compact", ".hermes/memories")
    assert folder.read(name).count(entry) == 1 and (folder.root / f"{name}.lock").exists()


def test_only_a_run_that_is_gone_is_called_interrupted(folder, monkeypatch):
    real, seen = journal.finish, []

    def check_meanwhile(*arguments):
        seen.append(folder.check().notices)
        real(*arguments)

    monkeypatch.setattr(journal, "finish", check_meanwhile)
    folder.write({APP: note(DUMP.format(n=1))}).compact()
    assert seen == [[]]
    (done,) = folder.root.glob(".memlint/local/journal/*.done")
    done.rename(done.with_suffix(".pending"))
    assert "a run was interrupted" in folder.check().notices[0]
