import os
import re

import pytest

from harness import DUMP, GOTCHA, Folder, note, token, topic
from memlint.hooks.git_install import install
from syncing import APP, JUNK

OTHER, TWIN = "technical/docker.md", "repos/app.md"
FAULTY = note(f"{JUNK}\n\n{GOTCHA}\n- Carts expire after a day.")
OVERSIZE = note("\n".join([GOTCHA, *(DUMP.format(n=n).replace("export", f"tab{n}") for n in range(1, 30))]))
UNSURE = "- [2026-03-04, PR#90] Moved the avatar menu to the header."
SECRET = note(f"- Deploy with {token()}.")


@pytest.fixture
def repo(folder):
    folder.commit({APP: note(), OTHER: note(), "memlint.toml": 'max-file-size = "2KB"\n'})
    install(str(folder.root))
    folder.git("config", "memlint.push", "false")
    return folder


def at_head(repo, name=APP):
    return repo.git("show", f"HEAD:{name}")


def is_clean(repo):
    return repo.git("status", "--porcelain") == ""


def is_compacted(repo):
    return "Merged to main" not in at_head(repo) and len(at_head(repo).encode()) <= 2048


def has_archive(repo):
    return ".memlint/archive/" in repo.git("ls-tree", "-r", "HEAD")


def try_commit(repo, files):
    repo.write(files).git("add", "-A")
    return repo.run("git", "commit", "-m", "save")


@pytest.mark.parametrize("how", [["-a"], [APP], ["--amend", "-a"]], ids=" ".join)
def test_every_way_to_commit_is_compacted_with_its_archive(repo, how):
    repo.write({APP: OVERSIZE}).git("commit", "-m", "save", *how)
    assert is_compacted(repo) and GOTCHA in at_head(repo) and "PR#29" in at_head(repo)
    assert has_archive(repo) and is_clean(repo)


def commit_unchecked(repo, files):
    repo.write(files).git("add", "-A")
    repo.git("commit", "--no-verify", "-m", "old")


def test_below_the_limit_only_new_and_certain_changelog_goes_and_the_rest_is_named(repo):
    old, new = DUMP.format(n=1), DUMP.format(n=2).replace("export", "import")
    commit_unchecked(repo, {APP: note(f"{GOTCHA}\n{old}")})
    done = try_commit(repo, {APP: note(f"{JUNK}\n\n{GOTCHA}\n{old}\n{new}\n{UNSURE}").replace("\n", "\r\n")})
    text = at_head(repo)
    assert JUNK not in text and new not in text and "PR#2" in text and has_archive(repo) and is_clean(repo)
    line = text.splitlines().index(old) + 1
    assert UNSURE in text and f"{APP}:{line + 1}, {line}: changelog-dump" in done.stderr


def test_the_entries_of_a_renamed_note_are_not_new(repo):
    commit_unchecked(repo, {OTHER: note(f"{GOTCHA}\n{DUMP.format(n=1)}")})
    repo.git("mv", OTHER, "technical/images.md")
    assert DUMP.format(n=1) in at_head(repo.commit(), "technical/images.md")


def test_a_restored_entry_stays(repo):
    repo.commit({APP: note(f"{GOTCHA}\n{DUMP.format(n=1)}")})
    [archive] = (repo.root / ".memlint/archive").iterdir()
    key = re.findall(r'"id": ?"(\w+)"', archive.read_text("utf-8"))[-1]
    assert repo.memlint("recall", "--restore", key).returncode == 0
    assert "Added the export button" in at_head(repo.commit())


def test_only_the_note_over_its_limit_gets_all_of_compact(repo):
    repo.commit({APP: f"{OVERSIZE}{UNSURE}\n", OTHER: note(f"{GOTCHA}\n{UNSURE}")})
    assert UNSURE not in at_head(repo) and UNSURE in at_head(repo, OTHER)


def test_an_index_over_its_limit_is_compacted(repo):
    topics = {f".claude/memory/t{n}.md": topic(f"t{n}", f"- Port {n} is taken.") for n in range(12)}
    index = "".join(f"- [t{n}](t{n}.md) — port {n}\n" for n in range(12))
    repo.commit({**topics, ".claude/memory/MEMORY.md": index, "memlint.toml": "max-index-lines = 10\n"})
    assert len(at_head(repo, ".claude/memory/MEMORY.md").splitlines()) <= 10 and is_clean(repo)
    assert "MEMORY-cold.md" in repo.git("ls-files")


def test_a_save_that_heals_to_nothing_still_lands(repo):
    assert try_commit(repo, {APP: note(f"{GOTCHA}\n{GOTCHA}")}).returncode == 0
    assert at_head(repo) == note()


def test_a_first_commit_in_a_code_project(folder):
    folder.git("init", "-q")
    assert "not pushed" in folder.memlint("hook", "install", "git").stdout
    name = ".claude/memory/очередь 1.md"
    folder.commit({"package.json": "{}", "README.md": f"{JUNK}\n{token()}\n", name: topic("q", f"{JUNK}\n\n{GOTCHA}")})
    assert JUNK not in at_head(folder, name) and JUNK in at_head(folder, "README.md") and is_clean(folder)


def test_a_partly_staged_file_is_healed_in_the_index_only(repo):
    repo.write({APP: OVERSIZE}).git("add", APP)
    edits = {APP: f"{OVERSIZE}- Not staged.\n", OTHER: FAULTY, "notes/untracked.md": FAULTY}
    repo.write(edits).git("commit", "-m", "save")
    assert is_compacted(repo) and "Not staged" not in at_head(repo) and has_archive(repo)
    assert at_head(repo, OTHER) == note() and "untracked" not in repo.git("ls-files")
    assert {name: repo.read(name) for name in edits} == edits


def test_committing_one_path_leaves_the_other_staged_file(repo):
    repo.write({APP: FAULTY, OTHER: FAULTY}).git("add", OTHER)
    repo.git("commit", "-m", "save", APP)
    assert repo.git("status", "--porcelain") == f"M  {OTHER}\n"


def test_twins_are_merged_whole(repo):
    repo.commit({TWIN: note("- Refunds need the original currency.")})
    assert "Refunds" in at_head(repo) and TWIN not in repo.git("ls-files") and has_archive(repo) and is_clean(repo)


def test_a_note_that_a_merge_takes_past_the_limit_is_compacted(repo):
    commit_unchecked(repo, {APP: note("\n".join(DUMP.format(n=n).replace("export", f"tab{n}") for n in range(20)))})
    repo.commit({TWIN: note("\n".join(f"- Port {8000 + n} belongs to the billing worker." for n in range(15)))})
    assert "Port 8014" in at_head(repo) and is_compacted(repo) and is_clean(repo)


@pytest.mark.parametrize("edited", [APP, TWIN])
def test_twins_wait_while_one_has_unstaged_edits(repo, edited):
    repo.write({TWIN: note("- Refunds need the original currency.")}).git("add", "-A")
    repo.write({edited: (text := f"{repo.read(edited)}- Not staged.\n")}).git("commit", "-m", "save")
    assert "Refunds" in at_head(repo, TWIN) and at_head(repo) == note() and repo.read(edited) == text


def test_the_archive_of_an_aborted_commit_goes_with_the_next(repo):
    assert repo.write({APP: OVERSIZE}).run("git", "commit", "-a", "-m", "").returncode
    repo.git("commit", "-a", "-m", "save")
    assert has_archive(repo) and is_clean(repo)


def test_a_merge_commit_in_a_linked_worktree(repo, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    repo.write({APP: FAULTY}).git("commit", "--no-verify", "-am", "theirs")
    side = Folder(tmp_path / "side")
    side.git("merge", "--no-ff", "--no-commit", "main")
    side.git("commit", "-m", "merge")
    assert JUNK not in at_head(side) and side.git("rev-parse", "HEAD^2") and is_clean(side)
    assert repo.read(APP) == FAULTY and is_clean(repo)


def test_converted_line_ends_are_no_unstaged_edit(repo):
    repo.git("config", "core.autocrlf", "true")
    name = ".claude/memory/queue.md"
    repo.commit({name: topic("queue", f"{JUNK}\n\n{GOTCHA}").replace("\n", "\r\n")})
    assert repo.read(name) == topic("queue").replace("\n", "\r\n") and is_clean(repo)


def test_a_secret_is_judged_as_staged(repo):
    repo.write({APP: SECRET}).git("add", "-A")
    done = repo.write({APP: FAULTY}).run("git", "commit", "-m", "save")
    assert done.returncode and f"{APP}:10" in done.stderr and token() not in done.stderr
    repo.git("add", "-A")
    repo.write({APP: SECRET}).git("commit", "-m", "save")


@pytest.mark.parametrize(
    "files",
    [{".env": f"KEY={token()}\n"}, {APP: f"Ключ: {token()}\n".encode("cp1251")}, {APP: SECRET, "memlint.toml": "[["}],
    ids=["no note", "legacy encoding", "broken config"],
)
def test_a_secret_stops_the_commit_wherever_it_is(repo, files):
    assert "holds a secret" in try_commit(repo, files).stderr


def test_an_ignore_comment_excuses_a_secret(repo):
    repo.commit({APP: note(f"<!-- memlint: ignore secret -->\n- The revoked {token()} is the sample.")})


def test_a_broken_config_lets_the_commit_through_and_doctor_says_so(repo):
    done = try_commit(repo, {APP: FAULTY, "memlint.toml": "[["})
    assert done.returncode == 0 and "not valid TOML" in done.stderr
    assert "could not fix the commit" in repo.memlint("doctor").stdout


def test_the_hook_needs_no_path_and_survives_without_memlint(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"].partition(os.pathsep)[2])
    assert JUNK not in at_head(repo.commit({APP: FAULTY, "memlint.py": "raise SystemExit(77)"}))
    repo.write({"../broken/memlint/__init__.py": "raise RuntimeError"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"))
    done = try_commit(repo, {APP: FAULTY})
    assert done.returncode == 0 and "not checked" in done.stderr
    repo.git("config", "memlint.python", tmp_path / "gone")
    assert try_commit(repo, {OTHER: FAULTY}).returncode == 0
