"""Make a set of changes wholly or not at all, while other programs may be writing the same files.

Steps: stage the new contents, write the journal, then swap each file in after checking that it still
has the bytes that were read. The swapped-out files are checked once more, for writes that raced the swap.
The caller holds the ledger's lock.

A roll-back undoes only what this run did. The swap itself records that, by taking the staged file from its slot;
a file that merely has the planned bytes may be someone else's work.
"""

import contextlib
import os
import shutil
from typing import NamedTuple

from memlint.disk import access, files, journal
from memlint.disk.host_lock import host_locks
from memlint.disk.journal import Change, Journal, Ledger
from memlint.document.source import common_prefix_length
from memlint.errors import MemlintError
from memlint.system.paths import children, shown

_RESTORE_TRIES = 100


class Conflict(MemlintError):
    """Someone else wrote a file after memlint read it. Their write stands, and the run was rolled back."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{shown(path)} changed while memlint was working on it; nothing was written")
        self.path = path


class InUse(Conflict):
    """Another program has files open for writing. What it writes later would be lost if they were replaced."""

    def __init__(self, paths: list[str]) -> None:
        MemlintError.__init__(self, f"{shown(paths[0])}: another program has it open for writing; nothing was written")
        self.path = paths[0]
        self.paths = paths


class Recovered(NamedTuple):
    notice: str
    is_finished: bool  # else it was rolled back, as far as that could be done


def write(ledger: Ledger, changes: list[Change], command: str) -> list[str]:
    """Lock, recover and commit in one go. Returns what the recovery has to tell the user."""
    with ledger.locked():
        notices = recover(ledger)
        commit(ledger, changes, command, journal.new_run())
    return notices


def commit(
    ledger: Ledger, changes: list[Change], command: str, run: str, undoes: str = "", tops: tuple[str, ...] = ()
) -> None:
    for change in changes:
        if not (ledger.trusted or ledger.may_write(os.path.realpath(change.path))):
            raise MemlintError(f"{shown(change.path)}: not a note inside the store; nothing was changed")
    if not changes:
        return
    # Files that gain text go first, so that at every moment each entry is in some file.
    ordered = sorted(
        changes, key=lambda c: (c.before is not None, c.after is None, len(c.after or b"") < len(c.before or b""))
    )
    record = Journal(run, command, list(map(_with_status, ordered)), undoes, str(int(journal.new_run())), tops)
    stage, is_begun = _Stage(ledger, record), False
    try:
        stage.verify()
        journal.announce(ledger, record)
        ledger.make_private_folder(change.path for change in changes)
        stage.fill()
        stage.verify_closed()
        is_begun = True
        journal.begin(ledger, record)
        stage.apply()
        journal.finish(ledger, record)
    except BaseException as error:
        try:
            outcome = stage.roll_back() if is_begun else ""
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
    """Finish or roll back the interrupted runs. Returns messages for the user."""
    return [recovered.notice for recovered in settle(ledger)]


def settle(ledger: Ledger) -> list[Recovered]:
    try:
        settled = [_settle_run(ledger, run) for run in journal.runs(ledger, journal.PENDING)]
        for run in journal.runs(ledger, journal.STAGED):
            _Stage(ledger, journal.read(ledger, run, journal.STAGED)).clear()
        for folder in (ledger.part(), ledger.part("journal"), ledger.part("mirror")):
            for entry in children(folder):
                if entry.name.endswith(".tmp"):
                    files.remove(entry.path)
    except OSError as error:
        raise MemlintError(f"{shown(ledger.root)}: cannot roll back an interrupted run: {error.strerror}") from None
    return settled


def _settle_run(ledger: Ledger, run: str) -> Recovered:
    record = journal.read(ledger, run, journal.PENDING)
    stage = _Stage(ledger, record)
    with host_locks(ledger, (change.path for change in record.changes)):
        if is_finished := stage.is_complete():
            journal.finish(ledger, record)
            outcome = "finished it"
        else:
            outcome = stage.roll_back() or "rolled it back"
            journal.abandon(ledger, run)
        stage.clear()
    return Recovered(f"{shown(ledger.root)}: an earlier `{record.command}` was interrupted; {outcome}", is_finished)


def _with_status(change: Change) -> Change:
    try:
        status = os.stat(change.path)
    except OSError:
        return change
    owner = status.st_uid, status.st_gid
    return change._replace(old_mode=status.st_mode & 0o777, owner=owner, modified=status.st_mtime_ns)


def _appended(data: bytes | None, base: bytes | None) -> bytes | None:
    """What `data` has after `base`, if it is `base` with or without more at its end."""
    if data is None or base is None:
        return b"" if data is base else None
    return data[len(base) :] if data.startswith(base) else None


def _after_half_overwrite(change: Change, now: bytes | None) -> bytes | None:
    """A write in place can stop as the start of the new and the end of the old. If so, what was appended since."""
    if not (now and change.before and change.after):
        return None
    written, size = common_prefix_length(now, change.after), len(change.before)
    if written > size:
        return b"" if written == len(now) else None
    return now[size:] if now[written:size] == change.before[written:] and not now.startswith(change.before) else None


class _Stage:
    """One spare name per change: it holds the new content first, and the swapped-out file afterwards."""

    def __init__(self, ledger: Ledger, record: Journal) -> None:
        self.ledger = ledger
        self.record = record
        self.folder = ledger.part("staged")
        self.slots = [(change, self._slot(number, change.path)) for number, change in enumerate(record.changes)]
        self.busy_with = ""
        self.sees_writers = False

    def _slot(self, number: int, path: str) -> str:
        """In the ledger, where git does not look, unless a rename from there would cross file systems."""
        folder = os.path.dirname(path)
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        if not self.ledger.trusted and os.stat(folder).st_dev == os.stat(self.ledger.folder).st_dev:
            return self.ledger.part("staged", str(number))
        return os.path.join(os.path.dirname(path), f".memlint-{self.record.tag}{number}.tmp")

    def verify(self) -> None:
        for change, _ in self.slots:
            if files.current(change.path) != change.before:
                raise Conflict(change.path)

    def verify_closed(self) -> None:
        """Raise `InUse` if a writer does not close one of the files soon."""
        # NFS refuses every lease, even on a staged file, which nobody has open.
        self.sees_writers = not any(files.has_writer(slot) for _, slot in self.slots)
        paths = [change.path for change, _ in self.slots]
        if self.sees_writers and any(map(files.has_writer, paths)):
            files.wait_for_writers(paths)
            if still_open := list(filter(files.has_writer, paths)):
                raise InUse(still_open)

    def _return_open_files(self) -> None:
        """Put back the very files that a writer opened just before the swap and still holds, and raise `InUse`."""
        still_open = [(change, slot) for change, slot in self.slots if self.sees_writers and files.has_writer(slot)]
        for change, slot in still_open:
            if change.after is None and not os.path.lexists(change.path):
                os.replace(slot, change.path)
            elif _appended(files.current(change.path), change.after) is not None:
                files.swap_in(slot, change.path)
        if still_open:
            raise InUse([change.path for change, _ in still_open])

    def fill(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        files.make_folders(self.folder, 0o700)
        for change, slot in self.slots:
            if change.after is not None:
                self.busy_with = change.path
                self._stage(change, slot)
                if self.ledger.trusted:  # What a version without tags left, if it was killed at this point.
                    files.remove(slot.replace(self.record.tag, ""))
        for folder in {os.path.dirname(slot) for _, slot in self.slots}:
            files.sync_folder(folder)  # After a power cut, a missing slot would count as swapped in.
        self.busy_with = ""

    def _stage(self, change: Change, slot: str) -> None:
        files.make_folders(os.path.dirname(slot), inherit=not self.ledger.trusted)
        files.create(slot, change.after or b"", change.mode, like=change.path, owner=change.owner)
        self._keep_time(change, slot)

    def _keep_time(self, change: Change, path: str) -> None:
        """Keep the mtime, which agents read as a note's age. At an equal size, shift it for sync tools to see."""
        if change.modified is not None and not self.ledger.trusted:
            is_same_size = change.before is not None and len(change.before) == len(change.after or b"")
            files.set_time(path, change.modified + 10**9 * is_same_size)

    def apply(self) -> None:
        self.verify()
        for change, slot in self.slots:
            self.busy_with = change.path
            self._put(change, slot)
            if change.before is None:  # The archive is on disk before any note loses an entry.
                files.sync_folder(os.path.dirname(change.path))
        files.wait_for_writers([slot for _, slot in self.slots])
        self._return_open_files()
        for change, late in self.raced():
            tail = _appended(late, change.before)
            if tail is None or change.after is None:
                raise Conflict(change.path)
        self._verify_moved_text()
        for change, slot in self.slots:
            if (late_bytes := self._swapped_out(change, slot)) and (tail := _appended(late_bytes, change.before)):
                files.append(change.path, tail)
                files.remove(slot)
        for folder in {os.path.dirname(change.path) for change, _ in self.slots}:
            files.sync_folder(folder)

    def _verify_moved_text(self) -> None:
        """A writer that read a file before the swap may have saved it since, without the text that moved there."""
        for change, _ in self.slots:
            if change.after is not None and _appended(now := files.current(change.path), change.after) is None:
                missing = files.lines(change.after) - files.lines(change.before) - files.lines(now)
                if any(missing & (files.lines(other.before) - files.lines(other.after)) for other, _ in self.slots):
                    raise Conflict(change.path)

    def _put(self, change: Change, slot: str) -> None:
        path = change.path
        if files.current(path) != change.before:
            raise Conflict(path)
        if change.after is None:
            os.replace(path, slot)
        elif change.before is None:
            files.make_folders(os.path.dirname(path), inherit=not self.ledger.trusted)
            try:
                files.place_new(slot, path)
            except FileExistsError:
                raise Conflict(path) from None
        elif os.stat(path).st_nlink > 1 or access.owner_of(slot) != access.owner_of(path):
            # A swap would break the file's hard links, or change its owner.
            files.remove(slot)
            files.sync_folder(os.path.dirname(slot))
            files.overwrite(path, change.after, len(change.before))
            if change.mode not in (None, os.stat(path).st_mode & 0o777):
                os.chmod(path, change.mode or 0)
            if os.path.getsize(path) == len(change.after):
                self._keep_time(change, path)
        else:
            files.swap_in(slot, path)

    def _was_made(self, change: Change, slot: str) -> bool:
        """Whether this run changed the file, or had begun to."""
        if change.after is None:
            # Where the staged files were deleted by hand, only the notes can tell.
            return os.path.lexists(slot) or not os.path.isdir(self.folder)
        if files.current(slot) != change.after:
            return True
        if not os.path.exists(change.path):
            return False
        if change.before is None:
            return os.path.samefile(slot, change.path)
        # A journal without a tag is from a version that kept the slot when it wrote in place.
        return not self.record.tag and os.stat(change.path).st_nlink > 1

    def _swapped_out(self, change: Change, slot: str) -> bytes | None:
        name = slot if os.path.lexists(slot) else f"{slot}.old"
        data = None if change.before is None or os.path.islink(name) else files.current(name)
        return None if data == change.after else data

    def raced(self) -> list[tuple[Change, bytes]]:
        """The files that someone wrote between the check and the swap, with what they wrote."""
        swapped = ((change, self._swapped_out(change, slot)) for change, slot in self.slots)
        return [(change, data) for change, data in swapped if data is not None and data != change.before]

    def is_complete(self) -> bool:
        made = all(self._was_made(c, slot) and files.current(c.path) == c.after for c, slot in self.slots)
        return made and not self.raced()

    def roll_back(self) -> str:
        """Restore the files, last first, with what others have added. Says why, if it could not restore all."""
        made = [(change, slot) for change, slot in self.slots if self._was_made(change, slot)]
        if made:
            files.wait_for_writers([slot for _, slot in made])
        for change, slot in reversed(made):
            if not self._restore(change, slot):
                return self._give_up(change)
        return ""

    def _restore(self, change: Change, slot: str) -> bool:
        """False if someone has rewritten the file."""
        spare = f"{slot}.back"
        # A roll-back that was cut short has left there either the file that it staged or the one that it took out.
        theirs = self._swapped_out(change, slot)
        is_staged = theirs is not None and _appended(files.current(spare), theirs) is not None
        if not (is_staged or self._return_late_lines(change, spare)):
            return False
        for _ in range(_RESTORE_TRIES):
            modified = _with_status(change).modified
            now, theirs = files.current(change.path), self._swapped_out(change, slot)
            kept, added = _appended(now, change.before), _appended(now, change.after)
            if not os.path.lexists(slot) and (tail := _after_half_overwrite(change, now)) is not None:
                kept, added = None, tail
            if kept is not None and (added is None or len(kept) < len(added)):
                return self._return_late_lines(change, slot)
            if added is None or (added and change.before is None):
                return False
            original = change.before if theirs is None else theirs
            if added and original and original.endswith(added) and original != change.before:
                added = b""  # The run had already carried this over.
            back = change._replace(
                before=now, after=None if original is None else original + added, mode=change.old_mode
            )
            if back.after != change.before:
                back = back._replace(modified=modified if theirs in (None, change.before) else None)
            files.remove(spare)
            if back.after is not None:
                files.remove(f"{slot}.new")
                self._stage(back, f"{slot}.new")
                os.replace(f"{slot}.new", spare)
            try:
                self._put(back, spare)
            except Conflict:
                files.remove(spare)
                continue
            files.wait_for_writers([spare])
            return self._return_late_lines(change, spare)
        raise OSError(0, "it keeps changing")

    def _return_late_lines(self, change: Change, spare: str) -> bool:
        """Append to the file what was appended to a swapped-out copy of it. False if that copy was rewritten."""
        name = spare if os.path.lexists(spare) else f"{spare}.old"
        data = None if os.path.islink(name) else files.current(name)
        now = files.current(change.path)
        if data is None or _appended(now, data) is not None:
            return True
        tails = [tail for base in (change.before, change.after) if (tail := _appended(data, base)) is not None]
        if not tails:
            return False
        tail, present = min(tails, key=len), files.lines(now)
        late = b"".join(line for line in tail.splitlines(keepends=True) if line.strip() not in present)
        if late.strip() and now is None:
            files.create(change.path, data, change.mode or change.old_mode, owner=change.owner)
        elif late.strip():
            files.append(change.path, late)
        return True

    def _give_up(self, rewritten: Change) -> str:
        """Someone rewrote a file that was already changed. Going further back could take entries from it."""
        rescued = self.ledger.part("rescued", self.record.run)
        for number, (change, slot) in enumerate(self.slots):
            self._return_late_lines(change, slot)
            back = None if os.path.islink(f"{slot}.back") else files.current(f"{slot}.back")
            for suffix, data in (("", self._swapped_out(change, slot) or change.before), (".late", back)):
                if data is not None and not (suffix and data == change.after):
                    path = os.path.join(rescued, f"{number}-{os.path.basename(change.path)}{suffix}.txt")
                    allowed = access.for_text_of([change.path, slot], path)
                    files.replace(path, data, mode=0o600, owner=allowed.owner if allowed else None)
        return f"{shown(rewritten.path)} was edited since, so the run stays; the earlier texts are in {shown(rescued)}"

    def clear(self) -> None:
        for change, slot in self.slots:
            for suffix in ("", ".old", ".new", ".back", ".back.old"):
                files.remove(slot + suffix)
            if not os.path.exists(change.path):
                for top in self.record.tops or [self.ledger.root]:
                    files.remove_empty_folders(os.path.dirname(change.path), top)
        shutil.rmtree(self.folder, ignore_errors=True)
        files.remove(self.ledger.part("journal", self.record.run + journal.STAGED))
