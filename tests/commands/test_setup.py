import os
import socket

import pytest

from harness import Folder, note, posix_only
from memlint.system.remote import without_pieces_of_passwords
from syncing import APP, add_to_remote, eventually, is_pushed, make_remote, write_script

pytestmark = pytest.mark.usefixtures("in_process")

DOCKER = "technical/docker.md"


def state(repo):
    private = [repo.root / ".git" / name for name in ("config", "info/exclude")]
    private += sorted((repo.root / ".git/hooks").iterdir())
    return repo.files(), repo.git("for-each-ref"), {path.name: path.read_bytes() for path in private}


def commit_unhooked(repo, files):
    repo.write(files).git("add", "-A")
    repo.git("-c", "core.hooksPath=none", "commit", "-qm", "local")


def test_without_a_remote_it_fails_by_name_and_touches_nothing(folder, home):
    done = folder.memlint("setup")
    assert done.returncode == 2 and "OPENCODE_MEMORY_REMOTE" in done.stderr
    assert not (home / ".local").exists()


def test_three_runs_give_one_result(folder, home, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCODE_MEMORY_REMOTE", str(make_remote(tmp_path / "remote.git", "trunk")))
    repo, states = Folder(home / ".local/share/opencode/opencode-memory"), []
    for _ in range(3):
        done = folder.run("memlint", "setup")
        assert done.returncode == 0
        assert [line[:5] for line in done.stdout.splitlines()] == [f"[{n}/6]" for n in range(1, 7)]
        states.append(state(repo))
    assert states[0] == states[1] == states[2]
    assert "1 note on trunk" in done.stdout


def test_an_empty_remote_gets_the_first_save(folder, memory, tmp_path):
    make_remote(tmp_path / "empty.git", "master", {})
    for _ in range(2):
        assert folder.memlint("setup", "--remote", "../empty.git").returncode == 0
    memory.commit({APP: note()})
    eventually(lambda: is_pushed(memory))


def test_a_clone_of_an_empty_remote_follows_the_branch_that_appears(folder, memory, tmp_path):
    remote = make_remote(tmp_path / "empty.git", "master", {})
    folder.memlint("setup", "--remote", remote)
    add_to_remote(remote, {APP: note()}, "notes")  # The remote's HEAD still names master.
    assert "1 note on notes" in folder.memlint("setup", "--remote", remote).stdout


def test_it_pulls_restores_a_hook_and_follows_a_new_default_branch(folder, ready, remote):
    add_to_remote(remote, {DOCKER: note()}, "trunk")
    Folder(remote).git("symbolic-ref", "HEAD", "refs/heads/trunk")
    (ready.root / ".git/hooks/post-commit").unlink()
    assert "pulled 1 commit into trunk" in folder.memlint("setup", "--remote", remote).stdout
    assert DOCKER in ready.files() and os.access(ready.root / ".git/hooks/post-commit", os.X_OK)


def test_a_wrong_origin_is_corrected_and_never_pulled(folder, ready, remote, tmp_path):
    folder.git("clone", "-q", "--bare", remote, wrong := tmp_path / "wrong.git")
    add_to_remote(wrong, {DOCKER: note()})
    ready.git("remote", "set-url", "origin", wrong)
    ready.git("remote", "set-url", "--push", "origin", wrong)
    assert "corrected" in folder.memlint("setup", "--remote", remote).stdout
    assert ready.git("remote", "get-url", "--push", "origin").strip() == str(remote)
    assert DOCKER not in ready.files()


def test_diverged_history_is_reported_and_left(folder, ready, remote):
    add_to_remote(remote, {DOCKER: note()})
    commit_unhooked(ready, {"notes/mine.md": note()})
    head = ready.git("rev-parse", "HEAD")
    done = folder.memlint("setup", "--remote", remote)
    assert done.returncode == 1 and "diverged" in done.stdout and "[6/6]" in done.stdout
    assert ready.git("rev-parse", "HEAD") == head


def test_a_pull_never_overwrites_an_uncommitted_edit(folder, ready, remote):
    add_to_remote(remote, {APP: note("- Theirs.")})
    ready.write({APP: note("- Mine.")}).git("config", "merge.autoStash", "true")
    done = folder.memlint("setup", "--remote", remote)
    assert done.returncode == 1 and "not pulled" in done.stdout
    assert ready.read(APP) == note("- Mine.")


def test_offline_keeps_a_clone_working_but_cannot_make_one(folder, ready, remote, tmp_path):
    remote.rename(tmp_path / "away")
    done = folder.memlint("setup", "--remote", remote)
    assert done.returncode == 0 and "offline" in done.stdout and APP in ready.files()
    done = folder.memlint("setup", "--remote", remote, "--dir", "new")
    assert done.returncode == 2 and "cannot clone" in done.stderr and os.listdir("new") == []


def test_a_silent_server_is_given_up_on_and_the_password_is_never_shown(folder, ready, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://me:hunter2@127.0.0.1:{server.getsockname()[1]}/acme/memory.git"
        runs = [
            folder.memlint(*command, "--remote", url, "--timeout", "0.2")
            for command in (["doctor"], ["setup"], ["setup", "--dir", "new"])
        ]
    assert all("no answer" in done.stdout + done.stderr for done in runs[1:])
    assert not any("hunter2" in done.stdout + done.stderr for done in runs)


@posix_only("its ssh is a shell script")
def test_ssh_is_told_not_to_ask(folder, memory, tmp_path, monkeypatch):
    write_script(tmp_path / "bin/ssh", f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\nexit 255\n')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    assert folder.memlint("setup", "--remote", "git@host.invalid:acme/memory.git").returncode == 2
    assert "BatchMode=yes" in (tmp_path / "calls").read_text()


def test_a_folder_with_other_files_is_refused(folder, memory, remote):
    memory.write({"mine.md": "- Keep me."})
    done = folder.memlint("setup", "--remote", remote)
    assert done.returncode == 2 and "not a git repository" in done.stderr
    assert os.listdir(memory.root) == ["mine.md"]


@pytest.mark.parametrize(
    ("body", "said"), [('[ "$1 $3" = "index -o" ] && mkdir "$4" && touch "$4/x"', "built"), ("exit 3", "warning")]
)
@posix_only("its rag is a shell script")
def test_rag_builds_an_index_that_git_ignores(folder, memory, remote, tmp_path, monkeypatch, body, said):
    write_script(tmp_path / "bin/rag", f"#!/bin/sh\n{body}\n")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    done = folder.memlint("setup", "--remote", remote)
    assert done.returncode == 0 and said in done.stdout.splitlines()[4]
    assert memory.git("status", "--porcelain") == ""


def test_a_password_that_git_misreads_is_hidden_too():
    errors = "fatal: unable to access 'https://w0rd@host.invalid/memory.git/'"
    assert "w0rd" not in without_pieces_of_passwords(errors, ["https://me:pass@w0rd@host.invalid/memory.git"])


@pytest.mark.parametrize("is_cloned", [False, True])
def test_notes_arrive_with_lf_where_git_would_write_crlf(folder, memory, remote, is_cloned):
    if is_cloned:
        folder.git("clone", "-q", remote, memory.root)
    folder.git("config", "--global", "core.autocrlf", "true")
    folder.memlint("setup", "--remote", remote)
    add_to_remote(remote, {DOCKER: note()})
    folder.memlint("setup", "--remote", remote)
    assert all(b"\r" not in memory.files()[name] for name in (APP, DOCKER)) and not memory.git("status", "-s")
