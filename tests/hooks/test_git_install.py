import os

import pytest

from harness import GOTCHA, Folder, note
from syncing import APP, JUNK, eventually, is_pushed, write_script

pytestmark = pytest.mark.usefixtures("in_process")

FAULTY = {APP: note(f"{JUNK}\n\n{GOTCHA}\n- Carts expire after a day.")}


@pytest.fixture
def repo(folder):
    folder.commit({APP: note()}).git("config", "memlint.push", "false")
    return folder


def install(repo, *options):
    done = repo.memlint("hook", "install", "git", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def heals(repo):
    return JUNK not in repo.commit(FAULTY).git("show", f"HEAD:{APP}")


def listing(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "script",
    [
        "#!/usr/bin/env python3\nopen('.git/ran', 'a').write('pre-commit\\n')\n",
        '#!/usr/bin/env sh\nbasename "$0" >> .git/ran\n',
    ],
    ids=["python", "dispatcher"],
)
def test_another_hook_still_runs_and_comes_back(repo, script):
    write_script(repo.root / ".git/hooks/pre-commit", script)
    before = listing(repo.root / ".git/hooks")
    assert "kept" in install(repo) and "Already" in install(repo)
    assert heals(repo) and repo.read(".git/ran") == "pre-commit\n"
    install(repo, "--remove")
    assert listing(repo.root / ".git/hooks") == before and "memlint" not in repo.read(".git/config")


def test_another_hook_may_still_refuse(repo):
    write_script(repo.root / ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    install(repo)
    assert repo.run("git", "commit", "--allow-empty", "-m", "save").returncode


@pytest.mark.parametrize("framework_first", [True, False])
def test_it_lives_beside_pre_commit(repo, framework_first):
    hook = "{id: mark, name: mark, entry: touch .git/ran, language: system, pass_filenames: false}"
    repo.commit({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    if not framework_first:
        install(repo)
    assert repo.run("pre-commit", "install").returncode == 0
    theirs = repo.read(".git/hooks/pre-commit")
    assert ("Already" in install(repo)) != framework_first
    assert repo.read(".git/hooks/pre-commit") == theirs
    assert heals(repo) and (repo.root / ".git/ran").exists()


def test_a_shared_hooks_path_acts_only_where_it_was_installed(repo, tmp_path):
    repo.git("config", "--global", "core.hooksPath", tmp_path / "shared hooks")
    other = Folder(tmp_path / "other").commit({APP: note()})
    install(repo)
    assert heals(repo) and not heals(other)
    install(other)
    install(repo, "--remove")
    assert "pre-commit" in os.listdir(tmp_path / "shared hooks")
    install(other, "--remove")
    assert os.listdir(tmp_path / "shared hooks") == []


def test_the_silent_push_is_replaced_and_the_commit_does_not_wait(folder, remote, tmp_path):
    folder.git("clone", "-q", remote, ".")
    write_script(folder.root / ".git/hooks/post-commit", "#!/bin/bash\ngit push origin master 2>/dev/null || true\n")
    gate = tmp_path / "gate"
    wait = f'for _ in $(seq 1200); do [ -e "{gate}" ] && break; sleep 0.05; done'
    write_script(remote / "hooks/pre-receive", f"#!/bin/sh\n{wait}\n")
    assert "replaced" in install(folder)
    folder.commit(FAULTY).commit({"notes/later.md": note()})
    assert not is_pushed(folder)
    gate.touch()
    eventually(lambda: is_pushed(folder))


def test_outside_a_repository_it_says_so(folder):
    assert "not in a git repository" in folder.memlint("hook", "install", "git").stderr
    assert folder.memlint("hook", "git").returncode == 0


def prepare_husky(repo):
    """Write husky's generated folder anew, as `npm install` does."""
    repo.write({".husky/_/.gitignore": "*"}).git("config", "core.hooksPath", ".husky/_")
    for hook in ("pre-commit", "post-commit"):
        write_script(repo.root / ".husky/_" / hook, f"#!/bin/sh\n[ ! -f .husky/{hook} ] || sh -e .husky/{hook}\n")


@pytest.mark.parametrize("is_prepared", [True, False], ids=["prepared", "new clone"])
def test_the_hook_outlives_huskys_next_install(repo, is_prepared):
    theirs = "echo ran > .git/ran\n"
    repo.commit({".husky/pre-commit": theirs})
    if is_prepared:
        prepare_husky(repo)
    install(repo)
    prepare_husky(repo)
    assert heals(repo) and repo.read(".git/ran") == "ran\n"
    assert "Already" in install(repo) and "hooks are installed" in repo.memlint("doctor", "--dir", ".").stdout
    repo.git("config", "memlint.python", "/usr/bin/false")
    assert not heals(repo)  # The commit goes ahead, though husky stops at any failing command.
    install(repo, "--remove")
    assert listing(repo.root / ".husky") == {"pre-commit": theirs.encode()}


def test_doctor_names_a_hook_that_another_version_wrote(repo):
    install(repo)
    repo.write({".git/hooks/post-commit": repo.read(".git/hooks/post-commit").replace("--background", "")})
    assert "hook outdated: post-commit" in repo.memlint("doctor", "--dir", ".").stdout
    install(repo)
    assert "outdated" not in repo.memlint("doctor", "--dir", ".").stdout


def test_nothing_is_pushed_when_memlint_cannot_start(repo, remote):
    install(repo)
    repo.git("remote", "add", "origin", remote)
    repo.git("checkout", "-qb", "side")
    repo.git("config", "memlint.push", "true")
    repo.git("config", "memlint.python", "/usr/bin/false")
    assert "is not pushed" in repo.run("git", "commit", "--allow-empty", "-m", "save").stderr
    assert "side" not in repo.git("ls-remote", "origin")
