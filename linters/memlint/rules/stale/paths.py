"""Paths that the project no longer has."""

import os
import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from memlint.document.source import CodeEdit, Edit
from memlint.fixes.fix import Fix, Piece
from memlint.rules.rule import WARNING, Problem, Revision, Tier, store_rule
from memlint.rules.stale.mentions import Mention, mentions
from memlint.store.note import Note, overlaps
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions
from memlint.system.git import GitError
from memlint.system.paths import is_within, name_in, path_in

if TYPE_CHECKING:
    from memlint.rules.stale.history import Fate

_MOST_NAMED = 8


class _Dead(NamedTuple):
    mention: Mention
    fate: "Fate"
    new: str  # the successor, written as the mention is; empty if there is none
    is_pointed_at: bool = False  # the note plainly means this project's file, as it is today


def _may_have_project(note: Note) -> bool:
    """A store with a note for each repository has few about the current one."""
    return not note.profile.repos_folder


def _naming_deleted_files(revision: Revision) -> list[str]:
    """The notes that have the name of a deleted file, or of a folder that went with it."""
    now, parts = revision.now, set()
    for name in revision.changed:
        path = now.store.path(name)
        while not os.path.lexists(path):
            path, part = os.path.split(path)
            parts.add(os.fsencode(part))
    return [name for name in now.focus if parts and any(map((now.data(name) or b"").__contains__, parts))]


@store_rule(
    "stale",
    WARNING,
    Tier.FIX,
    facts=mentions,
    reads_ahead=_may_have_project,
    affected=_naming_deleted_files,
    fixed_in_hooks=False,
)
def stale_path(snapshot: Snapshot) -> Iterator[Problem]:
    """A note names a path that the project once had, and no longer has.

    The agent looks for the file, or creates it again. If git shows that `api/users.py` became `api/accounts.py`, the
    fix writes the new path and archives the entry as it was. It does so only where the text plainly points at this
    project's file. A path is left to you if its entry or heading has a negation or speaks of another repository,
    version, machine or program, if it has no folder, or if the file was split or much changed. No git hook fixes it.

    A path counts if it is in backticks, or has a folder and a usual extension, and its deletion is committed. If
    the project's git does not track the note, the default branch must have lost the path too. Ignored paths, logs,
    dated entries, lines about a removal and bans on the old path are skipped. The project is the repository that holds
    the store, or that its folder in `~/.claude/projects/` is named after. For opencode's `repos/` notes it is the
    current repository, if a remote matches. Without a project the rule finds nothing, and in a shallow clone only
    what the change `--since` a commit caused.

    ## Flagged
    ```python api/users.py
    def log_in(): ...
    ```
    ```markdown
    - Logins are handled in `api/users.py`.
    ```
    ```sh
    git init
    git add .
    git commit -m "Start"
    git mv api/users.py api/accounts.py
    git commit -m "Rename"
    ```

    ## Fixed
    ```markdown
    - Logins are handled in `api/accounts.py`.
    ```
    """
    from memlint.store.repository import Repositories

    repositories = Repositories(snapshot.store)
    by_repo: dict[str, dict[str, list[Mention]]] = {}
    for name in snapshot.focus:
        if (repo := repositories.of(name)) and (rows := snapshot.facts(name, mentions)):
            by_repo.setdefault(repo, {})[name] = [Mention(*row) for row in rows]
    for repo, notes in by_repo.items():
        for name, dead in _dead_paths(snapshot, repo, notes):
            if note := snapshot.note(name):
                yield from _problems(note, _outdated(note, notes[name], dead))


def _dead_paths(snapshot: Snapshot, repo: str, notes: dict[str, list[Mention]]) -> Iterator[tuple[str, list[_Dead]]]:
    from memlint.rules.stale.history import tree_of

    folders = {name: os.path.dirname(snapshot.store.path(name)) for name in notes}
    written = {(folders[name], one.path) for name, paths in notes.items() for one in paths}
    missing = (pair for pair in written if not os.path.lexists(path_in(*pair)))  # It may lie beside the note.
    endings = {(folder, path): _ending(path, folder, repo) for folder, path in missing}
    since = snapshot.since(repo)
    tree = tree_of(snapshot, repo, since)
    try:
        on_branch = tree.fates(set(filter(None, endings.values())))
        if on_branch and since and snapshot.is_earlier:
            on_branch = tree.lacking_at(since, on_branch)
        # A note that git does not track stays as it is when the branch changes.
        shared = {name for name in notes if on_branch and not tree.tracks(snapshot.store.path(name))}
        on_default = tree.on_default_branch(on_branch) if shared else {}
    except GitError:
        return
    for name, paths in notes.items() if on_branch else ():
        folder, fates = folders[name], on_default if name in shared else on_branch
        dead = [
            _Dead(one, fate, _respelt(one.path, fate, folder, repo))
            for one in paths
            if (fate := fates.get(endings.get((folder, one.path), "")))
        ]
        if snapshot.store.role(name) in (Role.INDEX, Role.COLD_INDEX):  # Its lost notes are `broken-link`'s.
            dead = [one for one in dead if not _was_a_note(snapshot, path_in(repo, one.fate.path))]
        if dead:
            yield name, dead


def _was_a_note(snapshot: Snapshot, path: str) -> bool:
    return path.endswith(".md") and is_within(path, snapshot.store.root)


def _ending(written: str, folder: str, repo: str) -> str:
    """What `Tree.fates` looks for. Empty if the path leads out of the repository."""
    path = written.replace("\\", "/")
    slash = "/" * path.endswith("/")
    if path.startswith(("/", "../")):
        whole = path_in(folder, path)
        return f"/{name_in(repo, whole)}{slash}" if is_within(whole, repo) and whole != repo else ""
    path = posixpath.normpath(path)
    return "" if path.startswith("..") or path == "." else path + slash


def _respelt(written: str, fate: "Fate", folder: str, repo: str) -> str:
    if not fate.successor:
        return ""
    path = written.replace("\\", "/")
    if path.startswith("/"):
        new = path_in(repo, fate.successor)
    elif path.startswith("../"):
        new = name_in(folder, path_in(repo, fate.successor))
    else:
        left_out = fate.path.removesuffix(posixpath.normpath(path))
        new = "./" * path.startswith("./") + fate.successor.removeprefix(left_out)
    new = new.rstrip("/") + "/" * (path.endswith("/") or fate.successor.endswith("/"))
    return new.replace("/", "\\") if "\\" in written else new


def _outdated(note: Note, paths: list[Mention], dead: list[_Dead]) -> list[_Dead]:
    """The dead paths that make the note wrong. A ban on a file that is gone still holds."""
    from memlint.rules.stale.stance import Stance, stances

    stance_on = stances(note, paths, {one.mention for one in dead})
    found = []
    for one in dead:
        stance = stance_on[one.mention]
        still_holds = stance is Stance.BANS or (stance is Stance.GUARDS and not one.new)
        if not (still_holds or _names_successor(note, one)):
            found.append(one._replace(is_pointed_at=stance is Stance.POINTS))
    return found


def _names_successor(note: Note, dead: _Dead) -> bool:
    """As in `old.py` → `new.py`."""
    text = note.document.text
    before, after = text[: dead.mention.start].rpartition("\n")[2], text[dead.mention.end :].partition("\n")[0]
    return bool(dead.new) and dead.new in f"{before} {after}".replace(dead.mention.path, " ")


def _problems(note: Note, dead: list[_Dead]) -> Iterator[Problem]:
    """A path under an ignore comment is a problem of its own, so that the comment hides no other."""
    together = []
    for one in dead:
        if Suppressions.of(note).marks(stale_path, (one.mention.start, one.mention.start)):
            yield _problem(note, [one])
        else:
            together.append(one)
    if together:
        yield _problem(note, together)


def _problem(note: Note, dead: list[_Dead]) -> Problem:
    distinct = list({one.mention.path: one for one in dead}.values())
    listed = "; ".join(map(_described, distinct[:_MOST_NAMED]))
    if len(distinct) > _MOST_NAMED:
        listed += f"; and {len(distinct) - _MOST_NAMED} more"
    message = listed if len(distinct) == 1 else f"{len(distinct)} paths are gone: {listed}"
    advice = "If the note means this project's file, write today's path, or remove what no longer holds."
    first = dead[0].mention
    return Problem(first.start, first.end, message, advice, _fix(note, dead), note.name, key="", amount=len(distinct))


def _fix(note: Note, dead: list[_Dead]) -> Fix | None:
    """Rewrite the paths that are beyond doubt, and archive their entries. One with a secret cannot be archived."""
    secrets = [(secret.start, secret.end) for secret in note.document.credentials]
    edits, blocks = [], []
    for one in dead:
        block = note.document.block_at(one.mention.start)
        if block and not overlaps(secrets, block.start, block.end) and (edit := _edit(note, one)):
            edits.append(edit)
            blocks.append(block)
    return Fix(tuple(edits), pieces=tuple(map(Piece.of, dict.fromkeys(blocks)))) if edits else None


def _described(dead: _Dead) -> str:
    path, fate = dead.mention.path, dead.fate
    if not fate.successor:
        return f"`{path}` was removed in {fate.commit[:7]}"
    if fate.successor.endswith("/"):
        return f"`{path}` became the folder `{fate.successor}` in {fate.commit[:7]}"
    return f"`{path}` was moved in {fate.commit[:7]} and is {'now' if fate.is_plain else 'probably'} `{fate.successor}`"


def _edit(note: Note, dead: _Dead) -> Edit | None:
    start, end = dead.mention.start, dead.mention.end
    # A space or a sign in the new name could break the command, link or span that holds it.
    is_safe = all(sign.isalnum() or sign in "/\\._-@+" or sign in dead.mention.path for sign in dead.new)
    if not (dead.is_pointed_at and dead.fate.is_plain and is_safe) or note.is_protected(start, end):
        return None
    return (CodeEdit if overlaps(note.document.code_spans, start, end) else Edit)(start, end, dead.new)
