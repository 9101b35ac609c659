"""What is wrong with a memory repository, and the remedy for each fault. Nothing is changed."""

import os
from collections import Counter
from collections.abc import Iterator

from memlint.engine.findings import Finding
from memlint.engine.options import Options
from memlint.engine.run import run
from memlint.errors import MemlintError
from memlint.hosts.commits import installing, records
from memlint.hosts.commits.pushing import is_memory_repo, pushes
from memlint.hosts.commits.scripts import PYTHON_KEY
from memlint.hosts.git_facts import setting
from memlint.hosts.memory_repo import origin, search_index
from memlint.hosts.memory_repo.diagnosis import Diagnosis, note, ok, problem
from memlint.hosts.memory_repo.pulling import git_command
from memlint.hosts.memory_repo.setup import is_repository
from memlint.hosts.memory_repo.sync_checks import check_history, check_origin, setup_command
from memlint.rules.model import ERROR
from memlint.store import git
from memlint.store.config import Configs
from memlint.store.discovery import MIRROR_SOURCE
from memlint.store.paths import is_within, shell_word, shown
from memlint.store.recognition import is_shared_folder
from memlint.units import counted

_DRIFT = "mirror-drift"
_EXAMPLES = 3


def patient(given: str | None) -> str:
    """The folder that was named; else the current repository, if it is memory or there is no other; else setup's."""
    folder, here = origin.memory_folder(given), git.repo_root(os.getcwd())
    if given and os.path.isdir(folder) and (top := git.repo_root(folder)) and is_memory_repo(top):
        return top
    if given or os.environ.get(origin.FOLDER_VARIABLE) or here is None:
        return folder
    is_ours = is_memory_repo(here) or setting(here, PYTHON_KEY, "--local") is not None
    return here if is_ours else folder


def examine(repo: str, wanted: str | None, seconds: float | None) -> Iterator[Diagnosis]:
    if os.path.isdir(repo) and is_repository(repo):
        wanted = wanted or setting(repo, origin.REMOTE_KEY, "--local")
        is_synced = pushes(repo) or not is_shared_folder(repo)  # A code project's branches are its own business.
        yield from _check_hooks(repo)
        if is_synced:
            yield check_origin(repo, wanted)
            yield from check_history(repo, wanted or next(iter(origin.origin_urls(repo)), None), seconds)
        yield _check_changes(repo, is_synced)
        yield from _check_notes(repo)
        yield from _remarks(repo, wanted, is_synced)
    else:
        state = "is not a git repository" if os.path.exists(repo) else "does not exist"
        yield problem(f"{shown(repo)} {state}", f"Run {setup_command(repo, wanted)}, or name the folder with --dir.")
        yield from _check_mirror([], repo)


def _check_hooks(repo: str) -> Iterator[Diagnosis]:
    remedy = f"Run `memlint hook install git{'' if shown(repo) == '.' else f' --dir {shell_word(repo)}'}`."
    if missing := installing.missing_hooks(repo):
        yield problem(f"{'hook' if len(missing) == 1 else 'hooks'} missing: {', '.join(missing)}", remedy)
    elif not os.path.exists(python := setting(repo, PYTHON_KEY, "--local") or ""):
        yield problem(f"the hooks run memlint with {python}, which is gone", remedy)
    else:
        yield ok("the pre-commit and post-commit hooks are installed")


def _check_changes(repo: str, is_synced: bool) -> Diagnosis:
    """A save stages everything and commits at once, so whatever is staged was refused."""
    states = [line[0] for line in (git.answer(repo, "status", "--porcelain") or "").splitlines()]
    commit = (
        f"`{git_command(repo)} add -A && {git_command(repo)} commit -m 'memory: sync'`" if is_synced else "the commit"
    )
    if states and (blocked := records.events(repo, records.BLOCKED)):
        text = f"{counted(len(states), 'change')} left uncommitted by the commit blocked at {blocked[-1].when}"
        return problem(f"{text}: {blocked[-1].text}", f"Take the secret out and revoke it, then run {commit}.")
    if is_synced and (staged := sum(state not in " ?" for state in states)):
        text = f"{counted(staged, 'change')} staged but left uncommitted, as by a blocked commit"
        return problem(text, f"Run {commit} to see what stops it.")
    if is_synced and states:
        return note(f"{counted(len(states), 'uncommitted change')}, which the next save will commit")
    return ok("no commit is blocked")


def _check_notes(repo: str) -> Iterator[Diagnosis]:
    try:
        result = run([repo], Options(cache=False, stores_only=True))
    except MemlintError as error:
        yield problem(f"cannot lint: {error}", "Correct that; until then, the git hook fixes nothing.")
        return
    place = "" if shown(repo) == "." else f" {shell_word(repo)}"
    if errors := [found for found in result.findings if found.severity == ERROR and found.rule != _DRIFT]:
        rules = ", ".join(f"{count:,} {rule}" for rule, count in Counter(f.rule for f in errors).most_common())
        remedy = f"`memlint check{place}` lists them"
        if fixable := [error.fix for error in errors if error.fix]:
            remedy += f"; `memlint {'compact' if 'compact' in fixable else '--fix'}{place}` clears {len(fixable):,}"
        yield problem(f"{counted(len(errors), 'lint error')}: {rules}", f"{remedy}.")
    else:
        yield ok(f"no lint errors in {counted(result.files, 'file')}")
    yield from _check_mirror(result.findings, repo)


def _check_mirror(findings: list[Finding], repo: str) -> Iterator[Diagnosis]:
    """The mirrored config folder is usually in the current project, not in the memory repository."""
    here = os.getcwd()
    project = git.repo_root(here) or here
    try:
        if not is_within(project, repo):
            settings = Configs().at(here)
            places = [settings.folder] if settings.mirror else [os.path.join(project, MIRROR_SOURCE)]
            if os.path.isdir(places[0]):
                findings = findings + run(places, Options(select=(_DRIFT,), cache=False, stores_only=True)).findings
    except MemlintError as error:
        yield problem(f"cannot compare the mirror: {error}", "Correct that, and run `memlint mirror`.")
    if drifted := [finding.path for finding in findings if finding.rule == _DRIFT]:
        names = ", ".join(drifted[:_EXAMPLES]) + ", …" * (len(drifted) > _EXAMPLES)
        remedy = "`memlint mirror diff` shows it; `memlint mirror sync` or `adopt` settles it."
        yield problem(f"mirror drift in {counted(len(drifted), 'file')}: {names}", remedy)


def _remarks(repo: str, wanted: str | None, is_synced: bool) -> Iterator[Diagnosis]:
    for event in records.events(repo, records.FAILED):
        yield note(f"the git hook could not fix the commit at {event.when}: {event.text}")
    for event in (archived := records.events(repo, records.ARCHIVED)):
        remedy = "`memlint recall QUERY` searches the archive." if event is archived[-1] else ""
        yield note(f"the git hook archived {event.text} at {event.when}", remedy)
    if is_synced and search_index.rag_program() is None:
        yield note(search_index.NO_PROGRAM)
    elif is_synced and not search_index.has_index(repo):
        yield note("there is no RAG index", f"Run {setup_command(repo, wanted)}.")
