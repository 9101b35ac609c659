"""A note that a writer still has open is left alone, so that its later lines are not lost."""

import sys

import pytest

from harness import DUMP, note, posix_only
from memlint.disk import files, journal
from memlint.rules.rule import Tier

pytestmark = pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="cannot tell who has a file open")

APP, TWIN, OTHER = "repos/github.com/acme/app.md", "repos/app.md", "notes/other.md"
TEXT, LATE = note(f"- Base.\n{DUMP.format(n=1)}"), "- The mailer must flush before exit.\n"


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr(files, "_WRITER_SECONDS", 0.05)


def test_an_open_note_is_left_and_named_while_the_others_are_fixed(folder):
    folder.write({APP: TEXT, OTHER: TEXT})
    with open(folder.root / APP, "a", newline="") as writer:
        notices = folder.check(tier=Tier.COMPACT).notices
        writer.write(LATE)
    assert notices == [f"{APP}: not fixed: another program has it open; run again"]
    assert folder.read(APP) == TEXT + LATE and "export" not in folder.read(OTHER)


@pytest.mark.parametrize("name", [APP, TWIN])
@posix_only("Windows swaps no open file")
def test_a_note_that_is_opened_just_before_the_swap_is_put_back(folder, monkeypatch, name):

    folder.write({APP: note(), name: TEXT})
    writers, begin = [], journal.begin

    def open_and_begin(*arguments):
        if not writers:
            writers.append(open(folder.root / name, "a"))  # noqa: SIM115
        begin(*arguments)

    monkeypatch.setattr(journal, "begin", open_and_begin)
    folder.check(tier=Tier.COMPACT)
    with writers[0] as writer:
        writer.write(LATE)
    assert folder.read(name) == TEXT + LATE


@posix_only("Windows swaps no open file")
def test_a_reader_is_no_obstacle(folder):
    with open(folder.write({APP: TEXT}).root / APP):
        folder.compact()
    assert "export" not in folder.read(APP)


def test_a_file_system_that_refuses_every_lease_is_still_written(folder, monkeypatch):
    monkeypatch.setattr(files, "has_writer", lambda _: True)
    folder.write({APP: TEXT}).compact()
    assert "export" not in folder.read(APP)
