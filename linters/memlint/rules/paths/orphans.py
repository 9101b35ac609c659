"""Notes that no index leads to."""

import os
import posixpath
from collections.abc import Iterator

from memlint.document.links import MARKDOWN, WIKI
from memlint.rules.paths.links import changed_keys, left_out_of_checkout
from memlint.rules.rule import WARNING, Problem, Revision, Tier, store_rule
from memlint.store.links import Resolver, spellings
from memlint.store.note import Note, Store, field
from memlint.store.pointers import Pointer, pointers
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions
from memlint.system.paths import matches, matches_any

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
    cold index. Logs and retired notes are exempt, and so is a store without an index, unless Claude Code loads it
    itself. The fix creates a missing index, and adds a line to it if there is room, unless that would quote a note that
    git ignores or encrypts.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - [Queues](queues.md)
    ```
    ```markdown .claude/memory/deploys.md
    ---
    name: Deploys
    description: They need the VPN
    ---
    ```

    ## Fixed
    ```markdown .claude/memory/MEMORY.md
    - [Queues](queues.md)
    - [Deploys](deploys.md) — They need the VPN
    ```
    """
    if not snapshot.store.profile.orphans or snapshot.store.loose:
        return
    homes: dict[str, str | None] = {}
    indexes = {name: index for name in _candidates(snapshot) if (index := _index_for(snapshot, name, homes))}
    names = [name for name, index in indexes.items() if not _is_plainly_listed(snapshot, name, index)]
    if not names:
        return
    from memlint.store.links import unreached

    cold = snapshot.store.profile.cold_index
    lost = unreached(snapshot, [name for name in names if name != cold])
    by_index: dict[str, list[str]] = {}
    for name in lost + ([cold] if cold in names and cold and _is_cut_off(snapshot, cold, indexes[cold]) else []):
        by_index.setdefault(indexes[name], []).append(name)
    for index, orphans in by_index.items():
        yield from _unlisted(snapshot, index, orphans)


def _unlisted(snapshot: Snapshot, index: str, names: list[str]) -> Iterator[Problem]:
    """The problems of the notes that one index should lead to."""
    from memlint.fixes.index_file import list_orphans
    from memlint.store.finished import is_retired, is_tombstone

    renamed = _renamed_notes(snapshot, index)
    notes = [note for note in map(snapshot.note, names) if note and note.name not in renamed]
    notes = [note for note in notes if not (note.leftover or is_retired(note) or is_tombstone(note))]
    index_note, message = snapshot.note(index), f"`{index}` does not lead to this note"
    if snapshot.content(index) is None and not _is_only_in_other_clones(snapshot, index, names):
        index_note = Note(snapshot.store, index, b"", snapshot.today)
        message = f"the store has no `{index}`, so nothing leads the agent to this note"
        if _is_subagents(snapshot.store):  # People keep other records there too, under no agent's name.
            notes = [note for note in notes if field(note, "description")]
    if index_note is None or index_note.leftover:
        return
    # One fix serves many notes, so it must itself leave out those that the user exempts.
    silenced = {note.name: Suppressions.of(note).silences(orphan_file, (0, 0)) for note in notes}
    fitting, fix = list_orphans(snapshot, index_note, [name for name in silenced if not silenced[name]])
    adopted = set(fitting)
    for name in silenced:
        remedy = "Add a line for it to the index, or delete the note."
        if name not in adopted:
            remedy = "Add a line by hand: the index is full, or git shares it more widely than the note."
        its_fix = fix if name in adopted else None
        yield Problem(0, 0, message, remedy, its_fix, name, key="")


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
        homes[folder] = own or (_index_for(snapshot, folder, homes) if folder else _index_that_loads(snapshot))
    return homes[folder]


def _index_that_loads(snapshot: Snapshot) -> str | None:
    """The index that the host looks for, if this is a store that it loads by itself."""
    profile, root = snapshot.store.profile, snapshot.store.root
    if profile.host is None:
        return None
    from memlint.store.project import WorkingFolder, loaded_root

    homes = [home.path.format(path="*") for home in profile.homes if "{path}" in home.path]
    is_in_usual_place = _is_subagents(snapshot.store) or any(_lies_at(home, root) for home in homes)
    return "MEMORY.md" if is_in_usual_place or loaded_root(profile, WorkingFolder(root)) == root else None


def _is_subagents(store: Store) -> bool:
    return store.profile.host is not None and _lies_at(store.profile.host.subagent_stores, store.root)


def _lies_at(glob: str, root: str) -> bool:
    return matches(f"**/{glob}", root.replace(os.sep, "/").lstrip("/"))


def _is_only_in_other_clones(snapshot: Snapshot, index: str, notes: list[str]) -> bool:
    """Whether git brings the notes into a checkout without their index."""
    return left_out_of_checkout(snapshot, {index, *notes}) == {index}


def _renamed_notes(snapshot: Snapshot, index: str) -> set[str]:
    """The notes that the index lists under an old name. Their links are mended, so they need no new lines."""
    links, resolver = snapshot.links(index), Resolver(snapshot)
    paths = [link for link in links if link.kind == MARKDOWN]
    paths += (Pointer(*row).link for row in snapshot.facts(index, pointers) or ())
    listed = {spellings(link, index)[0] for link in paths}
    listed.update(resolver.wiki_file(link, index) for link in links if link.kind == WIKI)
    missing = {name for name in listed if snapshot.exists(name) is False}
    if not missing:
        return set()
    from memlint.rules.paths.departures import departures

    return {departure.new_name for departure in departures(snapshot, missing).values() if departure.is_plain}


def _is_plainly_listed(snapshot: Snapshot, name: str, index: str) -> bool:
    """Whether an index links to it directly. This usual case needs no listing of the store."""
    if snapshot.target.folders or len(snapshot.focus) > _FEW_FILES:
        return False
    return any(link.kind == MARKDOWN and spellings(link, index)[0] == name for link in snapshot.links(index))


def _is_cut_off(snapshot: Snapshot, cold: str, index: str) -> bool:
    from memlint.store.index_file import links_to

    hot = snapshot.note(index)
    return bool(hot and snapshot.links(cold) and not links_to(hot, cold))
