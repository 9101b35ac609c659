"""What became of the notes that links no longer find, and the edits that follow a renamed one."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from memlint.document.links import MARKDOWN, MENTION, WIKI, Link
from memlint.document.source import CodeEdit, Edit
from memlint.rules.stale.history import PLAIN_SIMILARITY, tree_of
from memlint.store.note import Note, overlaps
from memlint.store.snapshot import Snapshot
from memlint.system.git import GitError, Repo, blob_id
from memlint.system.paths import name_in, path_in


class Departure(NamedTuple):
    name: str
    new_name: str = ""  # empty if it left the store
    is_plain: bool = False  # there is no doubt about the new name

    @property
    def description(self) -> str:
        if not self.new_name:
            return f"`{self.name}` was removed"
        return f"`{self.name}` is {'now' if self.is_plain else 'probably'} `{self.new_name}`"


def departures(snapshot: Snapshot, names: set[str]) -> dict[str, Departure]:
    """For those of the missing files that git once had, committed as gone or not."""
    repo, store = snapshot.repo, snapshot.store
    if repo is None or not names:
        return {}
    paths = {name_in(repo, store.path(name)): name for name in names if not name.startswith("../")}
    moves: dict[str, tuple[str, bool]] = {}
    with suppress(GitError):
        for fate in tree_of(snapshot, repo, "").fates(f"/{path}" for path in paths).values():
            moves[fate.path] = fate.successor, fate.is_plain
        moves |= _uncommitted_moves(snapshot, repo, set(paths))
    found, present = {}, set(snapshot.names)
    for path, (new_path, is_plain) in moves.items():
        name, new_name = paths[path], name_in(store.root, path_in(repo, new_path))
        found[name] = Departure(name, new_name, is_plain) if new_name in present else Departure(name)
    return found


def _uncommitted_moves(snapshot: Snapshot, repo: str, paths: set[str]) -> dict[str, tuple[str, bool]]:
    """By old path, the new one if there is any, and whether that is beyond doubt."""
    git, folder = Repo(repo), name_in(repo, snapshot.store.root) or "."
    deleted = {one.name: one.old_blobs[0] for one in git.changed_since("HEAD", folder) if one.status == "D"}
    wanted = {path: blob for path, blob in deleted.items() if path in paths}
    if not wanted:
        return {}
    heirs: dict[str, list[tuple[str, bool]]] = {}
    for change in git.renamed_since("HEAD"):
        heirs.setdefault(change.old_blobs[0], []).append((change.name, int(change.status[1:]) >= PLAIN_SIMILARITY))
    # Git pairs only staged files, so after a plain `mv` the bytes have to tell.
    for path in git.untracked(folder):
        if path.endswith(".md") and (data := snapshot.data(name_in(snapshot.store.root, path_in(repo, path)))):
            heirs.setdefault(blob_id(data, like=next(iter(wanted.values()))), []).append((path, True))
    twins = Counter(deleted.values())
    return {
        path: heirs[blob][0] if twins[blob] == 1 == len(heirs.get(blob, ())) else ("", False)
        for path, blob in wanted.items()
    }


def relinking(note: Note, link: Link, departure: Departure) -> Iterator[Edit]:
    """The edits that point a link at the note's new name. None if that is in doubt, or would need escaping."""
    if not (departure.is_plain and re.fullmatch(r"[\w./-]+", departure.new_name)):
        return
    text, target = note.document.text, departure.new_name
    if link.kind in (MARKDOWN, MENTION):
        target = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{note.name}"))
    elif "/" not in text[link.start : link.end] and (link.kind == WIKI or "/" in departure.name):
        # The text gave no folder, as a wiki's list of links does.
        target = posixpath.basename(target)
    if not text.endswith(".md", link.start, link.end):
        target = target.removesuffix(".md")
    is_code = overlaps(note.document.code_spans, link.start, link.end)
    yield (CodeEdit if is_code else Edit)(link.start, link.end, target)
    label = f"[{link.target}]("
    if text.endswith(label, 0, link.start):
        yield Edit(link.start - len(label), link.start, f"[{target}](")
