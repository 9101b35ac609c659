"""`memlint doctor`: what is wrong with a memory repo, and the remedy for each fault. Nothing is changed."""

import os
from collections import Counter
from collections.abc import Iterator

from memlint.commands import memory_repo
from memlint.commands.memory_repo import Diagnosis, git_command, note, ok, problem, rejoin_command
from memlint.commands.setup import is_repository
from memlint.engine.linter import Finding
from memlint.engine.options import Options
from memlint.engine.run import run
from memlint.engine.stores import global_stores, wiped_stores
from memlint.errors import MemlintError
from memlint.hooks import agent_install, git_install, git_judge, git_push
from memlint.hooks.git_install import PUSH_KEY, PYTHON_KEY
from memlint.hooks.git_push import auto_push_is_on, is_memory_repo, secret_to_push, upstream_of
from memlint.hooks.git_secrets import UNSEARCHED
from memlint.rules.rule import ERROR
from memlint.store.discover import MIRROR_SOURCE
from memlint.store.moved import stranded_memory
from memlint.store.project import WorkingFolder
from memlint.store.recognize import is_shared_folder
from memlint.store.settings import Configs
from memlint.system.git import Repo, repo_root
from memlint.system.paths import find_program, is_within, quoted, shell_word, shown
from memlint.system.remote import RemoteError, without_password
from memlint.units import counted

_DRIFT = "mirror-drift"
_EXAMPLES = 3


def diagnose(repo: str | None, wanted: str | None, seconds: float | None) -> Iterator[Diagnosis]:
    """Without a `repo`, the current project's stores are checked."""
    if repo is None:
        yield from _check_project()
    elif os.path.isdir(repo) and is_repository(repo):
        wanted = wanted or Repo(repo).setting(memory_repo.REMOTE_KEY, local=True)
        is_synced = auto_push_is_on(repo) or not is_shared_folder(repo)  # memlint does not sync a code project.
        yield from _check_hooks(repo)
        if is_synced:
            yield _check_origin(repo, wanted)
            yield from _check_history(repo, wanted or next(iter(memory_repo.origin_urls(repo)), None), seconds)
        yield _check_changes(repo, is_synced)
        yield from _check_judge(repo)
        yield from _check_notes(repo)
        yield from _remarks(repo, wanted, is_synced)
    else:
        state = "is not a git repository" if os.path.exists(repo) else "does not exist"
        yield problem(f"{shown(repo)} {state}", f"Run {_setup_command(repo, wanted)}, or name the folder with --dir.")
        yield from _check_mirror([], repo)
    for fault, remedy in (*stranded_memory(WorkingFolder(".")), *agent_install.installed_problems()):
        yield problem(fault, remedy)


def repo_to_check(given: str | None, wanted: str | None) -> str | None:
    """The folder that was named; else the current repository, if it is memory; else setup's.

    None for a user who has Claude Code and no sign of a memory repo.
    """
    folder, here = memory_repo.memory_folder(given), repo_root(os.getcwd())
    if given and os.path.isdir(folder) and (top := repo_root(folder)) and is_memory_repo(top):
        return top
    if given or os.environ.get(memory_repo.FOLDER_VARIABLE):
        return folder
    if here and (is_memory_repo(here) or Repo(here).setting(PYTHON_KEY, local=True) is not None):
        return here
    if wanted or os.path.exists(folder) or os.path.exists(agent_install.opencode_plugin_path(project=False)):
        return folder
    settings = (agent_install.claude_settings_path(project) for project in (False, True))
    return None if any(os.path.isdir(os.path.dirname(path)) for path in settings) else folder


def _check_project() -> Iterator[Diagnosis]:
    stores = global_stores(["."], Options())
    roots = [snapshot.store.root for snapshot in stores]
    wiped = wiped_stores(WorkingFolder("."), stores, Options())
    for snapshot in wiped:
        remedy = "If that was not meant, `memlint recall --global` lists them."
        yield note(f"all notes are gone from {shown(snapshot.store.root)}", remedy)
    if not (roots or wiped):
        yield note("this project has no memory yet")
    for root in roots:
        yield from _check_notes(root)


def _check_hooks(repo: str) -> Iterator[Diagnosis]:
    remedy = f"Run `memlint hook install git{'' if shown(repo) == '.' else f' --dir {shell_word(repo)}'}`."
    if missing := git_install.missing_hooks(repo):
        yield problem(f"{'hook' if len(missing) == 1 else 'hooks'} missing: {', '.join(missing)}", remedy)
    elif outdated := git_install.outdated_hooks(repo):
        yield problem(f"{'hook' if len(outdated) == 1 else 'hooks'} outdated: {', '.join(outdated)}", remedy)
    elif not os.path.exists(python := Repo(repo).setting(PYTHON_KEY, local=True) or ""):
        yield problem(f"the hooks run memlint with {python}, which is gone", remedy)
    else:
        yield ok("the pre-commit and post-commit hooks are installed")
    if warning := git_install.rejection_warning(repo):
        yield note(warning)


def _check_origin(repo: str, wanted: str | None) -> Diagnosis:
    urls, remedy = memory_repo.origin_urls(repo), f"Run {_setup_command(repo, wanted)}."
    if not urls:
        return problem("there is no remote called origin, so memory stays on this machine", remedy)
    if wanted and not memory_repo.is_same_remote(repo, urls[0], wanted):
        return problem(without_password(f"wrong remote: origin is {urls[0]} instead of {wanted}"), remedy)
    if wanted and (strays := memory_repo.stray_push_urls(repo, wanted)):
        return problem(without_password(f"wrong remote: pushes go to {strays[0]} instead of {wanted}"), remedy)
    return ok(without_password(f"origin is {urls[0]}"))


def _check_history(repo: str, wanted: str | None, seconds: float | None) -> Iterator[Diagnosis]:
    """With `seconds` None, the remote is not asked, and the last fetch or push stands for it."""
    git = Repo(repo)
    if (branch := git.branch()) is None:
        remedy = f"Finish the rebase or switch to a branch; see `{git_command(repo)} status`."
        yield problem("HEAD is on no branch, so commits are not pushed", remedy)
        return
    upstream, unreachable = upstream_of(repo, branch), ""
    ours, last_seen = git.commit("HEAD"), git.commit(upstream.tracking_ref)
    theirs = last_seen
    if seconds and git.setting(f"remote.{upstream.remote}.url"):
        try:
            heads = git.remote_heads(upstream.remote, seconds, branch)
            theirs = heads.commits.get(branch)
            if heads.default not in (None, branch):
                text = f"this is branch {branch}, but other machines follow {heads.default}"
                yield note(text, f"Run {_setup_command(repo, wanted)}.")
        except RemoteError as error:
            unreachable = f"cannot reach the remote: {error}"
    is_fetched = theirs is None or git.commit(theirs) is not None
    pushed = theirs if is_fetched else last_seen
    ahead = git.count_ahead(ours, pushed)
    is_behind = not is_fetched or git.count_ahead(theirs, ours) > 0
    if ahead and ours and (place := secret_to_push(repo, ours, [pushed] if pushed else [])):
        remedy = "Revoke it, and take it out of that commit with `git commit --amend` or `git rebase -i`."
        if place.endswith(UNSEARCHED):
            remedy = "Take it out of that commit, or if it holds no secret, list it under `exclude` in the config."
        yield problem(f"{counted(ahead, 'commit')} not pushed: {place}", remedy)
    elif ahead and is_behind:
        text = f"the history has diverged: {counted(ahead, 'commit')} not pushed, and the remote has others"
        yield problem(text, f"Run {rejoin_command(repo, *upstream)}.")
    elif ahead and not git.setting(f"remote.{upstream.remote}.url"):
        return  # There is nowhere to push to, which the check of origin has said.
    elif ahead:
        yield _not_pushed(repo, ahead, unreachable)
    elif unreachable:
        yield note(f"nothing waits to be pushed, but memlint {unreachable}")
    elif is_behind:
        yield note("the remote has newer commits", f"Run {_setup_command(repo, wanted)} to pull them.")
    else:
        yield ok(f"every commit on {branch} is pushed")


def _not_pushed(repo: str, count: int, unreachable: str) -> Diagnosis:
    remedy = f"`{git_command(repo)} push origin HEAD`"
    failures = [
        f"the push at {event.when} failed: {event.text}" for event in git_push.events(repo, git_push.NOT_PUSHED)
    ]
    if cause := failures[-1] if failures else unreachable:
        remedy = f"Once the remote is reachable and lets you in, run {remedy}; the next commit tries again too."
    elif auto_push_is_on(repo):
        cause, remedy = "no push has finished since", f"Run {remedy}."
    else:
        cause, remedy = "automatic pushing is off", f"Run {remedy}, and `{git_command(repo)} config {PUSH_KEY} true`."
    return problem(f"{counted(count, 'commit')} not pushed: {cause}", remedy)


def _check_changes(repo: str, is_synced: bool) -> Diagnosis:
    """A save stages everything and commits at once, so whatever is staged was refused."""
    states = [line[0] for line in Repo(repo).status() or ()]
    commit = (
        f"`{git_command(repo)} add -A && {git_command(repo)} commit -m 'memory: sync'`" if is_synced else "the commit"
    )
    if states and (blocked := git_push.events(repo, git_push.BLOCKED)):
        text = f"{counted(len(states), 'change')} left uncommitted by the commit blocked at {blocked[-1].when}"
        return problem(f"{text}: {blocked[-1].text}", f"Take the secret out and revoke it, then run {commit}.")
    if is_synced and (staged := sum(state not in " ?" for state in states)):
        text = f"{counted(staged, 'change')} staged but left uncommitted, as by a blocked commit"
        return problem(text, f"Run {commit} to see what stops it.")
    if is_synced and states:
        return note(f"{counted(len(states), 'uncommitted change')}, which the next save will commit")
    return ok("no commit is blocked")


def _check_judge(repo: str) -> Iterator[Diagnosis]:
    if (judge := git_judge.judge_of(repo)) is None:
        return
    started, done = git_push.events(repo, git_judge.STARTED), git_push.events(repo, git_judge.DONE)
    failures = git_judge.failures(repo, judge)
    for event in started:
        state = "is running" if git_judge.is_running(repo) else "was cut short; the next commit starts it again"
        yield note(f"the review of {event.text}, started at {event.when}, {state}")
    for event in done:
        yield ok(f"the review at {event.when}: {event.text}")
    for event in failures:
        remedy = "A commit tries again an hour later, or at once after `memlint hook install git --with COMMAND`."
        yield problem(f"the review at {event.when} failed: {event.text}", remedy)
    if not (started or done or failures):
        yield ok("a judge is set, and has had no note to review")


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
    project = repo_root(here) or here
    try:
        if not is_within(project, repo):
            settings = Configs().at(here)
            places = [settings.folder] if settings.mirror else [os.path.join(project, MIRROR_SOURCE)]
            if os.path.isdir(places[0]):
                findings = findings + run(places, Options(only=(_DRIFT,), cache=False, stores_only=True)).findings
    except MemlintError as error:
        yield problem(f"cannot compare the mirror: {error}", "Correct that, and run `memlint mirror`.")
    if drifted := [finding.path for finding in findings if finding.rule == _DRIFT]:
        names = ", ".join(drifted[:_EXAMPLES]) + ", …" * (len(drifted) > _EXAMPLES)
        remedy = "`memlint mirror diff` shows it; `memlint mirror sync` or `adopt` settles it."
        yield problem(f"mirror drift in {counted(len(drifted), 'file')}: {names}", remedy)


def _remarks(repo: str, wanted: str | None, is_synced: bool) -> Iterator[Diagnosis]:
    for event in git_push.events(repo, git_push.FAILED):
        yield note(f"the git hook could not fix the commit at {event.when}: {event.text}")
    for event in (archived := git_push.events(repo, git_push.ARCHIVED)):
        remedy = "`memlint recall QUERY` searches the archive." if event is archived[-1] else ""
        yield note(f"the git hook archived {event.text} at {event.when}", remedy)
    if is_synced and (advice := memory_repo.plugin_advice(repo)):
        yield note(advice)
    if is_synced and not memory_repo.has_index(repo):
        remedy = f"Run {_setup_command(repo, wanted)}." if find_program("rag") else f"{memory_repo.NO_RAG}."
        yield note(f"there is no RAG index in {memory_repo.index_folder(repo)}", remedy)


def _setup_command(repo: str, remote: str | None) -> str:
    """The `memlint setup` command to suggest, with only the options that it needs."""
    words = ["memlint setup"] + ([] if repo == memory_repo.memory_folder(None) else [f"--dir {shell_word(repo)}"])
    if remote is None or remote != memory_repo.wanted_remote(None):
        can_be_pasted = remote and "***" not in without_password(remote)
        words.append(f"--remote {quoted(remote) if remote and can_be_pasted else 'URL'}")
    return f"`{' '.join(words)}`"
