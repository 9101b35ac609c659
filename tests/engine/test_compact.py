import json

import pytest

from harness import DUMP, GOTCHA, Folder, note
from memlint.rules.rule import Tier
from memlint.store.archive import read_archive

pytestmark = pytest.mark.usefixtures("in_process")

PAGE, APP = "memory-bank/page.md", "repos/github.com/acme/app.md"
WORK = "- PR#5: added the export button and updated the README."
TODAY = {"updated": "2026-12-25"}


def archive(folder):
    return [
        json.loads(line) for path in sorted(folder.root.rglob("*.jsonl")) for line in path.read_bytes().splitlines()
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"# T\n\n## Done\n\n### May\n\n{WORK}\n\n## Rules\n\n{GOTCHA}\n", f"# T\n\n## Rules\n\n{GOTCHA}\n"),
        (f"# T\n\n{WORK}\n", "# T\n"),
        (f"## A\n\n{GOTCHA}\n\nChanges:\n{WORK}\n\n## Empty\n", f"## A\n\n{GOTCHA}\n\n## Empty\n"),
        (f"Notes:\n{WORK}\n{GOTCHA}\n", f"Notes:\n{GOTCHA}\n"),
        (f"{GOTCHA}\n\n---\n\n{WORK}\n\n---\n\nThe end is near.\n", f"{GOTCHA}\n\n---\n\nThe end is near.\n"),
        (f"{GOTCHA}\n{WORK}\n\n## B\nText.", f"{GOTCHA}\n\n## B\nText."),
    ],
)
def test_what_a_removal_leaves_empty_goes_too(folder, before, after):
    folder.write({PAGE: before}).compact()
    assert folder.read(PAGE) == after


def test_the_archive_says_where_each_piece_was(folder):
    folder.write({PAGE: f"# T\n\n## Done\n\nIn May:\n\n{WORK}\n"}).compact()
    entry, *emptied = archive(folder)
    where = {"file": "page.md", "section": ["# T", "## Done"], "lead_in": "In May:", "rule": "changelog-dump"}
    assert entry == {"version": 1, "id": entry["id"], "date": "2026-12-25", **where, "kind": "entry", "text": WORK}
    assert [record["text"] for record in emptied] == ["## Done", "In May:"]


def test_the_receipts_line_is_extended_after_the_agent_appends(folder):
    folder.write({APP: note(f"{GOTCHA}\n{DUMP.format(n=12)}")}).compact()
    folder.write({APP: f"{folder.read(APP)}{DUMP.format(n=1)}\n- Locks must be taken in order.\n"}).compact()
    assert folder.read(APP) == note(f"{GOTCHA}\n\nReceipts: PR#1 PR#12\n- Locks must be taken in order.", **TODAY)


def test_long_fields_give_up_the_least_first(folder):
    tags = ["PR#3", *(f"unused-{n}" for n in range(60)), "Mounts", "mounts"]
    sentences = [f"Worker {n} must stay on its own disk." for n in range(30)]
    summary = " ".join(["PR#4 added the export page.", sentences[0], *sentences])
    folder.write({APP: note(tags=f"[{', '.join(tags)}]", summary=summary), "repos/other.md": note()})
    assert folder.compact().findings == []
    fields = dict(line.split(": ", 1) for line in folder.read(APP).split("\n")[1:7])
    assert fields["tags"].endswith(", Mounts]") and fields["tags"].startswith("[unused-0, ")
    assert fields["summary"] == " ".join(sentences[:13])
    assert folder.read(APP).endswith("Receipts: PR#3 PR#4\n") and folder.read("repos/other.md") == note()
    assert [record["text"] for record in archive(folder)] == [f"tags: [{', '.join(tags)}]", f"summary: {summary}"]


def test_only_aggressive_takes_what_is_merely_likely(folder, monkeypatch):
    from memlint.classify.changelog import EntryKind

    monkeypatch.setattr("memlint.classify.changelog._kind", lambda *_: EntryKind.LIKELY)
    assert [finding.rule for finding in folder.write({PAGE: f"{WORK}\n"}).compact().findings] == ["likely-changelog"]
    assert folder.fix(tier=Tier.AGGRESSIVE).findings == [] and archive(folder)[0]["text"] == WORK


def test_two_clones_that_both_compact_merge_cleanly(folder, tmp_path):
    folder.commit({APP: note(DUMP.format(n=1)), "repos/b.md": note(), "repos/c.md": note()})
    folder.git("clone", "-q", ".", tmp_path / "clone")
    clone = Folder(tmp_path / "clone")
    for side, name in ((folder, "repos/b.md"), (clone, "repos/c.md")):
        side.write({name: note(DUMP.format(n=2))}).compact()
        side.commit()
    folder.git("pull", "--no-rebase", "--no-edit", clone.root)
    assert json.loads(folder.memlint("recall", "export", "--format", "json").stdout)["total"] == 3


def test_a_large_archive_is_split_so_that_it_stays_readable(folder, monkeypatch):
    monkeypatch.setattr("memlint.store.archive._PART_BYTES", 1000)
    result = folder.write({APP: note("\n".join(DUMP.format(n=n) for n in range(20)))}).compact()
    assert len(list(folder.root.rglob("*.jsonl"))) > 1
    assert sorted(read_archive(result.snapshots[0].reread())[0]) == sorted(result.plans[0].records)
