"""`memlint setup`: clone or update the memory repo and make it ready, in six steps that are safe to repeat."""

import os
from collections.abc import Iterator

from memlint.commands import memory_repo
from memlint.commands.memory_repo import Diagnosis, note, ok, problem
from memlint.disk import files
from memlint.errors import MemlintError
from memlint.hooks import git_install, git_judge
from memlint.hooks.git_install import PUSH_KEY
from memlint.system.git import GitError, Repo
from memlint.system.paths import find_program, shown
from memlint.system.remote import RemoteError, cause_in
from memlint.units import counted

STEPS = ("folder", "sync", "origin", "hooks", "index", "status")


def set_up(folder: str, remote: str, seconds: float, judge: str | None = None) -> Iterator[Diagnosis]:
    """One result for each of `STEPS`. Raises `MemlintError` if there is no repository to go on with."""
    made, advice = _make_folder(folder), memory_repo.plugin_advice(folder)
    yield note(f"{made.text}, but {advice}") if advice else made
    is_new = not os.listdir(folder)
    cloned = memory_repo.clone(folder, remote, seconds) if is_new else ""
    memory_repo.check_out_with_lf(folder)
    before = Repo(folder).commit("HEAD")
    corrected = memory_repo.correct_origin(folder, remote)  # Before the pull, so that a wrong remote is never pulled.
    yield ok(cloned) if is_new else _pull(folder, seconds)
    yield ok(corrected)
    yield _install_hooks(folder, judge)
    yield _index(folder, has_news=Repo(folder).commit("HEAD") != before)
    yield _status(folder)


def _make_folder(folder: str) -> Diagnosis:
    if not os.path.lexists(folder):
        try:
            files.make_folder(folder)
        except OSError as error:
            raise MemlintError(f"{shown(folder)}: cannot make this folder: {error.strerror}") from None
        return ok(f"made {folder}")
    if not os.path.isdir(folder):
        raise MemlintError(f"{shown(folder)} is a file, not a folder; choose another with --dir")
    if os.listdir(folder) and not is_repository(folder):
        raise MemlintError(
            f"{folder} is not empty and is not a git repository; nothing was changed. "
            "Move it aside, run this again and copy its notes back in, or choose another folder with --dir."
        )
    return ok(folder)


def is_repository(folder: str) -> bool:
    """Raises `MemlintError` for one that git refuses, as it does another user's."""
    if not os.path.lexists(os.path.join(folder, ".git")):
        return False
    try:
        return Repo(folder).is_top()
    except GitError as error:
        raise MemlintError(f"{folder}: {cause_in(str(error))}") from None


def _pull(repo: str, seconds: float) -> Diagnosis:
    try:
        return ok(memory_repo.pull(repo, seconds))
    except RemoteError as error:
        return note(f"cannot reach the remote, so working offline with the local copy: {error}")
    except memory_repo.NotPulled as error:
        return problem(str(error))


def _install_hooks(repo: str, judge: str | None) -> Diagnosis:
    try:
        changed, remarks = git_install.install(repo)
    except MemlintError as error:
        return problem(str(error))
    if Repo(repo).setting(PUSH_KEY) is None:
        Repo(repo).configure(PUSH_KEY, "true")
    if judge:
        git_judge.set_judge(repo, judge)
        remarks.append(git_judge.describe_judge(repo))
    text = "; ".join([f"pre-commit and post-commit {'installed' if changed else 'are in place'}", *remarks])
    warning = git_install.rejection_warning(repo)
    return note(f"{text}, but {warning}") if warning else ok(text)


def _index(repo: str, has_news: bool) -> Diagnosis:
    git_install.hide_from_git(repo, f"/{memory_repo.RAG_FOLDER}/")
    if memory_repo.has_index(repo) and not has_news:
        return ok("the RAG index is there")
    if (program := find_program("rag")) is None:
        return note(memory_repo.NO_RAG)
    try:
        memory_repo.build_index(repo, program)
    except MemlintError as error:
        return note(str(error))
    return ok("built the RAG index")


def _status(repo: str) -> Diagnosis:
    git = Repo(repo)
    branch = git.branch()
    notes = sum(name.endswith(".md") for name in git.tracked())
    unpushed = git.count_ahead(git.commit("HEAD"), git.commit(f"refs/remotes/origin/{branch}"))
    changes = len(git.status() or ())
    parts = [f"{counted(notes, 'note')} on {branch or 'a detached HEAD'}"]
    parts += [f"{counted(unpushed, 'commit')} not pushed"] if unpushed else []
    parts += [counted(changes, "uncommitted change")] if changes else []
    return ok(", ".join(parts if parts[1:] else [*parts, "nothing to commit or push"]))
