"""Judge the versions in a store's safety net: which are losses, and what text they can give back."""

import time
from collections.abc import Iterator
from datetime import date

from memlint.disk import net
from memlint.document.blocks import Block, is_item
from memlint.document.source import decode
from memlint.fixes.fix import Piece
from memlint.rules.integrity.missing import Missing, missing_from, not_elsewhere
from memlint.store.archive import Record, new_record
from memlint.store.index_file import lines_of
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo

RULE = "lost-content"


def recent_runs(snapshot: Snapshot) -> list[net.Run]:
    """Those that `lost-content` judges. A loss that the agent has heard of is reported for one more day."""
    runs = net.read(snapshot.store.root, net.SEEN, net.GONE, net.TOLD)
    return [run for run in runs if run.state != net.TOLD or time.time_ns() - int(run.id) < net.DAY]


def losses_in(snapshot: Snapshot, runs: list[net.Run]) -> Iterator[Missing]:
    """The runs must be in order, newest first."""
    seen = [version for run in net.read(snapshot.store.root, net.SEEN)[:1] for version in run.versions]
    # A note that the net has not seen as it is now is the newest of all.
    first_seen = {version.name: version.first_seen for version in seen if snapshot.data(version.name) == version.data}
    judged = set[str]()
    for run in runs:
        for version in run.versions:
            is_last = version.name not in judged  # An earlier version of a short note was merely updated.
            judged.add(version.name)
            missing = missing_from(snapshot, version.name, version.data)
            if missing and missing.is_loss(at_any_size=is_last):
                # A merge may be written some time before the note that it replaces is deleted.
                moment = max(version.first_seen, run.written - net.DAY)
                newer = [name for name in snapshot.names if first_seen.get(name, moment + 1) > moment]
                missing = not_elsewhere(snapshot, missing, newer)
                if missing.is_loss(at_any_size=is_last) and not _is_on_another_branch(snapshot, version.name):
                    yield missing


def vanished_records(snapshot: Snapshot) -> Iterator[Record]:
    """A deleted note whole, and what is missing from another by sections. The newest come first."""
    offered = set[tuple[str, str]]()
    for run in _runs(snapshot):
        for name, data, _ in run.versions:
            missing = missing_from(snapshot, name, data)
            gone = not_elsewhere(snapshot, missing).gone if missing else {}
            blocks = list(dict.fromkeys(block for words, block in gone.items() if (name, words) not in offered))
            offered.update((name, words) for words in gone)
            if not blocks:
                continue
            if (snapshot.data(name) or b"").strip():
                pieces = _by_section(blocks, is_joined=not snapshot.store.profile.entry_separator)
            else:
                source = decode(data)
                pieces = [Piece("note", "\ufeff" * bool(source.mark) + source.original, lead_in=source.encoding)]
            yield from (_record(run, name, piece) for piece in pieces)


def vanished_index_lines(snapshot: Snapshot) -> Iterator[Record]:
    """The lines of the indexes' earlier versions, newest first."""
    for run in _runs(snapshot):
        for name, data, _ in run.versions:
            if snapshot.store.role(name) in (Role.INDEX, Role.COLD_INDEX):
                index = Note(snapshot.store, name, data, snapshot.today)
                yield from (_record(run, name, Piece.of(line)) for line in lines_of(index.document))


def _runs(snapshot: Snapshot) -> list[net.Run]:
    """Each with only the versions that the store does not have now."""
    runs = []
    for run in net.read(snapshot.store.root, net.SEEN, net.GONE, net.TOLD, net.KEPT):
        if versions := [version for version in run.versions if snapshot.data(version.name) != version.data]:
            runs.append(run._replace(versions=versions))
    return runs


def _is_on_another_branch(snapshot: Snapshot, name: str) -> bool:
    """A store's first notes may have been committed since the last hook, on a branch that was then left."""
    if snapshot.repo is None:
        return False
    return bool(Repo(snapshot.repo, check=False).commits_touching(snapshot.store.path(name), off_branch=True))


def _by_section(blocks: list[Block], is_joined: bool) -> list[Piece]:
    pieces: list[Piece] = []
    for piece in map(Piece.of, blocks):
        if is_joined and pieces and pieces[-1]._replace(text="") == piece._replace(text=""):
            gap = "\n" if is_item(piece.text) else "\n\n"
            pieces[-1] = piece._replace(text=pieces[-1].text + gap + piece.text)
        else:
            pieces.append(piece)
    return pieces


def _record(run: net.Run, name: str, piece: Piece) -> Record:
    day = date.fromtimestamp(run.written / 10**9).isoformat()
    return new_record(day, name, piece.section, piece.lead_in, RULE, piece.kind, piece.text)
