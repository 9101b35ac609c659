"""The paths family: notes that nothing leads to."""

import os
import posixpath
from collections.abc import Iterator

from memlint.rules.model import WARNING, Problem, Tier, store_rule
from memlint.store.globs import matches_any
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

_INDEX_NAMES = ("index.md", "MEMORY.md", "INDEX.md", "memory.md", "Index.md", "Memory.md")
_SILENCING_NAMES = frozenset({"orphan-file", "paths", "all"})


@store_rule("paths", WARNING, Tier.FIX)
def orphan_file(snapshot: Snapshot) -> Iterator[Problem]:
    """The index does not reach a topic file, in a `claude` or `tree` store.

    The agent will never know that the note exists. A note is reached by a link, by its name or folder in the index,
    through another reached note, or from the cold index. Logs and a store with no index are exempt. The fix adds a
    line from the note's frontmatter, if the index has room. A conflict copy, an emptied note and a link that git
    checked out as text get no line: `damaged-text` reports them.
    """
    if not snapshot.store.profile.orphans or snapshot.store.loose:
        return
    homes: dict[str, str | None] = {}
    indexes = {name: index for name in _candidates(snapshot) if (index := _index_for(snapshot, name, homes))}
    names = [name for name, index in indexes.items() if not _is_plainly_listed(snapshot, name, index)]
    if not names:
        return
    from memlint.repairs.adoption import adopt
    from memlint.store.reach import unreached

    cold = snapshot.store.profile.cold_index
    lost = unreached(snapshot, [name for name in names if name != cold])
    by_index: dict[str, list[str]] = {}
    for name in lost + ([cold] if cold in names and cold and _is_cut_off(snapshot, cold, indexes[cold]) else []):
        by_index.setdefault(indexes[name], []).append(name)
    for index, orphans in by_index.items():
        if (index_note := snapshot.note(index)) is None or index_note.leftover:
            continue
        notes = filter(None, map(snapshot.note, orphans))
        silenced = {note.name: _is_silenced(note) for note in notes if not note.leftover}
        fitting, fix = adopt(snapshot, index_note, [name for name in silenced if not silenced[name]])
        adopted = set(fitting)
        for name in silenced:
            remedy = "Add a line for it to the index, or delete the note."
            if name not in adopted:
                remedy = "The index is full: shorten it, then add a line for the note."
            its_fix = fix if name in adopted else None
            yield Problem(0, 0, f"`{index}` does not lead to this note", remedy, its_fix, name, key="")


def _candidates(snapshot: Snapshot) -> Iterator[str]:
    store = snapshot.store
    for name in snapshot.focus:
        is_topic = matches_any(store.profile.orphans, name) and not matches_any(store.profile.not_orphans, name)
        if is_topic and store.role(name) in (Role.NOTE, Role.PAGE, Role.COLD_INDEX) and not store.is_log(name):
            yield name


def _index_for(snapshot: Snapshot, name: str, homes: dict[str, str | None]) -> str | None:
    """The nearest index in the note's folder or above it. `homes` remembers the answers by folder."""
    folder = posixpath.dirname(name)
    if folder not in homes:
        try:
            present = set(os.listdir(snapshot.store.path(folder)))
        except OSError:
            present = set()
        beside = (posixpath.join(folder, base) for base in _INDEX_NAMES if base in present)
        own = next((index for index in beside if snapshot.store.role(index) is Role.INDEX), None)
        homes[folder] = own or (_index_for(snapshot, folder, homes) if folder else None)
    return homes[folder]


def _is_plainly_listed(snapshot: Snapshot, name: str, index: str) -> bool:
    """The usual case, which spares a run on a few files the listing of the store."""
    if snapshot.target.folders:
        return False
    link = f"]({name[len(posixpath.dirname(index)) :].lstrip('/')})".encode("utf-8", "replace")
    return any(link in (snapshot.data(one) or b"") for one in filter(None, (index, snapshot.store.profile.cold_index)))


def _is_cut_off(snapshot: Snapshot, cold: str, index: str) -> bool:
    from memlint.store.index_lines import links_to

    hot = snapshot.note(index)
    return bool(hot and snapshot.links(cold) and not links_to(hot, cold))


def _is_silenced(note: Note) -> bool:
    """One fix serves many notes, so it must itself leave out those that the user exempts."""
    on_file = (d for d in note.directives if d.verb == "ignore-file" or (d.verb, d.first_line) == ("ignore", 1))
    return not _SILENCING_NAMES.isdisjoint([*note.ignored, *(name for d in on_file for name in d.names or ["all"])])
