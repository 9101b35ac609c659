"""Ask the agent, once, to review a note that its save took over the limit. Where a judge does that, say nothing."""

from datetime import date

from memlint.engine.linter import Finding, Linter
from memlint.engine.options import Options
from memlint.hooks import git_push
from memlint.hooks.git_install import missing_hooks
from memlint.hooks.git_judge import judge_of
from memlint.hooks.limits import oversize_notes
from memlint.report.terminal import printable, safe
from memlint.store.discover import Target
from memlint.store.recognize import Locator
from memlint.store.settings import Configs
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo, repo_root
from memlint.system.paths import name_in, path_in, shell_word

_ASKED = "review-asked"
_ASKINGS_KEPT = 50


def after_write(snapshot: Snapshot, name: str, finding: Finding, host: str) -> Finding | None:
    """A new `file-size` finding, with the request as its help. None if the git hooks will see to the note."""
    path = snapshot.store.path(name)
    if repo := repo_root(snapshot.store.root):
        in_repo = name_in(repo, path)
        is_hooked = not missing_hooks(repo) and not Repo(repo).ignored_among([in_repo])
        if is_hooked and (finding.fix or judge_of(repo)):
            return None
        _is_first_asking(repo, in_repo, "HEAD")
    request = _request(path, _target(snapshot, name), host)
    return finding._replace(help=f"{finding.help} {request}" if finding.fix else request)


def after_commit(repo: str) -> str:
    """The requests for the notes that the last commit took over their limit."""
    git, locator, requests = Repo(repo), Locator(Configs()), []
    head = git.commit("HEAD")
    if head is None or (judge_of(repo) and not missing_hooks(repo)):
        return ""
    for change in git.changes_in([head]):
        path = path_in(repo, change.name)
        if (store := locator.store_of(path)) is None:
            continue
        name = name_in(store.root, path)
        snapshot = Snapshot.of(Target(store, files=(name,)), locator, date.today())
        if not snapshot.focus or not (target := _target(snapshot, name)):
            continue
        earlier = snapshot.with_changes({name: git.checked_out(change.old_blobs[0], change.name)})
        if not _target(earlier, name) and _is_first_asking(repo, change.name, "HEAD^"):
            request = _request(path, target, "opencode")
            requests.append(safe(printable(f"memlint: this save took {change.name} over its size limit. {request}")))
    return "\n".join(requests)


def _target(snapshot: Snapshot, name: str) -> int:
    """0 for a note within its limit."""
    return oversize_notes(snapshot, [name], Linter(snapshot.store, Options())).get(name, 0)


def _is_first_asking(repo: str, name: str, before_save: str) -> bool:
    """Record a request, so that a write and the commit that follows it do not both make it."""
    save = f"{name} {Repo(repo).object_id(f'{before_save}:{name}')}"
    if any(event.text == safe(save) for event in git_push.events(repo, _ASKED)):
        return False
    git_push.record_event(repo, _ASKED, save, keep=_ASKINGS_KEPT)
    return True


def _request(path: str, target: int, host: str) -> str:
    command = f"memlint review {shell_word(path)} --target {target}"
    how = f"`{command} --format json` prints a worksheet, and `{command} --apply FILE` takes your verdicts"
    if host == "opencode":
        how = f'call the memlint_review tool with `path` "{path}" and `target` "{target}". Without that tool, {how}'
    return f"Please review it down to {target} bytes now, and delete nothing by hand: {how}. Repeat until it fits."
