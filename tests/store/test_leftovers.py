"""What a tool left in place of a note is reported, and no fix makes it look sound."""

import pytest

from harness import GOTCHA, Folder, make_link, note, topic

STORE = ".claude/memory"
SOUND = {f"{STORE}/MEMORY.md": "- [Mounts](mounts.md) — what they hide\n", f"{STORE}/mounts.md": topic("mounts")}


def damaged_after_fixes(folder):
    """The files that are reported as damaged, once it is sure that nothing was changed or promised."""
    before = folder.files()
    findings = folder.compact().findings
    assert folder.files() == before and not any(finding.fix for finding in findings)
    return [finding.path.removeprefix(f"{STORE}/") for finding in findings if finding.rule == "damaged-text"]


@pytest.mark.parametrize("empty", [b"", b"\r\n \n", b"\xef\xbb\xbf", b"\xff\xfe"])
@pytest.mark.parametrize("name", [f"{STORE}/mounts.md", f"{STORE}/unlisted.md", "m/repos/github.com/acme/log.md"])
def test_an_emptied_note_gets_no_stub(folder, name, empty):
    assert damaged_after_fixes(folder.write({**SOUND, name: empty})) == [name.removeprefix(f"{STORE}/")]


def test_a_file_that_needs_no_frontmatter_may_be_empty(folder):
    names = ["memory-bank/brief.md", ".hermes/memories/USER.md", f"{STORE}/MEMORY.md", f"{STORE}/2026-03-01.md"]
    assert folder.write(dict.fromkeys(names, "")).rules() == []


@pytest.mark.parametrize(
    "name",
    [
        "mounts.sync-conflict-20260412-093000-K7QX2LM.md",
        "MEMORY.sync-conflict-20260412-093000-K7QX2LM.md",
        "mounts (Ann's conflicted copy 2026-04-12).md",
        "mounts (Ann's conflicted copy 2026-04-12 (1)).md",
        "mounts (conflicted copy 2026-04-12 093000).md",
        "mounts (Конфликтующая копия с компьютера home 2026-04-12).md",
        "mounts (ann 的冲突副本 2026-04-12).md",
        "mounts (Case Conflict).md",
        "mounts_conflict-20260412-093000.md",
        "mounts (SFConflict ann 2026-04-12-09-30-00).md",
        "mounts_nas_Apr-12-093000-2026_Conflict.md",
        "mounts.md.conflict1",
        "mounts.md.orig",
        "mounts.orig.md",
        "mounts.md.rej",
        "mounts.md~HEAD",
        "mounts_REMOTE_4242.md",
        "mounts 2.md",
        "mounts (1).md",
        "mounts - Copy.md",
        "mounts-DESKTOP-4K2J9QX.md",
        "mounts-Ann’s MacBook Pro.md",
    ],
)
def test_a_conflict_copy_is_reported_and_neither_fixed_nor_indexed(folder, name):
    folder.write({**SOUND, f"{STORE}/{name}": f"<!-- updated: 2026-04-12 -->\n{GOTCHA}\n{GOTCHA}\n"})
    assert damaged_after_fixes(folder) == [name]


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("merge (conflict resolution).md", GOTCHA),
        ("sync-conflict-handling.md", GOTCHA),
        ("mounts.original.md", GOTCHA),
        ("deploy_local_8080.md", GOTCHA),
        ("python 3.md", GOTCHA),
        ("mounts 2.md", f"# Mounts 2\n\n{GOTCHA}"),
        ("mounts (1).md", "Renew certificates every March, well before they expire."),
    ],
)
def test_a_note_that_is_only_named_like_a_copy_is_indexed(folder, name, body):
    assert not folder.write({**SOUND, f"{STORE}/{name}": f"{body}\n"}).fix().findings
    assert folder.read(f"{STORE}/MEMORY.md").count("](") == 2


@pytest.mark.parametrize(
    ("name", "target"), [("old.md", "mounts.md"), ("old.md", "../../My Notes/a.md"), ("MEMORY.md", "../../INDEX.md")]
)
def test_a_link_that_git_checked_out_as_text_is_left(folder, tmp_path, monkeypatch, name, target):
    link = folder.write(SOUND).root / STORE / name
    link.unlink(missing_ok=True)
    make_link(link, target)
    folder.commit().git("clone", "-q", "-c", "core.symlinks=false", ".", tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    assert damaged_after_fixes(Folder(tmp_path / "clone")) == [name]


@pytest.mark.parametrize("text", ["See mounts.md", "详见mounts.md", "@mounts.md", "mounts.md\n"])
def test_a_short_note_is_not_taken_for_a_link(folder, text):
    assert "damaged-text" not in folder.write({**SOUND, f"{STORE}/short.md": text}).rules()


@pytest.mark.parametrize("damage", ["", "github.com/acme/app.md"])
@pytest.mark.parametrize("name", ["repos/app.md", "repos/github.com/acme/app.md"])
def test_no_twin_is_merged_into_or_out_of_a_damaged_note(folder, name, damage):
    folder.write({"repos/app.md": note(), "repos/github.com/acme/app.md": note(), name: damage})
    assert damaged_after_fixes(folder) == [name]


def test_a_merge_does_not_rewrite_the_links_in_a_conflict_copy(folder):
    copy = {"notes/a 2.md": note(related="[repos/app.md]"), "notes/a.md": note(related="[repos/app.md]")}
    folder.write({"repos/app.md": note(), "repos/github.com/acme/app.md": note(), **copy}).fix()
    assert "github.com" in folder.read("notes/a.md") and folder.read("notes/a 2.md") == copy["notes/a 2.md"]
