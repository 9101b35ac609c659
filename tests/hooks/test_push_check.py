"""The push hook searches the commits that it would push, and the git hook names the conflicts that it lets through."""

import pytest

from harness import GOTCHA, note, token
from memlint.hooks.git_commit import before_commit
from memlint.hooks.git_push import push
from syncing import APP, add_to_remote, is_pushed

pytestmark = pytest.mark.usefixtures("in_process")

LEAKY = note(f"{GOTCHA}\n- The bot uses {token()}.")
OTHER = "repos/other.md"


@pytest.fixture
def clone(folder, remote):
    """Without hooks, so its commits are as unchecked as those of a rebase."""
    folder.git("clone", "-q", remote, ".")
    return folder


def deleted_later(clone):
    clone.commit({APP: LEAKY}).commit({APP: note()})


def in_a_rebase(clone):
    clone.git("checkout", "-qb", "side")
    clone.commit({APP: note("- Theirs.")}).git("checkout", "-q", "main")
    assert clone.commit({APP: note("- Ours.")}).run("git", "rebase", "side").returncode
    clone.write({APP: LEAKY}).git("add", "-A")
    clone.git("-c", "core.editor=true", "rebase", "--continue")


def in_a_merge(clone):
    clone.git("checkout", "-qb", "side")
    clone.commit({OTHER: note()}).git("checkout", "-q", "main")
    clone.git("merge", "--no-ff", "--no-commit", "side")
    clone.commit({APP: LEAKY})


def in_mixed_encodings(clone):
    clone.commit({APP: note().encode() + LEAKY.encode("utf-16")})


def in_a_message(clone):
    clone.git("commit", "--allow-empty", "-m", f"Use {token()}")


def with_a_broken_config(clone):
    clone.commit({APP: LEAKY, "memlint.toml": "[["})


@pytest.mark.parametrize(
    "leak", [deleted_later, in_a_rebase, in_a_merge, in_mixed_encodings, in_a_message, with_a_broken_config]
)
def test_a_secret_in_an_unpushed_commit_stops_the_push(clone, leak):
    before = clone.git("ls-remote")
    leak(clone)
    failure = push(str(clone.root))
    assert "holds a GitHub token" in failure and token()[4:12] not in failure and clone.git("ls-remote") == before


def test_doctor_names_the_commit_and_the_push_works_once_it_is_mended(clone):
    push(str(clone.commit({APP: LEAKY}).root))
    report = clone.memlint("doctor", ".").stdout
    assert f"commit {clone.git('rev-parse', 'HEAD')[:7]} holds" in report and "push origin" not in report
    clone.write({APP: note("- Mended.")}).git("commit", "-qa", "--amend", "--no-edit")
    assert push(str(clone.root)) is None and is_pushed(clone)


def test_a_secret_that_the_remote_has_or_a_comment_excuses_stops_nothing(clone, remote):
    add_to_remote(remote, {APP: LEAKY})
    clone.git("pull", "-q")
    clone.git("mv", APP, OTHER)
    sample = note(f"- A sample: {token()[::-1][:36].join(['ghp_', ''])}")
    clone.commit().commit({APP: sample}).commit({APP: f"{sample[:-1]} <!-- memlint: ignore secret -->\n"})
    assert push(str(clone.root)) is None and is_pushed(clone)


def test_a_first_push_is_searched_whole_and_sets_the_upstream(folder, tmp_path):
    folder.git("init", "-q", "--bare", tmp_path / "empty.git")
    folder.commit({APP: LEAKY}).git("remote", "add", "origin", tmp_path / "empty.git")
    assert f"{APP}:11" in push(str(folder.root))
    folder.write({APP: note()}).git("commit", "-qa", "--amend", "--no-edit")
    assert push(str(folder.root)) is None and is_pushed(folder)


def test_the_git_hook_says_that_it_lets_conflict_markers_through(clone):
    conflict = f"<<<<<<< HEAD\n{GOTCHA}\n=======\n- Theirs.\n>>>>>>> side"
    clone.write({APP: note(conflict), OTHER: note(f"```\n{conflict}\n```")}).git("add", "-A")
    messages, blocked = before_commit()
    assert not blocked and len(messages) == 1 and f"conflict markers in {APP}:10;" in messages[0]


def test_a_merge_conflict_inside_a_code_block_is_named_too(clone):
    clone.commit({APP: note("```\nbase\n```")}).git("checkout", "-qb", "side")
    clone.commit({APP: note("```\ntheirs\n```")}).git("checkout", "-q", "main")
    assert clone.commit({APP: note("```\nours\n```")}).run("git", "merge", "side").returncode
    clone.git("add", "-A")
    assert f"conflict markers in {APP}:11;" in before_commit().messages[0]


def test_a_file_too_big_to_search_is_pushed_only_if_it_is_excluded(clone, monkeypatch):
    monkeypatch.setattr("memlint.errors.FILE_BYTES", 2000)
    clone.commit({"dump.txt": "word " * 500})
    assert "dump.txt, which could not be searched" in push(str(clone.root)) and not is_pushed(clone)
    assert "`exclude`" in clone.memlint("doctor", "--dir", ".").stdout
    clone.commit({"memlint.toml": 'exclude = ["dump.txt"]\n'})
    assert push(str(clone.root)) is None and is_pushed(clone)


def test_what_a_large_file_pointer_stands_for_is_searched(clone):
    digest = "ab" * 32
    clone.commit({"dump.txt": f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 9\n"})
    assert "could not be searched" in push(str(clone.root))
    clone.write({f".git/lfs/objects/ab/ab/{digest}": LEAKY})
    assert "a GitHub token in dump.txt" in push(str(clone.root))


def test_doctor_advises_no_push_without_a_remote(folder, ready):
    ready.git("remote", "remove", "origin")
    report = folder.memlint("doctor").stdout
    assert "there is no remote called origin" in report and "not pushed" not in report
