"""When a file was last touched: by its frontmatter, else by git, and by mtime only where there is neither."""

import os
import time
from datetime import UTC, date, datetime
from functools import cached_property

from memlint.document.dates import date_or_none
from memlint.store import git
from memlint.store.paths import name_in
from memlint.store.snapshot import Snapshot

_DATE_KEYS = ("modified", "updated", "last_updated", "last_accessed")
_EPOCH_MILLISECONDS = range(10**12, 10**13)


def moment_of(value: object) -> float | None:
    """Seconds since the epoch, from a date, an ISO time (UTC unless it says otherwise) or epoch milliseconds."""
    if isinstance(value, int):
        return value / 1000 if value in _EPOCH_MILLISECONDS else None
    if not isinstance(value, str):
        return None
    try:
        when = datetime.fromisoformat(value.strip())
    except ValueError:
        if (day := date_or_none(value)) is None:
            return None
        when = datetime(day.year, day.month, day.day)
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()


def days_since(moment: float, today: date) -> int:
    return (today - date(1970, 1, 1)).days - int(moment // 86400)


class Ages:
    """A file that the run has changed gets the age that the next run will see, so that the two agree."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._now = time.time()

    def touched(self, name: str) -> float:
        declared = self._declared(name) if name.lower().endswith(".md") else None
        if declared is not None:
            return declared
        if self._is_changed(name):
            return self._now
        if name in self._committed:
            return self._committed[name]
        try:
            return os.stat(self._snapshot.store.path(name)).st_mtime
        except OSError:
            return self._now

    def _is_changed(self, name: str) -> bool:
        return name in self._snapshot.changes and self._snapshot.data(name) != self._snapshot.on_disk(name)

    def _declared(self, name: str) -> float | None:
        note = self._snapshot.note(name)
        if not (note and (frontmatter := note.document.frontmatter)):
            return None
        values = [frontmatter.text(*parent, key) for parent in ((), ("metadata",)) for key in _DATE_KEYS]
        if self._is_changed(name) and date_or_none(frontmatter.text("updated")):
            values[_DATE_KEYS.index("updated")] = self._snapshot.today.isoformat()  # `compact` stamps it last.
        return max((moment for moment in map(moment_of, values) if moment is not None), default=None)

    @cached_property
    def _committed(self) -> dict[str, float]:
        """The last commit's time for each file that has not been edited since, for the whole store at once."""
        repo = self._snapshot.repo
        if repo is None:
            return {}
        folder = name_in(repo, self._snapshot.store.root)
        whatever_the_config = ("--no-show-signature", "--no-follow", "--no-renames", "--root")
        log = git.try_git(repo, "log", *whatever_the_config, "--format=/%at", "--name-only", "-z", "--", folder or ".")
        times: dict[str, float] = {}
        moment = 0.0
        for field in git.split_names(log):
            if field.startswith("/"):  # No name in a repository does.
                moment = float(field[1:]) if field[1:].isdecimal() else self._now
            else:
                times.setdefault(field.removeprefix("\n"), moment)
        edited = self._edited(repo, folder) if times else set()
        return {name[len(folder) :].lstrip("/"): moment for name, moment in times.items() if name not in edited}

    def _edited(self, repo: str, folder: str) -> set[str]:
        """By content, since a copy of a checkout has new mtimes throughout. Git may convert line ends."""
        suspects = git.changed_since(repo, "HEAD", folder or ".")
        blobs = git.read_blobs(repo, suspects.values())
        now = {name: self._snapshot.on_disk(name[len(folder) :].lstrip("/")) or b"" for name in suspects}
        return {name for name, blob in suspects.items() if now[name].splitlines() != blobs.get(blob, b"").splitlines()}
