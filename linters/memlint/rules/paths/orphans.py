"""Notes that no index leads to."""

import os
import posixpath
from collections.abc import Iterator

from memlint.document.links import MARKDOWN
from memlint.rules.paths.links import changed_keys
from memlint.rules.rule import WARNING, Problem, Revision, Tier, store_rule
from memlint.store.links import spellings
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions
from memlint.system.paths import matches_any

_INDEX_NAMES = ("index.md", "MEMORY.md", "INDEX.md", "memory.md", "Index.md", "Memory.md")
_FEW_FILES = 10


def _all_if_links_changed(revision: Revision) -> list[str]:
    """One link may be the only way to any number of notes."""
    earlier, now, changed = revision

    def targets(side: Snapshot, name: str) -> set[tuple[str, str]]:
        return {(link.kind, link.target) for link in side.links(name)}

    if not now.store.profile.orphans:
        return []
    roles = {name: role for name in changed if (role := now.store.role(name))}
    has_index = not {Role.INDEX, Role.COLD_INDEX}.isdisjoint(roles.values())
    is_relinked = has_index or changed_keys(revision) or any(targets(earlier, n) != targets(now, n) for n in roles)
    return now.focus if is_relinked else []


@store_rule("paths", WARNING, Tier.FIX, affected=_all_if_links_changed)
def orphan_file(snapshot: Snapshot) -> Iterator[Problem]:
    """The index does not lead to a note, in a `claude` or `tree` store.

    The agent will never find it. Naming the note or its folder is enough, and so is a link through another note or the
    cold index. Logs and stores without an index are exempt. The fix adds an index line if there is room, unless
    that would quote a note that git ignores or encrypts.
    """
    if not snapshot.store.profile.orphans or snapshot.store.loose:
        return
    homes: dict[str, str | None] = {}
    indexes = {name: index for name in _candidates(snapshot) if (index := _index_for(snapshot, name, homes))}
    names = [name for name, index in indexes.items() if not _is_plainly_listed(snapshot, name, index)]
    if not names:
        return
    from memlint.fixes.index_file import list_orphans
    from memlint.store.links import unreached

    cold = snapshot.store.profile.cold_index
    lost = unreached(snapshot, [name for name in names if name != cold])
    by_index: dict[str, list[str]] = {}
    for name in lost + ([cold] if cold in names and cold and _is_cut_off(snapshot, cold, indexes[cold]) else []):
        by_index.setdefault(indexes[name], []).append(name)
    for index, orphans in by_index.items():
        if (index_note := snapshot.note(index)) is None or index_note.leftover:
            continue
        notes = filter(None, map(snapshot.note, orphans))
        # One fix serves many notes, so it must itself leave out those that the user exempts.
        silenced = {n.name: Suppressions.of(n).silences(orphan_file, (0, 0)) for n in notes if not n.leftover}
        fitting, fix = list_orphans(snapshot, index_note, [name for name in silenced if not silenced[name]])
        adopted = set(fitting)
        for name in silenced:
            remedy = "Add a line for it to the index, or delete the note."
            if name not in adopted:
                remedy = "Add a line by hand: the index is full, or git shares it more widely than the note."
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
    """Whether an index links to it directly. This usual case needs no listing of the store."""
    if snapshot.target.folders or len(snapshot.focus) > _FEW_FILES:
        return False
    return any(link.kind == MARKDOWN and spellings(link, index)[0] == name for link in snapshot.links(index))


def _is_cut_off(snapshot: Snapshot, cold: str, index: str) -> bool:
    from memlint.store.index_file import links_to

    hot = snapshot.note(index)
    return bool(hot and snapshot.links(cold) and not links_to(hot, cold))
