"""Plan `sync` and `adopt`, and hand the changes to `disk`."""

import os
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from memlint.disk import journal, transaction
from memlint.disk.journal import Change, Ledger
from memlint.document.secrets import credentials_in_bytes
from memlint.errors import MemlintError, Unreadable
from memlint.mirror.compare import SAFE_TO_SYNC, Comparison, Entry, State, advice
from memlint.mirror.files import FileInfo, FileType, files_under, is_generated
from memlint.mirror.history import Write, digest, line_digests, record_writes, with_line_ends_of
from memlint.mirror.pairs import Basis, Pair
from memlint.system.paths import name_in, path_in, shown

_NO_EVIDENCE = "nothing shows that the two folders are a mirror; name the file, or use --force"


class Step(NamedTuple):
    entry: Entry
    change: Change | None = None
    held: str = ""  # why there is no change


class Reconciliation(NamedTuple):
    comparison: Comparison
    steps: list[Step]


def plan_sync(comparison: Comparison, named: set[str], force: bool) -> Reconciliation:
    pair, steps = comparison.pair, []
    # A copy that is absent, or holds only generated files, has nothing of the user's to overwrite.
    may_write = comparison.is_mirror or all(is_generated(pair, name) for name in files_under(pair.target, ""))
    for entry in comparison.entries:
        if entry.state in (State.SAME, State.OWN):
            continue
        if entry.state is State.SKIPPED or entry.copy.kind is FileType.OTHER:
            steps.append(Step(entry, held=entry.cause))
        elif not (may_write or force or entry.name in named):
            steps.append(Step(entry, held=_NO_EVIDENCE))
        elif entry.state in SAFE_TO_SYNC or force:
            steps.append(_copying(entry, entry.source, entry.source_data, entry.copy, entry.copy_data))
        else:
            overrule = " --force overwrites it." if entry.state is State.EDITED else ""
            steps.append(Step(entry, held=f"{entry.cause}. {advice(pair, entry)}{overrule}"))
    return Reconciliation(comparison, steps)


def plan_adopt(comparison: Comparison, named: set[str], force: bool) -> Reconciliation:
    """`named` are the files that the user asked for one by one."""
    steps = []
    for entry in comparison.entries:
        is_named = entry.name in named
        if entry.state is State.SAME or not (is_named or entry.state in (State.EDITED, State.UNKNOWN)):
            continue
        if entry.copy_data is None or entry.source.kind is FileType.OTHER or entry.state is State.NOT_EXECUTABLE:
            steps.append(Step(entry, held=f"{entry.cause}; there is nothing to adopt"))
        elif not force and (doubt := _doubt_about_adopting(comparison, entry, is_named)):
            steps.append(Step(entry, held=doubt))
        elif entry.source_data is None:
            steps.append(_copying(entry, entry.copy, entry.copy_data, entry.source, None))
        else:  # The source keeps its line ends and mode, so that `git diff` shows the edit alone.
            data = with_line_ends_of(entry.source_data, entry.copy_data)
            steps.append(_copying(entry, entry.source, data, entry.source, entry.source_data))
    return Reconciliation(comparison, steps)


def new_in_copy(pair: Pair, named: set[str]) -> set[str]:
    """The files that `named` means where the source has no such file or folder yet."""
    new = {name for name in named if not os.path.lexists(path_in(pair.source, name))}
    folders = (name for name in new if os.path.realpath(path := path_in(pair.target, name)) == path)
    return new | {name for folder in folders for name in files_under(pair.target, folder)}


def carry_out(
    pairs: list[Pair], make_plans: Callable[[], list[Reconciliation]], command: str
) -> tuple[list[Reconciliation], list[str]]:
    """Plan, and write in one transaction that `memlint undo` finds from anywhere in the repo. Also returns notices."""
    notices = []
    for ledger in map(Ledger.of_user, sorted({pair.top for pair in pairs})):
        if journal.is_unsettled(ledger):  # A plan must not rest on files that are about to be rolled back.
            with ledger.locked():
                notices += transaction.recover(ledger)
    while True:
        revisions = {pair.top: journal.revision(Ledger.of_user(pair.top)) for pair in pairs}
        plans = make_plans()
        writing = [plan for plan in plans if any(step.change for step in plan.steps)]
        if not writing:
            return plans, notices
        changes, top = _changes(writing), writing[0].comparison.pair.top
        with (ledger := Ledger.of_user(top)).locked():
            is_current = revisions[top] == journal.revision(ledger)
            notices += transaction.recover(ledger)
            if is_current:
                # The record goes first: without it, a file copied just before a kill would later pass for an edit.
                for plan in writing:
                    _remember(plan)
                targets = tuple(plan.comparison.pair.target for plan in writing)
                transaction.commit(ledger, changes, command, journal.new_run(), tops=(top, *targets))
                return plans, notices


def _changes(plans: list[Reconciliation]) -> list[Change]:
    pairs = [plan.comparison.pair for plan in plans]
    if len({pair.top for pair in pairs}) > 1 or sum(pair.basis is not Basis.CONFIG for pair in pairs) > 1:
        raise MemlintError(f"several projects are here; name one: {', '.join(shown(pair.source) for pair in pairs)}")
    changes = list(dict.fromkeys(step.change for plan in plans for step in plan.steps if step.change))
    for path, count in Counter(change.path for change in changes).items():
        if count > 1:
            raise MemlintError(f"{shown(path)} would get two different contents; name the file to take")
    return changes


def _remember(plan: Reconciliation) -> None:
    pair, history = plan.comparison.pair, plan.comparison.history
    writes = {}
    for entry, change, _ in plan.steps:
        if change is None or change.after is None:
            continue
        origin = name_in(pair.source, entry.source.path)
        if change.path == entry.copy.path:
            writes[entry.name] = Write(digest(change.after), history.staged(origin))
        else:
            earlier = [change.before or b"", *history.contents(history.on_branch(origin))]
            if new_lines := line_digests(change.after) - line_digests(b"\n".join(earlier)):
                writes[entry.name] = Write(digest(change.after), new_lines=tuple(sorted(new_lines)))
    if writes:
        record_writes(pair, writes)


def _doubt_about_adopting(comparison: Comparison, entry: Entry, is_named: bool) -> str:
    history, ours = comparison.history, entry.source_data
    if not (comparison.is_mirror or is_named):
        return _NO_EVIDENCE
    if entry.state is State.STALE:
        return f"{entry.cause}; --force takes the source back to it"
    versions = history.anywhere(name_in(comparison.pair.source, entry.source.path))
    if ours is not None and not history.holds(versions, ours):
        return "the source holds uncommitted bytes; commit or stage them first, or overwrite them with --force"
    if entry.state is State.UNKNOWN and not is_named:
        return f"{entry.cause}; name the file, or use --force"
    if _credentials(entry.copy_data) - _credentials(ours):
        return "the copy holds a credential, which would end up in the repo; take it out, or use --force"
    return ""


def _credentials(data: bytes | None) -> set[str]:
    return {leak.value for leak in credentials_in_bytes(data or b"")}


def _copying(entry: Entry, origin: FileInfo, data: bytes | None, place: FileInfo, before: bytes | None) -> Step:
    """Make `place` like `origin`, whose content is `data` if that has been read."""
    if before is not None and not os.access(place.path, os.W_OK):
        return Step(entry, held=f"{shown(place.path)} is read-only")
    if origin.kind is not FileType.FILE:
        return Step(entry, Change(place.path, before, None))
    try:
        data = origin.read() if data is None else data
    except Unreadable as error:
        return Step(entry, held=error.cause)
    if before is None:
        return Step(entry, Change(place.path, None, data, origin.mode & 0o755 | 0o600))
    runnable = place.mode | 0o100 | (place.mode & 0o044) >> 2
    return Step(
        entry, Change(place.path, before, data, runnable if origin.is_executable and not place.is_executable else None)
    )
