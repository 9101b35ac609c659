"""The judge that a clone names for oversize notes: its setting, the start of its review, and the record of that.

The review itself is `commands/background_review.py`.
"""

import contextlib
import os
import time
from collections.abc import Iterator

from memlint.disk import files
from memlint.disk.cache import digest
from memlint.disk.journal import Ledger
from memlint.hooks import git_push
from memlint.hooks.git_install import JUDGE_KEY, hide_from_git
from memlint.system.git import Repo

STARTED, DONE = "review-started", "review-done"
PAUSE_SECONDS = 3600
ALL_NOTES = "the judge gave no verdict"
_FAILURES_KEPT = 100


def judge_of(repo: str) -> str | None:
    """Only the clone's own git config counts: nothing that a commit brings may name a command."""
    return (Repo(repo).setting(JUDGE_KEY, local=True) or "").strip() or None


def set_judge(repo: str, command: str) -> None:
    """Record the judge, and end the pause after its last failure."""
    Repo(repo).configure(JUDGE_KEY, command)
    # A save's `git add -A` may run while the review writes, and fails if a file that it has listed is gone.
    hide_from_git(repo, ".memlint-*.tmp*")
    git_push.clear_events(repo, _failure_kind(command))


def describe_judge(repo: str) -> str:
    if judge_of(repo):
        return f"a note over its limit is reviewed in the background; `git config --unset {JUDGE_KEY}` turns that off"
    return "no model reviews a note that is over its limit; `--with claude` or `--with opencode` names one"


def start_review(repo: str) -> list[str]:
    """Start the background review if there is a judge. Returns a message if its last run failed."""
    if (judge := judge_of(repo)) is None:
        return []
    git_push.start_in_background(repo, "git", "--review")
    return [f"the last review failed: {event.text}. See `memlint doctor`" for event in failures(repo, judge)[-1:]]


def failures(repo: str, judge: str) -> list[git_push.Event]:
    """Those since its last success. Each text starts with the note's name, or with `ALL_NOTES`."""
    return git_push.events(repo, _failure_kind(judge))


def record_failure(repo: str, judge: str, name: str, cause: str) -> None:
    _forget(repo, judge, name)
    git_push.record_event(repo, _failure_kind(judge), f"{name}: {cause}", keep=_FAILURES_KEPT)


def record_success(repo: str, judge: str, name: str, what: str) -> None:
    _forget(repo, judge, name)
    git_push.record_event(repo, DONE, what)


def is_paused(repo: str, judge: str, name: str) -> bool:
    recent = (event for event in failures(repo, judge) if abs(time.time() - event.time) < PAUSE_SECONDS)
    return any(_concerns(event, name) for event in recent)


def _forget(repo: str, judge: str, name: str) -> None:
    others = [event for event in failures(repo, judge) if not _concerns(event, name)]
    git_push.set_events(repo, _failure_kind(judge), others)


def _concerns(failure: git_push.Event, name: str) -> bool:
    return failure.text.startswith((f"{name}: ", f"{ALL_NOTES}: "))


def _failure_kind(judge: str) -> str:
    """Each judge has its own record, so another one is asked at once."""
    return f"review-failed-{digest(os.fsencode(judge))[:8]}"


@contextlib.contextmanager
def only_review(repo: str) -> Iterator[bool]:
    """Whether no other review is running; if so, none starts until the block ends or this process dies."""
    ledger = _ledger(repo)
    ledger.make()
    with open(ledger.part("lock"), "rb") as lock:
        yield files.try_lock(lock.fileno())


def is_running(repo: str) -> bool:
    with _ledger(repo).while_idle() as is_idle:
        return not is_idle


def _ledger(repo: str) -> Ledger:
    return Ledger(os.path.join(git_push.state_folder(repo), "review"), repo, trusted=True)
