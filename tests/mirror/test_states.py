"""Each state, from real history."""

import os
import shutil

import pytest

from harness import Folder

pytestmark = pytest.mark.usefixtures("in_process")

posix = pytest.mark.skipif(os.name == "nt", reason="needs run bits, links or a shell script")


def test_stale_and_edited_name_the_side_and_the_command(drifted):
    stale, edited = drifted.project.findings()
    assert (stale["path"], stale["severity"], stale["fix"]) == (".opencode/agents/syncer.md", "warning", None)
    assert "stale" in stale["message"] and "Trust the source: `memlint mirror sync`" in stale["help"]
    assert "edited" in edited["message"] and "`memlint mirror adopt .opencode/skills/memory/SKILL.md`" in edited["help"]
    assert {finding.severity for finding in drifted.findings(declare_mirror=True).values()} == {"error"}
    assert {finding.severity for finding in drifted.declare().findings().values()} == {"error"}


def test_only_the_named_paths_count(drifted):
    assert list(drifted.findings(".opencode/agents")) == ["agents/syncer.md"]


def test_deleted_renamed_missing_and_own_files(mirror):
    mirror.share({"gone.md": "Gone.\n", "старое имя.md": "Moved.\n", "taken-over.md": "One.\n", "unsaved.md": "U.\n"})
    mirror.project.git("rm", "-q", ".opencode/gone.md", ".opencode/taken-over.md")
    mirror.project.git("mv", ".opencode/старое имя.md", ".opencode/新.md")
    mirror.commit({}).copy.write({"mine.md": "Mine.\n", "taken-over.md": "Two.\n"})
    (mirror.source.root / "unsaved.md").unlink()
    left_over = dict.fromkeys(["gone.md", "старое имя.md", "unsaved.md"], "left-over")
    assert mirror.states() == {**left_over, "新.md": "missing", "taken-over.md": "own"}
    assert set(mirror.findings()) == set(left_over)
    assert set(mirror.declare().findings()) == {*left_over, "新.md"}


def test_line_ends_are_no_drift_now_or_in_history(mirror):
    mirror.commit({"a.md": "1\n2\n", "b.md": "1\r\n2\n", "c.md": "1\n", "d.bin": b"\0\r\n"})
    mirror.commit({"b.md": "3\n", "c.md": "3\n"})
    mirror.copy.write({"a.md": "1\r\n2\r\n", "b.md": "1\n2\n", "c.md": "1\r\n", "d.bin": b"\0\n"})
    assert mirror.states() == {"b.md": "stale", "c.md": "stale", "d.bin": "edited"}


@posix
def test_a_lost_run_bit_is_drift_where_git_trusts_run_bits(mirror):
    mirror.share({"tools/run.sh": "true\n"})
    (mirror.source.root / "tools/run.sh").chmod(0o755)
    assert "run bit" in mirror.findings()["tools/run.sh"].message
    mirror.project.git("config", "core.fileMode", "false")
    assert mirror.findings() == {}


@posix
@pytest.mark.parametrize("name", ["agents/reviewer.md", "agents", ""])
def test_a_link_to_the_source_is_the_same(bare, name):
    bare.commit({"agents/reviewer.md": "Review.\n"}).declare()
    link = bare.copy.root / name
    link.parent.mkdir(parents=True)
    link.symlink_to(bare.source.root / name)
    result = bare.project.check()
    assert (result.findings, result.notices) == ([], [])


def test_generated_and_ignored_files_count_only_if_tracked(mirror):
    mirror.project.write({".gitignore": "*.local\n"})
    mirror.share({"package.json": "1\n", "kept.local": "1\n"})
    mirror.project.git("add", "-f", ".opencode/kept.local")
    names = ("bun.lock", ".gitignore", "node_modules/x/index.js", "mine.local")
    mirror.source.write(dict.fromkeys(names, "ours\n"))
    mirror.copy.write(dict.fromkeys((*names, "package.json", "kept.local"), "theirs\n"))
    assert set(mirror.declare().findings()) == {"package.json", "kept.local"}
    assert set(mirror.declare(more="exclude = ['*.json']").findings()) == {"kept.local"}


def test_an_override_of_an_unrelated_config_is_no_mirror(bare):
    stock = {"opencode.json": '{\n  "$schema": "https://opencode.ai/config.json"\n}\n', "agents/.gitkeep": ""}
    bare.share({**stock, ".gitignore": "node_modules\n"}).commit({"agents/a.md": "Ours.\n"})
    bare.copy.write({"agents/a.md": "Theirs.\n"})
    assert bare.findings() == bare.findings(declare_mirror=True) == {}
    assert bare.run().returncode == 0
    assert list(bare.declare().findings()) == ["agents/a.md"]


def test_no_copy_is_one_line_and_a_pass(bare):
    done = bare.commit({"a.md": "A.\n"}).declare().project.memlint()
    assert done.returncode == 0 and done.stderr.count("\n") == 1 and "does not exist" in done.stderr
    assert bare.run().returncode == 0


@pytest.mark.parametrize("target", [None, "~/.config/opencode", "$XDG_CONFIG_HOME/opencode"])
def test_xdg_config_home(drifted, tmp_path, monkeypatch, target):
    shutil.move(drifted.copy.root.parent, tmp_path / "config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    assert len((drifted.declare(target) if target else drifted).findings()) == 2


def test_without_history_the_direction_is_unknown(drifted, tmp_path):
    drifted.project.git("clone", "-q", "--depth=1", drifted.project.root.as_uri(), tmp_path / "shallow")
    shutil.copytree(drifted.source.root, tmp_path / "plain/.opencode")
    for name in ("shallow", "plain"):
        found = Folder(tmp_path / name).check().findings
        assert ["direction is unknown" in finding.message for finding in found] == [True, True]


def test_versions_from_merges_other_branches_and_amended_commits(mirror):
    git = mirror.project.git
    mirror.commit(dict.fromkeys(["merged.md", "branch.md", "amended.md"], "Base.\n"))
    git("switch", "-qc", "side")
    mirror.commit({"merged.md": "Side.\n"})
    git("switch", "-q", "main")
    mirror.commit({"merged.md": "Main.\n"}).project.run("git", "merge", "side")
    mirror.share({"merged.md": "Resolved.\n"}).commit({"merged.md": "Later.\n"})
    git("switch", "-q", "side")
    mirror.share({"branch.md": "Not merged.\n", "only-there.md": "New.\n"})
    git("switch", "-q", "main")
    mirror.share({"amended.md": "Draft.\n"}).source.write({"amended.md": "Final.\n"})
    git("commit", "-qa", "--amend", "--no-edit")
    assert mirror.states() == dict.fromkeys(["merged.md", "branch.md", "amended.md"], "stale")


def test_both_sides_changed(mirror):
    mirror.commit({"a.md": "One.\nTwo.\n"}).commit({"a.md": "One.\nTwo.\nThree.\n"})
    mirror.copy.write({"a.md": "Zero.\nOne.\nTwo.\n"})
    assert "changed too" in mirror.findings()["a.md"].message
    assert "`git diff` shows what to put back" in mirror.run("adopt").stdout


def test_two_folders_in_one_repo_and_a_pair_of_files(bare):
    project = bare.project.commit({"a/x.md": "1\n", "b/x.md": "1\n", "AGENTS.md": "1\n"})
    bare.copy.write({"AGENTS.md": "1\n"})
    bare.declare("b", "a", "[[mirror]]\nsource = 'AGENTS.md'\ntarget = '~/.config/opencode/AGENTS.md'\n")
    project.commit({"a/x.md": "2\n", "AGENTS.md": "2\n"})
    assert list(bare.findings()) == ["AGENTS.md", "a/x.md"]
    assert list(bare.findings("b/x.md", stores_only=True)) == ["a/x.md"]
    assert bare.run("sync").returncode == 0
    assert project.read("b/x.md") == bare.copy.read("AGENTS.md") == "2\n"


@posix
def test_git_calls_do_not_grow_with_the_files(mirror, tmp_path, monkeypatch):
    names = [f"{number}.md" for number in range(60)]
    mirror.commit(dict.fromkeys(names, "1\n")).commit(dict.fromkeys(names, "2\n"))
    mirror.copy.write({name: f"{number % 4}\n" for number, name in enumerate(names)})
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    assert len(mirror.findings()) == 45
    assert (tmp_path / "trace").read_text().count("built-in: git") <= 12
