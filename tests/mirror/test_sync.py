"""`diff`, `sync`, `adopt`, and taking them back."""

import json
import os

import pytest

from harness import Folder, token

pytestmark = pytest.mark.usefixtures("in_process")

SKILL = "skills/memory/SKILL.md"


@pytest.mark.installed
def test_status_and_diff(drifted):
    status, diff = drifted.run(), drifted.run("diff", f".opencode/{SKILL}")
    assert (status.returncode, diff.returncode) == (1, 1)
    assert drifted.copy.root.as_posix() in status.stdout.splitlines()[0]
    assert "3 files: 1 same, 1 stale, 1 edited." in status.stdout
    assert "\n+Keep files small.\n" in diff.stdout and "syncer" not in diff.stdout


def test_sync_does_the_rest_adopt_finishes_and_undo_reverses_both(drifted):
    before = drifted.project.files(), drifted.copy.files()
    assert "would update" in drifted.run("sync", "--dry-run").stdout
    assert drifted.copy.files() == before[1]
    sync = drifted.run("sync")
    assert sync.returncode == 1 and f"held back .opencode/{SKILL}" in sync.stdout
    assert drifted.copy.root.as_posix() in sync.stdout.splitlines()[0]
    assert drifted.project.files() == before[0]
    assert drifted.run("adopt").returncode == 0
    assert drifted.source.files() == drifted.copy.files() and "Keep files small." in drifted.source.read(SKILL)
    for _ in range(2):
        assert drifted.project.memlint("undo", cwd=drifted.source.root / "agents").returncode == 0
    assert (drifted.project.files(), drifted.copy.files()) == before
    assert drifted.states() == {"agents/syncer.md": "stale", SKILL: "edited"}


def test_force_overwrites_an_edit_but_keeps_own_files(drifted):
    drifted.copy.write({"mine.md": "Mine.\n"})
    before = drifted.copy.files()
    report = json.loads(drifted.run("sync", "--force", "--format", "json").stdout)
    assert report["summary"] == {"files": 3, "drift": 0, "changed": 2, "held": 0}
    assert drifted.copy.files() == {**drifted.source.files(), "mine.md": b"Mine.\n"}
    drifted.project.memlint("undo")
    assert drifted.copy.files() == before


@pytest.mark.skipif(os.name == "nt", reason="needs run bits")
def test_sync_creates_removes_and_restores_run_bits(mirror):
    mirror.share({"old/SKILL.md": "Old.\n", "run.sh": "true\n"}).project.git("rm", "-q", ".opencode/old/SKILL.md")
    mirror.commit({"tools/new.sh": "false\n"})
    scripts, before = ("run.sh", "tools/new.sh"), mirror.copy.files()
    for name in scripts:
        (mirror.source.root / name).chmod(0o755)
    assert mirror.run("sync").returncode == 0
    assert mirror.copy.files() == mirror.source.files() and not (mirror.copy.root / "old").exists()
    assert all(os.access(mirror.copy.root / name, os.X_OK) for name in scripts)
    mirror.project.memlint("undo")
    assert mirror.copy.files() == before and not os.access(mirror.copy.root / "run.sh", os.X_OK)


def test_synced_uncommitted_work_is_no_edit(mirror):
    mirror.source.write({"agents/reviewer.md": "Draft.\n", "new.md": "1\n", "brief.md": "1\n"})
    mirror.run("sync")
    mirror.source.write({"agents/reviewer.md": "Final.\n", "new.md": "2\n"})
    (mirror.source.root / "brief.md").unlink()
    assert mirror.states() == {"agents/reviewer.md": "stale", "new.md": "stale", "brief.md": "left-over"}
    mirror.copy.write({"new.md": "3\n"})
    assert "edited" in mirror.findings()["new.md"].message


def test_a_damaged_record_of_writes_makes_sync_careful(mirror, home):
    mirror.share({"a.md": "1\n"}).source.write({"a.md": "2\n"})
    mirror.run("sync")
    next(home.glob(".local/state/memlint/*/mirror/*.json")).write_text("[1")
    mirror.source.write({"a.md": "3\n"})
    assert "edited" in mirror.findings()["a.md"].message


def test_adopt_spares_uncommitted_work(drifted):
    drifted.source.write({SKILL: "Not saved anywhere.\n"})
    done = drifted.run("adopt")
    assert done.returncode == 1 and "uncommitted" in done.stdout
    assert drifted.source.read(SKILL) == "Not saved anywhere.\n"
    drifted.run("adopt", "--force")
    assert drifted.source.read(SKILL) == drifted.copy.read(SKILL)
    assert "duplicates" in drifted.source.read("agents/syncer.md")


def test_adopt_takes_what_is_named_and_keeps_line_ends(drifted):
    drifted.copy.write({"agents/reviewer.md": "Review.\r\nTwice.\r\n", "skills/new/SKILL.md": "New.\n", "own.md": "O"})
    done = drifted.run("adopt", "agents/reviewer.md", "skills/new", "agents/syncer.md", cwd=drifted.source.root)
    assert "held back agents/syncer.md" in done.stdout
    assert drifted.source.read("agents/reviewer.md") == "Review.\nTwice.\n"
    changed = drifted.project.git("status", "--porcelain").split()
    assert changed == ["M", ".opencode/agents/reviewer.md", "??", ".opencode/skills/new/"]


def test_a_credential_is_neither_shown_nor_adopted(mirror):
    mirror.share({"opencode.json": '{"key": ""}\n'}).copy.write({"opencode.json": f'{{"key": "{token()}"}}\x1b\n'})
    shown = "".join(mirror.run(*words).stdout for words in (["diff"], ["diff", "--format", "json"], ["adopt"]))
    assert token() not in shown and "\x1b" not in shown and "holds a credential" in shown
    assert token() not in mirror.source.read("opencode.json")


def test_with_no_history_nothing_is_overwritten(bare):
    bare.source.write({"same.md": "Same.\n", "a.md": "Ours.\n"})
    bare.copy.write({"same.md": "Same.\n", "a.md": "Theirs.\n"})
    assert [bare.run(action).returncode for action in ("sync", "adopt")] == [1, 1]
    assert (bare.source.read("a.md"), bare.copy.read("a.md")) == ("Ours.\n", "Theirs.\n")


def test_sync_makes_a_first_copy_but_keeps_out_of_an_unrelated_config(bare):
    bare.commit({"a.md": "Ours.\n"}).copy.write({"package.json": "{}", "b.md": "Theirs.\n"})
    assert bare.run("sync").returncode == 1 and "a.md" not in bare.copy.files()
    (bare.copy.root / "b.md").unlink()
    assert bare.run("sync").returncode == 0 and bare.copy.read("a.md") == "Ours.\n"


def test_a_declared_pair_from_a_subfolder(bare, home):
    bare.declare("~/.claude", ".claude").project.commit({".claude/agents/a.md": "A.\n", "src/x.py": "", "doc/y": ""})
    assert bare.run("sync", cwd=bare.project.root / "src").returncode == 0
    assert Folder(home / ".claude").files() == {"agents/a.md": b"A.\n"}
    assert bare.project.memlint("undo", cwd=bare.project.root / "doc").returncode == 0
    assert Folder(home / ".claude").files() == {}


def test_the_advice_works_from_where_it_was_given(drifted, tmp_path):
    for finding in Folder(tmp_path).findings("work"):
        Folder(tmp_path).run(*finding["help"].split("`")[1].split())
    assert drifted.findings() == {}


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["synk"], "did you mean `sync`"),
        (["adopt", "README.md"], "not in a mirror's source"),
        (["adopt", ".opencode/typo.md"], "no such file"),
    ],
)
def test_usage_errors(mirror, words, complaint):
    done = mirror.run(*words)
    assert done.returncode == 2 and complaint in done.stderr


def test_no_mirror_here(bare):
    done = bare.run()
    assert done.returncode == 2 and "[[mirror]]" in done.stderr


def test_an_adopted_edit_is_safe_to_overwrite_only_while_the_source_has_it(drifted):
    drifted.run("adopt")
    drifted.source.write({SKILL: drifted.source.read(SKILL) + "And dated.\n"})
    assert "stale" in drifted.findings()[SKILL].message
    drifted.project.git("restore", ".")
    assert "edited" in drifted.findings()[SKILL].message


def test_the_report_counts_what_sync_clears_apart_from_what_needs_attention(drifted):
    before = drifted.project.memlint().stdout
    assert "1 can be fixed automatically; 1 needs your attention (mirror-drift).\nNext: `memlint mirror sync`" in before
    drifted.run("sync")
    after = drifted.project.memlint().stdout
    assert "can be fixed" not in after and "1 needs your attention (mirror-drift)" in after
