"""`recall --restore` puts a piece into its own note, or the one that it was merged into, and no other."""

import json

import pytest

from harness import DUMP, GOTCHA, note

pytestmark = pytest.mark.usefixtures("in_process")

FLAT, OURS, THEIRS = "repos/api.md", "repos/github.com/acme/api.md", "repos/github.com/other/api.md"
BUSY = note(f"{GOTCHA}\n{DUMP.format(n=3)}")


def restore(folder):
    lines = (line for path in folder.root.glob("**/.memlint/archive/*") for line in path.read_bytes().splitlines())
    wanted = next(record["id"] for record in map(json.loads, lines) if record["kind"] == "entry")
    return folder.memlint("recall", "--restore", wanted)


@pytest.mark.parametrize("name", [OURS, FLAT])
def test_a_note_that_is_gone_is_made_again_and_its_namesake_is_left(folder, name):
    folder.write({name: BUSY}).compact()
    (folder.root / name).unlink()
    assert restore(folder.write({THEIRS: note()})).returncode == 0
    assert "export button" in folder.read(name) and folder.read(THEIRS) == note()


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_recorded_merge_is_followed_to_its_twin_only(folder, is_renamed):
    folder.write({FLAT: BUSY}).compact()
    folder.write({OURS: note("- Locks are taken in order.")}).fix()
    folder.write({THEIRS: note("- The queue is drained at night.")})
    if is_renamed:
        (folder.root / OURS).rename(folder.root / OURS.replace("api", "gateway"))
    restore(folder)
    assert "export button" in folder.read(FLAT if is_renamed else OURS)
    assert "export button" not in folder.read(THEIRS)


def test_an_id_that_two_stores_hold_is_not_restored_to_either(folder):
    folder.write({f"{project}/memory-bank/page.md": BUSY for project in "ab"}).compact()
    before, done = folder.files(), restore(folder)
    assert done.returncode == 2 and "--path" in done.stderr and folder.files() == before


def test_a_hermes_entry_comes_back_as_an_entry_and_stays(folder):
    name, fact, dump = ".hermes/memories/MEMORY.md", GOTCHA[2:], DUMP.format(n=3)[2:]
    folder.write({name: f"{fact}\n§\n{dump}"}).compact(".hermes/memories")
    assert "export button" not in folder.read(name)
    restore(folder)
    folder.compact(".hermes/memories")
    first, second = folder.read(name).split("\n§\n")
    assert first == fact and second.endswith(dump)
