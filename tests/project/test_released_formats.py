"""What release 5b76568 stored still opens, whole. The files in `released/5b76568/` are as it wrote them.

It turned `before/` into `store/` and `own/`, the store's `.memlint/`, with a review that kept one entry and replaced
another, `compact repos`, `archive technical/importer.md` and `baseline`.
"""

import json
import shutil
from pathlib import Path

import pytest

from harness import Folder

pytestmark = pytest.mark.usefixtures("in_process")

SAMPLES = Path(__file__).with_name("released") / "5b76568"
BEFORE = Folder(SAMPLES / "before")
SHOP, QUEUE = "repos/github.com/acme/shop.md", "technical/queue.md"


@pytest.fixture
def store(folder):
    shutil.copytree(SAMPLES / "store", folder.root, dirs_exist_ok=True)
    shutil.copytree(SAMPLES / "own", folder.root / ".memlint")
    return folder


def test_its_config_applies(store):
    found = store.findings("--no-baseline")
    assert {finding["path"] for finding in found} == {QUEUE}  # No draft, log or ignored link.
    assert [(finding["rule"], finding["severity"]) for finding in found] == [
        ("contradiction", "error"),
        ("broken-link", "warning"),
        ("similar-entry", "warning"),
        ("elided-content", "error"),
        ("likely-changelog", "warning"),
        ("changelog-dump", "error"),
    ]


def test_no_finding_of_its_baseline_comes_back(store):
    """It recorded three items of the list as `changelog-dump`, and now they are all `likely-changelog`."""
    assert store.findings() == []
    assert "(0 new, 0 dropped)" in store.memlint("baseline").stdout


def test_an_item_that_is_edited_since_is_new(store):
    store.write({QUEUE: store.read(QUEUE).replace("Updated the README", "Updated the docs")})
    assert [(finding["rule"], finding["line"]) for finding in store.findings()] == [("likely-changelog", 21)]


def test_its_kept_entry_stays_kept(store):
    files = json.loads(store.memlint("review", "--all", "--format", "json").stdout)["files"]
    asked = "\n".join(item["text"] for file in files for item in file["items"] if item["id"])
    assert "Refunds" in asked and "invoice page" not in asked
    store.memlint("compact", "--aggressive")
    assert "invoice page" in store.read(SHOP)

    shutil.rmtree(store.root / ".memlint/kept")
    store.memlint("compact")
    assert "invoice page" not in store.read(SHOP)


def test_its_archive_is_searched_and_restored(store):
    found = json.loads(store.memlint("recall", "导出按钮", "--format", "json").stdout)["results"]
    assert [result["id"] for result in found] == ["baea7264b1"]

    archives = sorted((SAMPLES / "own/archive").iterdir())
    pieces = [json.loads(line) for archive in archives for line in archive.read_bytes().splitlines()]
    assert {piece["kind"] for piece in pieces} == {"entry", "heading", "field", "file", "note"}
    for piece in pieces:
        assert store.memlint("recall", "--restore", piece["id"]).returncode == 0
    for piece in pieces:
        assert piece["text"].removeprefix("summary: ") in store.read(piece["file"])


def test_its_journals_are_undone(store):
    assert [store.memlint("undo").returncode for _ in range(5)] == [0, 0, 0, 0, 2]
    notes = {name: data for name, data in store.files().items() if not name.startswith(".memlint/")}
    assert notes == BEFORE.files()
