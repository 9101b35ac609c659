"""What a run means to change in one store."""

from collections import Counter
from typing import NamedTuple

from memlint.store.archive import Record
from memlint.store.snapshot import Snapshot
from memlint.store.store import OWN_FOLDER


class FileChange(NamedTuple):
    name: str
    before: bytes | None  # None: the file is new
    after: bytes | None  # None: it is deleted

    @property
    def is_note(self) -> bool:
        return not self.name.startswith(f"{OWN_FOLDER}/")


class Plan(NamedTuple):
    before: Snapshot
    after: Snapshot
    records: list[Record]  # what goes to the archive; `after` holds the file that they are in
    counts: Counter[str]  # findings fixed, by rule
    notices: list[str]

    @property
    def changes(self) -> list[FileChange]:
        pairs = (FileChange(name, self.before.data(name), data) for name, data in sorted(self.after.changes.items()))
        return [change for change in pairs if change.before != change.after]
