"""What the git hooks did while nobody was looking, kept in git's own folder for `memlint doctor`."""

import contextlib
import json
import os
import time
from typing import NamedTuple

from memlint.disk import files
from memlint.hosts.git_facts import git_folder
from memlint.report.terminal import safe

FORMAT_VERSION = 1
BLOCKED, FAILED, ARCHIVED, NOT_PUSHED = "blocked", "failed", "archived", "not-pushed"


class Event(NamedTuple):
    time: float
    text: str

    @property
    def when(self) -> str:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(self.time))


def own_folder(repo: str) -> str:
    return os.path.join(git_folder(repo), "memlint")


def events(repo: str, kind: str) -> list[Event]:
    """Oldest first. A damaged record, or one from a newer memlint, counts as none."""
    try:
        record = json.loads(files.current(_path(repo, kind)) or b"")
        found = [Event(float(moment), str(text)) for moment, text in record["events"]]
        return found if record["version"] <= FORMAT_VERSION and all(event.when for event in found) else []
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return []


def add(repo: str, kind: str, text: str, keep: int = 1) -> None:
    """A record that cannot be written must not cost the commit."""
    record = {"version": FORMAT_VERSION, "events": [*events(repo, kind), Event(int(time.time()), safe(text))][-keep:]}
    with contextlib.suppress(OSError):
        files.replace(_path(repo, kind), json.dumps(record).encode(), durable=False)


def clear(repo: str, kind: str) -> None:
    with contextlib.suppress(OSError):
        files.remove(_path(repo, kind))


def _path(repo: str, kind: str) -> str:
    return os.path.join(own_folder(repo), f"{kind}.json")
