"""What the tests of `setup`, `doctor` and the git hooks share: a local remote, and clones of it."""

import time

from harness import Folder, note

APP = "repos/github.com/acme/app.md"
JUNK = "<!-- updated: 2026-05-01 PR#77 -->"


def make_remote(path, branch="main", files=None):
    """A bare repository with one commit, or with none if `files` is empty."""
    Folder(path.parent).git("init", "-q", "--bare", f"--initial-branch={branch}", path)
    if files != {}:
        add_to_remote(path, files or {APP: note()}, branch)
    return path


def add_to_remote(remote, files, branch="main"):
    """Commit as another machine would."""
    other = Folder(remote.with_name(f"{remote.name} elsewhere"))
    if not other.root.exists():
        Folder(remote.parent).git("clone", "-q", remote, other.root)
    other.commit(files).git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    path.chmod(0o755)


def eventually(condition):
    """For what a background push brings about. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_pushed(repo):
    return repo.run("git", "rev-parse", "@{upstream}").stdout == repo.git("rev-parse", "HEAD")
