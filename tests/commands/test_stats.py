"""`memlint stats`."""

import json
import os

import pytest

from harness import DUMP, GOTCHA, note, topic
from memlint.commands.stats import estimate_tokens

pytestmark = pytest.mark.usefixtures("in_process")

APP = "repos/github.com/acme/app.md"
DUMPS = "".join(f"{DUMP.format(n=n)}\n" for n in range(1, 30))
FIGURE = "- The worker must flush before exit, or the last batch is lost. 245 tests passed.\n"


def test_the_shares_add_up_and_the_saving_is_what_compact_saves(folder):
    before = folder.write({APP: note(f"{GOTCHA}\n{FIGURE}{DUMPS}{GOTCHA}")}).files()
    (store,) = json.loads(folder.memlint("stats", "--format", "json").stdout)["stores"]
    (file,) = store["files"]
    assert folder.files() == before
    assert sum(file["shares"].values()) == file["bytes"] == len(before[APP])
    assert (file["shares"]["changelog"], file["shares"]["copies"]) == (len(DUMPS), len(GOTCHA) + 1)
    assert 0 < file["shares"]["metrics"] < len(FIGURE) / 2
    assert file["limits"][0]["room"] == 102_400 - file["bytes"]
    folder.memlint("compact")
    assert store["compact_saves"] == len(before[APP]) - len(folder.files()[APP])


@pytest.mark.installed
def test_the_chart_shows_the_bloat_and_the_room_in_any_terminal(folder):
    bad = "bad.md" if os.name == "nt" else "bad\x1b[2J.md"
    files = {"MEMORY.md": "- [a](a.md)\n", "a.md": topic("a", DUMPS), bad: b"\xff\xfe\xfd", "empty.md": ""}
    folder.write({f".claude/memory/{name}": text for name, text in files.items()})
    chart = folder.memlint("stats").stdout
    assert all(words in chart for words in ("▓▓▓▓", "199 lines", "estimate", "would save"))
    assert "\x1b" not in chart
    assert "xxxx" in folder.memlint("stats", env={**os.environ, "PYTHONIOENCODING": "ascii"}).stdout


def test_no_store_is_an_error(folder):
    assert folder.memlint("stats").returncode == 2


def test_tokens_are_estimated_by_script():
    assert [estimate_tokens(letter * 100) for letter in "aя字"] == [25, 40, 100]
