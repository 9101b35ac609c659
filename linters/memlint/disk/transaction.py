"""Make a set of changes wholly or not at all, while other programs may be writing the same files.

Steps: stage the new contents, write the journal, then swap each file in after checking that it still
has the bytes that were read. The swapped-out files are checked once more, for writes that raced the swap.
The caller holds the ledger's lock.
"""

import contextlib
import os
import shutil
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from memlint.disk import files, journal
from memlint.disk.journal import Change, Journal
from memlint.disk.ledger import Ledger
from memlint.errors import MemlintError
from memlint.store.paths import shown


class Conflict(MemlintError):
    """Someone else wrote a file after memlint read it. Their write stands, and the run was rolled back."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{shown(path)} changed while memlint was working on it; nothing was written")
        self.path = path


class Recovered(NamedTuple):
    notice: str
    is_finished: bool  # else it was rolled back, as far as that could be done


def write(ledger: Ledger, changes: list[Change], command: str) -> list[str]:
    """Lock, recover and commit in one go. Returns what the recovery has to tell the user."""
    with ledger.locked():
        notices = recover(ledger)
        commit(ledger, changes, command, journal.new_run())
    return notices


def commit(ledger: Ledger, changes: list[Change], command: str, run: str, undoes: str = "") -> None:
    for change in changes:
        if not (ledger.trusted or ledger.may_write(os.path.realpath(change.path))):
            raise MemlintError(f"{shown(change.path)}: not a note inside the store; nothing was changed")
    if not changes:
        return
    # Files that gain text go first, so that at every moment each entry is in some file.
    ordered = sorted(
        changes, key=lambda c: (c.before is not None, c.after is None, len(c.after or b"") < len(c.before or b""))
    )
    record = Journal(run, command, [change._replace(old_mode=_mode(change.path)) for change in ordered], undoes)
    stage = _Stage(ledger, record)
    try:
        stage.fill()
        journal.begin(ledger, record)
        stage.apply()
        journal.finish(ledger, record)
    except BaseException as error:
        try:
            outcome = stage.roll_back()
            journal.abandon(ledger, run)
            stage.clear()
        except OSError:
            outcome = "the next run that writes will roll it back"
        if isinstance(error, OSError):
            place = shown(stage.busy_with or ledger.folder)
            raise MemlintError(f"{place}: cannot write: {error.strerror}; {outcome or 'nothing was changed'}") from None
        if isinstance(error, Conflict) and outcome:
            raise MemlintError(f"{shown(error.path)} changed while memlint was writing; {outcome}") from None
        raise
    with contextlib.suppress(OSError):
        stage.clear()


def recover(ledger: Ledger) -> list[str]:
    """Settle the runs that were cut short, and say how."""
    return [recovered.notice for recovered in settle(ledger)]


def settle(ledger: Ledger) -> list[Recovered]:
    settled = []
    for run in journal.runs(ledger, journal.PENDING):
        record = journal.read(ledger, run, journal.PENDING)
        stage = _Stage(ledger, record)
        try:
            is_finished = all(files.current(c.path) == c.after for c in record.changes) and not stage.raced()
            if is_finished:
                journal.finish(ledger, record)
                outcome = "finished it"
            else:
                outcome = stage.roll_back() or "rolled it back"
                journal.abandon(ledger, run)
            stage.clear()
        except OSError as error:
            raise MemlintError(f"{shown(ledger.root)}: cannot roll back an interrupted run: {error.strerror}") from None
        notice = f"{shown(ledger.root)}: an earlier `{record.command}` was interrupted; {outcome}"
        settled.append(Recovered(notice, is_finished))
    return settled


def _mode(path: str) -> int | None:
    return os.stat(path).st_mode & 0o777 if os.path.exists(path) else None


def _appended(data: bytes | None, base: bytes | None) -> bytes | None:
    """What `data` has after `base`, if it is `base` with or without more at its end."""
    if data is None or base is None:
        return b"" if data is base else None
    return data[len(base) :] if data.startswith(base) else None


def _is_half_overwritten(change: Change, now: bytes | None) -> bool:
    """A file with hard links is written in place, so it can stop as the start of the new and the end of the old."""
    if not (now and change.before and change.after) or now == change.before or os.stat(change.path).st_nlink < 2:
        return False
    written = sum(takewhile(bool, map(eq, now, change.after)))
    return now[written:] == change.before[written:]


class _Stage:
    """One spare name per change: it holds the new content first, and the swapped-out file afterwards."""

    def __init__(self, ledger: Ledger, record: Journal) -> None:
        self.ledger = ledger
        self.run = record.run
        self.folder = ledger.part("staged")
        self.slots = [(change, self._slot(number, change.path)) for number, change in enumerate(record.changes)]
        self.busy_with = ""

    def _slot(self, number: int, path: str) -> str:
        """In the ledger, where git does not look, unless a rename from there would cross file systems."""
        folder = os.path.dirname(path)
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        if not self.ledger.trusted and os.stat(folder).st_dev == os.stat(self.ledger.folder).st_dev:
            return self.ledger.part("staged", str(number))
        return os.path.join(os.path.dirname(path), f".memlint-{number}.tmp")

    def fill(self) -> None:
        self.clear()
        os.makedirs(self.folder)
        for change, slot in self.slots:
            if change.after is not None:
                self.busy_with = change.path
                os.makedirs(os.path.dirname(slot), exist_ok=True)
                files.create(slot, change.after, change.mode, like=change.path)
        self.busy_with = ""

    def apply(self) -> None:
        for change, _ in self.slots:
            if files.current(change.path) != change.before:
                raise Conflict(change.path)
        for change, slot in self.slots:
            self.busy_with = change.path
            self._put(change, slot)
            if change.before is None:  # The archive is on disk before any note loses an entry.
                files.sync_folder(os.path.dirname(change.path))
        files.wait_for_writers([slot for _, slot in self.slots])
        for change, late in self.raced():
            tail = _appended(late, change.before)
            if tail is None or change.after is None:
                raise Conflict(change.path)
        for change, slot in self.slots:
            if (late_bytes := self._swapped_out(change, slot)) and (tail := _appended(late_bytes, change.before)):
                files.append(change.path, tail)
                files.remove(slot)
        for folder in {os.path.dirname(change.path) for change, _ in self.slots}:
            files.sync_folder(folder)

    def _put(self, change: Change, slot: str) -> None:
        path = change.path
        if files.current(path) != change.before:
            raise Conflict(path)
        if change.after is None:
            os.replace(path, slot)
        elif change.before is None:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            try:
                files.place_new(slot, path)
            except FileExistsError:
                raise Conflict(path) from None
        elif os.stat(path).st_nlink > 1:
            files.overwrite(path, change.after, len(change.before))
            if change.mode is not None:
                os.chmod(path, change.mode)
        else:
            files.swap_in(slot, path)

    def _swapped_out(self, change: Change, slot: str) -> bytes | None:
        data = None if change.before is None or os.path.islink(slot) else files.current(slot)
        # While it is being staged, the slot holds the new content, or the start of it.
        unswapped = data is not None and change.after is not None and change.after.startswith(data)
        return None if unswapped and (data == change.after or files.current(change.path) != change.after) else data

    def raced(self) -> list[tuple[Change, bytes]]:
        """The files that someone wrote between the check and the swap, with what they wrote."""
        swapped = ((change, self._swapped_out(change, slot)) for change, slot in self.slots)
        return [(change, data) for change, data in swapped if data is not None and data != change.before]

    def roll_back(self) -> str:
        """Restore the files, last first, with what others have added. Says why, if it could not restore all."""
        for change, slot in reversed(self.slots):
            now, theirs = files.current(change.path), self._swapped_out(change, slot)
            kept, added = _appended(now, change.before), _appended(now, change.after)
            if _is_half_overwritten(change, now):
                kept, added = None, b""
            if kept is not None and (added is None or len(kept) < len(added)):
                continue
            staged = change.after is not None and files.current(slot) == change.after
            if added is None and (staged or (change.after is None and theirs is None)):
                continue  # Never swapped in: the difference is someone else's own write.
            if added is None or (added and change.before is None):
                return self._give_up(change)
            original = change.before if theirs is None else theirs
            self._restore(
                Change(change.path, now, None if original is None else original + added, change.old_mode), slot
            )
        return ""

    def _restore(self, change: Change, slot: str) -> None:
        spare = f"{slot}.back"
        files.remove(spare)
        if change.after is not None:
            files.create(spare, change.after, change.mode, like=change.path)
        while True:
            try:
                self._put(change, spare)
                break
            except Conflict:
                tail = _appended(now := files.current(change.path), change.before)
                if tail is None or change.after is None:
                    raise OSError(0, "it keeps changing") from None
                files.append(spare, tail)
                change = change._replace(before=now, after=change.after + tail)
        files.wait_for_writers([spare])
        if change.after is not None and (tail := _appended(self._swapped_out(change, spare), change.before)):
            files.append(change.path, tail)
        files.remove(slot)
        files.remove(spare)

    def _give_up(self, rewritten: Change) -> str:
        """Someone rewrote a file that was already changed. Going further back could take entries from it."""
        rescued = self.ledger.part("rescued", self.run)
        for number, (change, slot) in enumerate(self.slots):
            if (data := self._swapped_out(change, slot) or change.before) is not None:
                files.replace(os.path.join(rescued, f"{number}-{os.path.basename(change.path)}.txt"), data, mode=0o600)
        return f"{shown(rewritten.path)} was edited since, so the run stays; the earlier texts are in {shown(rescued)}"

    def clear(self) -> None:
        for change, slot in self.slots:
            for path in (slot, f"{slot}.old", f"{slot}.back"):
                files.remove(path)
            if not os.path.exists(change.path):
                files.remove_empty_folders(os.path.dirname(change.path), self.ledger.root)
        shutil.rmtree(self.folder, ignore_errors=True)
