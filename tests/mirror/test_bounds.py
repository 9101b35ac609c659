"""What a branch or a link cannot make memlint do."""

import os

import pytest

from harness import Folder
from memlint.errors import MemlintError

pytestmark = [
    pytest.mark.usefixtures("in_process"),
    pytest.mark.skipif(os.name == "nt", reason="needs links and pipes"),
]


def test_fix_only_reports_and_never_quotes_the_copy(drifted):
    before = drifted.declare().project.files(), drifted.copy.files()
    for words in (["--fix"], ["compact", "--format", "json"]):
        done = drifted.project.memlint(*words)
        assert done.returncode == 1 and "files small" not in done.stdout + done.stderr
    assert (drifted.project.files(), drifted.copy.files()) == before


def test_no_link_is_followed_out_of_either_tree(mirror, tmp_path):
    outside = Folder(tmp_path / "outside").write({"a.md": "Private.\n"})
    mirror.commit({"file.md": "Ours.\n", "folder/a.md": "Ours.\n", "folder/new.md": "Ours.\n"})
    mirror.copy.write({"leak.md": "Theirs.\n", "leaks/a.md": "Theirs.\n"})
    for link, name in ((mirror.copy.root / "file.md", "a.md"), (mirror.source.root / "leak.md", "a.md")):
        link.symlink_to(outside.root / name)
    for link in (mirror.copy.root / "folder", mirror.source.root / "leaks"):
        link.symlink_to(outside.root)
    result = mirror.commit({}).declare().project.check()
    assert result.findings == [] and "5 files not compared" in result.notices[0]
    named = [".opencode/file.md", ".opencode/leak.md", ".opencode/folder/a.md"]
    for words in (["diff"], ["sync", "--force"], ["adopt", "--force", *named]):
        assert "Private" not in mirror.run(*words).stdout
    assert outside.files() == {"a.md": b"Private.\n"}
    assert (mirror.source.read("file.md"), mirror.copy.read("leak.md")) == ("Ours.\n", "Theirs.\n")


def test_a_link_within_the_source_stands_for_its_file(mirror):
    (mirror.source.root / "alias.md").symlink_to("agents/reviewer.md")
    mirror.copy.write({"alias.md": "Review the diff.\n"})
    mirror.commit({}).share({"agents/reviewer.md": "Review.\n"})
    assert mirror.states() == {"alias.md": "stale"}


def test_a_folder_or_pipe_in_a_files_place_stays(mirror):
    mirror.commit({"a.md": "A.\n", "b.md": "B.\n", "c.md": "C.\n"}).copy.write({"a.md/mine": "Mine.\n"})
    os.mkfifo(mirror.copy.root / "b.md")
    assert "held back 2" in mirror.run("sync", "--force").stdout
    assert (mirror.copy.read("a.md/mine"), mirror.copy.read("c.md")) == ("Mine.\n", "C.\n")


@pytest.mark.parametrize("target", ["~", "~/.ssh", "~/.config", "~/.config/git", "~/.local/bin", "~/.claude/../.aws"])
def test_guarded_targets_are_not_read(bare, home, target):
    result = bare.commit({"config": "Ours.\n"}).declare(target).project.check()
    assert result.findings == [] and "--allow-target" in result.notices[0]


def test_a_guarded_target_needs_the_users_word(bare, home):
    keys = Folder(home / ".ssh").write({"config": "Private.\n"})
    bare.commit({"config": "Ours.\n", "extra": "Ours.\n"}).declare("~/.ssh")
    for words in (["diff"], ["sync", "--force"], ["adopt", "--force"]):
        done = bare.run(*words)
        assert (done.returncode, done.stdout) == (2, "")
    assert keys.files() == {"config": b"Private.\n"} and bare.source.read("config") == "Ours.\n"
    bare.run("sync", "--allow-target", "~/.ssh")
    assert keys.read("extra") == "Ours.\n"


@pytest.mark.parametrize(
    ("source", "target", "complaint"),
    [
        ("..", "copy", "outside the repository"),
        ("out", "copy", "outside the repository"),
        (".opencode", "out", "leads out of the repository"),
        (".opencode", ".git/hooks", "git's own folder"),
        (".git", "copy", "git's own folder"),
        (".opencode", ".", "inside the other"),
        ("typo", "copy", "does not exist"),
        (".opencode", "$TOKEN/x", "may start with"),
        (".opencode", "memlint.toml", "two folders, or two files"),
    ],
)
def test_tables_that_cannot_work(mirror, home, source, target, complaint):
    (mirror.project.root / "out").symlink_to(home / ".config")
    with pytest.raises(MemlintError, match=complaint):
        mirror.declare(target, source).findings()


def test_a_source_that_is_a_link_out_of_the_repo_is_no_pair(bare, tmp_path):
    bare.source.root.symlink_to(Folder(tmp_path / "outside").write({"a.md": "Private.\n"}).root)
    assert bare.commit({}).run("sync").returncode == 2 and not bare.copy.root.exists()


def test_two_projects_do_not_sync_to_one_copy(bare):
    bare.project.write({"one/.opencode/a.md": "1\n", "two/.opencode/a.md": "2\n"})
    done = bare.run("sync")
    assert done.returncode == 2 and "name one" in done.stderr and not bare.copy.root.exists()
