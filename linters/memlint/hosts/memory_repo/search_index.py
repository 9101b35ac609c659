"""The memory plugin's search index, which the separate program `rag` builds."""

import os

from memlint.disk import files
from memlint.errors import MemlintError
from memlint.hosts.git_facts import git_folder
from memlint.hosts.unattended import run_unattended

FOLDER = ".rag"
NO_PROGRAM = "`rag` is not installed, so memory has keyword search only"
_BUILD_SECONDS = 600


def rag_program() -> str | None:
    """Never from the current folder, which may be a stranger's."""
    import shutil

    found = shutil.which("rag")
    return found if found and os.path.isabs(found) else None


def has_index(repo: str) -> bool:
    return os.path.isdir(os.path.join(repo, FOLDER))


def build_index(repo: str, program: str) -> None:
    if os.path.islink(target := os.path.join(repo, FOLDER)):
        raise MemlintError(f"{FOLDER} is a link, so `rag` was not run")
    try:
        done = run_unattended([program, "index", repo, "-o", target], repo, None, _BUILD_SECONDS)
    except OSError as error:
        raise MemlintError(f"cannot run `rag`: {error.strerror}") from None
    if done.status is None:
        raise MemlintError(f"`rag index` did not finish in {_BUILD_SECONDS} seconds")
    if done.status:
        last_words = done.errors.strip().rpartition("\n")[2][:200]
        raise MemlintError(f"`rag index` failed: {last_words or f'exit code {done.status}'}")


def hide_from_git(repo: str) -> None:
    """Every save is a `git add -A`, which would commit the index."""
    path, line = os.path.join(git_folder(repo), "info", "exclude"), f"/{FOLDER}/".encode()
    lines = (files.current(path) or b"").splitlines()
    if line not in lines:
        files.replace(path, b"\n".join([*lines, line, b""]))
