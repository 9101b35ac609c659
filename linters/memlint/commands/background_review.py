"""After a commit, have the clone's judge bring down each note that is over its limit, and commit the result."""

from collections.abc import Iterator

from memlint.commands.review import summary
from memlint.commands.review.apply import Outcome
from memlint.commands.review.rounds import bring_down
from memlint.engine.linter import Linter
from memlint.engine.options import Options
from memlint.engine.stores import open_stores
from memlint.errors import explained
from memlint.hooks import git_judge, git_push
from memlint.hooks.git_aside import commit_aside
from memlint.hooks.limits import oversize_notes
from memlint.store.visibility import is_private
from memlint.system.git import Repo
from memlint.system.paths import is_within, name_in, path_in


def review_oversize_notes(repo: str) -> None:
    """Returns at once if a review is running. That one also takes the commits that are made meanwhile."""
    git, seen, given_up = Repo(repo), None, set[str]()
    while (head := git.commit("HEAD")) != seen:
        seen = head
        with git_judge.only_review(repo) as is_only:
            if not is_only:
                return
            while (judge := git_judge.judge_of(repo)) and git.branch():
                due = (name for name in _oversize(repo) if not git_judge.is_paused(repo, judge, name))
                name = next((name for name in due if name not in given_up), None)
                if name is None:
                    break
                if not _review(repo, judge, name):
                    given_up.add(name)
            git_push.clear_events(repo, git_judge.STARTED)


def _oversize(repo: str) -> Iterator[str]:
    """The notes that are over their limit both on disk and as committed."""
    for snapshot in open_stores([repo], Options(stores_only=True)).snapshots:
        store = snapshot.store
        if not is_within(store.root, repo):
            continue
        linter = Linter(store, Options())
        for name in oversize_notes(snapshot, snapshot.focus, linter):
            in_repo = name_in(repo, store.path(name))
            committed = Repo(repo).checked_out(f"HEAD:{in_repo}", in_repo)
            if oversize_notes(snapshot.with_changes({name: committed}), [name], linter):
                yield in_repo


def _review(repo: str, judge: str, name: str) -> bool:
    """Review one note, and record the outcome. Returns whether the note shrank."""
    git_push.record_event(repo, git_judge.STARTED, name)
    head = Repo(repo).commit("HEAD")
    try:
        outcome = bring_down(path_in(repo, name), judge)
        if outcome.is_unanswered:
            git_judge.record_failure(repo, judge, git_judge.ALL_NOTES, "; ".join(outcome.notices))
            return False
        fate = _commit(repo, name, outcome, head)
        if summary.bytes_saved(outcome) > 0:
            git_judge.record_success(repo, judge, name, f"{'; '.join(summary.as_lines(outcome))} {fate}")
            return True
        causes = [*outcome.notices, *(missed.cause for missed in outcome.missed)]
        git_judge.record_failure(repo, judge, name, "; ".join(["it is still over its limit", *causes]))
    except Exception as error:  # Nobody sees this process, so even a bug must reach `doctor`.
        git_judge.record_failure(repo, judge, name, explained(error))
    return False


def _commit(repo: str, name: str, outcome: Outcome, started_at: str | None) -> str:
    """Commit and push what the review wrote. Returns a sentence on how that went."""
    changes = [
        change._replace(name=name_in(repo, plan.before.store.path(change.name)))
        for plan in outcome.plans
        for change in plan.changes
        if not is_private(change.name)
    ]
    if not changes or not commit_aside(repo, changes, f"memory: review {name}", started_at):
        return "It goes with the note's next commit."
    git_push.start_push(repo)
    return "It was committed."
