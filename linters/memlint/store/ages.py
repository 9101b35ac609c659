"""When a file was last touched: by its frontmatter, else by git, and by mtime only where there is neither.

memlint's own edits do not count. It keeps a note's mtime, and in git they are known by what they change.
"""

import os
import re
import time
from collections import Counter
from datetime import UTC, date, datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memlint.document.frontmatter import find_fences
from memlint.document.source import decode
from memlint.errors import Unreadable
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo, old_blobs, repo_root
from memlint.system.paths import name_in
from memlint.text.dates import read_date
from memlint.text.terms import terms, terms_of
from memlint.text.words import Shape, words

if TYPE_CHECKING:
    from memlint.store.archive import Record

_DATE_KEYS = ("modified", "updated", "last_updated", "last_accessed")
_EPOCH_MILLISECONDS = range(10**12, 10**13)
# What memlint writes or removes without archiving it.
_BOOKKEEPING = r"(?m)<!--[^\n]*?-->|^Receipts:(?: PR#\d+)+$|^[`~]{3,}(?:markdown|md)?[ \t]*$"


class _Version(NamedTuple):
    """A file as one commit left it."""

    moment: float
    before: str  # blob ids
    after: str


def moment_of(value: object) -> float | None:
    """Seconds since the epoch, from a date, an ISO time (UTC unless it says otherwise) or epoch milliseconds."""
    if isinstance(value, int):
        return value / 1000 if value in _EPOCH_MILLISECONDS else None
    if not isinstance(value, str):
        return None
    try:
        when = datetime.fromisoformat(value.strip())
    except ValueError:
        if (day := read_date(value)) is None:
            return None
        when = datetime(day.year, day.month, day.day)
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()


def days_since(moment: float, today: date) -> int:
    return (today - date(1970, 1, 1)).days - int(moment // 86400)


def day_written(note: Note) -> date:
    """The day of a note's last commit, or if it was edited since, of its mtime. Never later than today."""
    path = note.store.path(note.name)
    try:
        moment = os.stat(path).st_mtime
    except OSError:
        return note.today
    if repo := repo_root(note.store.root):
        name = name_in(repo, path)
        committed = Repo(repo).last_commit_time(name)
        if committed is not None and Repo(repo).status(name) == []:
            moment = committed
    day = date.fromtimestamp(min(max(moment, 0), time.time()))
    return note.today if day == date.today() else min(day, note.today)


def _stated_times(note: Note) -> list[tuple[str, str, float]]:
    """The times of change that the frontmatter gives: each key, its value as written, and that moment."""
    frontmatter = note.document.frontmatter
    if frontmatter is None:
        return []
    paths = ((*parent, key) for parent in ((), ("metadata",)) for key in _DATE_KEYS)
    values = ((".".join(path), frontmatter.text(*path)) for path in paths)
    return [(key, value, moment) for key, value in values if value and (moment := moment_of(value)) is not None]


class Ages:
    """When each file of a store was last touched. Planned changes do not count, so that two runs agree."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._now = time.time()

    def touched(self, name: str) -> float:
        stated = self._snapshot.facts(name, _stated_times) if name.lower().endswith(".md") else None
        moments = []
        for key, value, moment in stated or ():
            # `compact` may have set it on the day when it archived a part of the note.
            may_be_own = key == "updated" and any(value == record.date for record in self._archived.get(name, ()))
            moments.append(min(moment, self._written(name)) if may_be_own else moment)
        return max(moments) if moments else self._written(name)

    def _written(self, name: str) -> float:
        if name in self._committed:
            return self._committed[name]
        try:
            return os.stat(self._snapshot.store.path(name)).st_mtime
        except OSError:
            return self._now

    @cached_property
    def _archived(self) -> "dict[str, list[Record]]":
        from memlint.store.archive import read_archive

        by_file: dict[str, list[Record]] = {}
        for record in read_archive(self._snapshot)[0]:
            by_file.setdefault(record.file, []).append(record)
        return by_file

    @cached_property
    def _committed(self) -> dict[str, float]:
        """The time of the last commit that was a touch, for each file that has not been touched since."""
        repo = self._snapshot.repo
        if repo is None:
            return {}
        folder = name_in(repo, self._snapshot.store.root)
        history = self._history(repo, folder)
        # By content, since a copy of a checkout has new mtimes throughout.
        suspects = old_blobs(Repo(repo, check=False).changed_since("HEAD", folder or ".")) if history else {}
        blobs = Repo(repo).blobs(suspects.values())
        for path, blob in suspects.items():
            name = path[len(folder) :].lstrip("/")
            if self._is_touch(name, blobs.get(blob), self._snapshot.on_disk(name)):
                history.pop(name, None)
        times: dict[str, float] = {}
        while history:  # Each round steps back by one commit, for all files at once.
            times |= {name: versions[0].moment for name, versions in history.items()}
            history = {name: v for name, v in history.items() if len(v) > 1 and name.lower().endswith(".md")}
            blobs = Repo(repo).blobs(blob for v in history.values() for blob in (v[0].before, v[0].after))
            history = {
                name: older
                for name, (last, *older) in history.items()
                if not self._is_touch(name, blobs.get(last.before), blobs.get(last.after))
            }
        return times

    def _history(self, repo: str, folder: str) -> dict[str, list[_Version]]:
        """The versions of each file, newest first, by its name in the store."""
        history: dict[str, list[_Version]] = {}
        for moment, change in Repo(repo, check=False).log(folder or "."):
            version = _Version(self._now if moment is None else moment, change.old_blobs[0], change.blob)
            history.setdefault(change.name[len(folder) :].lstrip("/"), []).append(version)
        return history

    def _is_touch(self, name: str, before: bytes | None, after: bytes | None) -> bool:
        if before is None or after is None:
            return True
        if before.splitlines() == after.splitlines():  # Git may convert line ends.
            return False
        try:
            old, new = decode(before).text, decode(after).text
            return not name.lower().endswith(".md") or not _is_upkeep(name, old, new, self._archived.get(name, []))
        except Unreadable:
            return True


def _is_upkeep(name: str, old: str, new: str, archived: "list[Record]") -> bool:
    """Whether an edit could be a fix: it brings no word of its own, and what it takes out is a repeat or archived."""
    old_head, old_body = _split(old)
    new_head, new_body = _split(new)
    for day in {record.date for record in archived}:
        new_head = new_head.replace(f"\nupdated: {day}\n", "\n")
    if old_head and not set(terms(new_head)) <= set(terms(f"{old} {name} name title")):
        return False
    gone = [record for record in archived if record.text in old and record.text not in new]
    if any(record.kind == "section" for record in gone) and len(new) < len(old):  # A summary has new words.
        return True
    restored = [record.text for record in archived if record.text in new and record.text not in old]
    added = _term_counts(new_body) - _term_counts("\n".join([old_body, *restored]))
    kept = "\n".join([new, *(record.text for record in archived)])
    removed = _term_counts(old_body).keys() - _term_counts(kept).keys()
    return not added and not removed


def _split(text: str) -> tuple[str, str]:
    """The frontmatter and the body."""
    end = fences.end if (fences := find_fences(text)) else 0
    return text[:end], re.sub(_BOOKKEEPING, "", text[end:])


def _term_counts(text: str) -> Counter[str]:
    """How often the text has each term. Stop words count too, since "not" changes what it says."""
    found = (word for word in words(text) if word.shape is not Shape.SIGN)
    return Counter(term for word in found for term in terms_of([word]) or [word.text])
