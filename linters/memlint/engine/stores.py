"""Open the stores at the user's paths, or at the files of a commit."""

import os
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from memlint.engine.options import Options, check_names
from memlint.errors import MemlintError, did_you_mean
from memlint.store.discover import Discovery, Project, Target, discover
from memlint.store.profiles import PROFILES
from memlint.store.recognize import Locator
from memlint.store.settings import Configs
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo, deleted_in, repo_root
from memlint.system.paths import children, name_in, net_folder, path_in, shown

if TYPE_CHECKING:
    from memlint.store.project import WorkingFolder


class Opened(NamedTuple):
    snapshots: list[Snapshot]
    projects: list[Project]
    notices: list[str]  # about the stores that were skipped


def open_stores(paths: Sequence[str], options: Options) -> Opened:
    """Raises `MemlintError` if there is nothing to check, unless `stores_only` expects that."""
    check_names(options.select or (), "--select")
    check_names(options.ignore, "--ignore")
    if options.profile and options.profile not in PROFILES:
        raise MemlintError(f"unknown profile `{options.profile}`{did_you_mean(options.profile, list(PROFILES))}")
    if options.global_stores and options.pre_commit:
        raise MemlintError("a hook checks only the commit's files, so it does not take --global")
    locator = Locator(Configs(options.config, options.flags), options.profile)
    if options.pre_commit:
        found = discover_commit(paths, locator, options.stores_only)
    else:
        paths = paths or ["."]
        found = discover(paths, locator, options.stores_only)
    deleted = _deleted_stores(paths, options.since, locator) if options.since and not options.pre_commit else []
    snapshots = [Snapshot.of(target, locator, options.today or date.today()) for target in found.targets + deleted]
    stranded: list[str] = []
    if options.global_stores:
        snapshots, stranded = _with_wiped(_with_global(snapshots, paths, options), paths, options)
    roots = {snapshot.store.root for snapshot in snapshots}
    notices = [
        f"{shown(path)}: skipped: {cause}" for path, cause in found.skipped if os.path.realpath(path) not in roots
    ]
    notices += stranded
    has_notes = any(snapshot.focus or os.path.isdir(net_folder(snapshot.store.root)) for snapshot in snapshots)
    names_files = any(target.files for target in found.targets)
    if not (options.stores_only or found.projects or names_files or has_notes or deleted or stranded):
        if notices:
            raise MemlintError(f"nothing to check in {_places(paths)}. {'. '.join(notices)}")
        if snapshots:
            cause = f"nothing to check in {_places(paths)}: the store there has no notes, or all are excluded"
            raise MemlintError(". ".join(filter(None, [cause, _global_hint(paths, options, snapshots)])))
        raise no_store_error(paths, options)
    return Opened(snapshots, found.projects, notices)


def _deleted_stores(paths: Sequence[str], ref: str, locator: Locator) -> list[Target]:
    """The stores under the paths whose whole folder is gone since `ref`. Only its name can give such a one away."""
    targets = {}
    for folder in map(os.path.realpath, filter(os.path.isdir, paths)):
        if repo := repo_root(folder):
            names = deleted_in(Repo(repo, check=False).changed_since(ref, name_in(repo, folder) or "."))
            for store in (locator.store_of(path_in(repo, name)) for name in names if name.lower().endswith(".md")):
                if store and not os.path.lexists(store.root):
                    targets[store.root] = Target(store, ("",))
    return list(targets.values())


def global_stores(paths: Sequence[str], options: Options, with_own_notes: bool = False) -> list[Snapshot]:
    """The whole stores that `memlint context` finds for the projects at `paths`.

    `with_own_notes` leaves out a shared store that has no note on them.
    """
    from memlint.store.project import WorkingFolder, stores_for
    from memlint.store.relevance import Part, sort_files

    folders = dict.fromkeys(path if os.path.isdir(path) else os.path.dirname(path) or "." for path in paths or ["."])
    found = {}
    for place in map(WorkingFolder, folders):
        for one in stores_for(place, options.config, options.today, options.flags):
            if not with_own_notes or one.is_own or Part.PROJECT in sort_files(one, place).values():
                found[one.snapshot.store.root] = one.snapshot
    return list(found.values())


def wiped_stores(place: "WorkingFolder", found: list[Snapshot], options: Options) -> list[Snapshot]:
    """The stores that the project had at an agent's last start, of which only the safety net is left."""
    from memlint.store.moved import is_same_project, read_record, record_path

    known, roots, wiped = read_record(record_path(place)), {snapshot.store.root for snapshot in found}, []
    for root, profile in known.stores.items() if known else ():
        if root not in roots and profile in PROFILES and children(os.path.join(net_folder(root), "journal")):
            locator = Locator(Configs(options.config, options.flags), profile)
            locator.anchor(root)
            if (store := locator.around(root)) and store.root == root:
                wiped.append(Snapshot.of(Target(store, ("",)), locator, options.today or date.today()))
    wiped = [snapshot for snapshot in wiped if not snapshot.names]
    # A project that moved took its store along, and another may have its path now.
    return [] if wiped and known and known.commit and not is_same_project(known, place) else wiped


def _with_wiped(opened: list[Snapshot], paths: Sequence[str], options: Options) -> tuple[list[Snapshot], list[str]]:
    """Also gives a notice for each stranded store."""
    from memlint.store.moved import stranded_memory
    from memlint.store.project import WorkingFolder

    notices = []
    for place in map(WorkingFolder, filter(os.path.isdir, paths)):
        opened = opened + wiped_stores(place, opened, options)
        notices += [f"{fault}. {remedy}" for fault, remedy in stranded_memory(place)]
    return opened, notices


def no_store_error(paths: Sequence[str], options: Options) -> MemlintError:
    advice = _global_hint(paths, options, []) or (
        "Run memlint where the memory is (such as .claude/memory/, .omc/, memory-bank/ or an opencode-memory repo), "
        "name a file, or lint all Markdown here with `--profile generic`."
    )
    elsewhere = ", nor where agents keep a project's memory" if options.global_stores else ""
    return MemlintError(f"no memory store found in {_places(paths)}{elsewhere}. {advice}")


def _places(paths: Sequence[str]) -> str:
    places = ", ".join(shown(os.path.abspath(path)) for path in paths)
    return "this folder" if places in ("", ".") else places


def _global_hint(paths: Sequence[str], options: Options, opened: list[Snapshot]) -> str:
    """Names the stores that `--global` would add, if there are any."""
    if options.global_stores or options.pre_commit:
        return ""
    try:
        others = _not_among(opened, global_stores(paths, options, with_own_notes=True))
        roots = [shown(other.store.root) for other in others if other.focus]
    except MemlintError:  # A broken config elsewhere is not this run's fault.
        return ""
    return f"This project has memory in {' and '.join(roots)}: add `--global` to include it." if roots else ""


def _not_among(opened: list[Snapshot], others: list[Snapshot]) -> list[Snapshot]:
    roots = {snapshot.store.root for snapshot in opened if not snapshot.store.loose}
    return [other for other in others if other.store.root not in roots]


def _with_global(opened: list[Snapshot], paths: Sequence[str], options: Options) -> list[Snapshot]:
    """Of a store that the paths name in part, only that part is judged. No file is judged twice."""
    added = _not_among(opened, global_stores(paths, options))
    covered = {other.store.path(name) for other in added for name in other.focus}
    return [
        one for one in opened if not (one.store.loose and covered.issuperset(map(one.store.path, one.focus)))
    ] + added


def open_archives(path: str, options: Options) -> list[Snapshot]:
    """The stores at `path`, and the folders whose loose files were compacted into an archive of their own."""
    from memlint.disk.undo import ledgers_near
    from memlint.store import archive

    snapshots = open_stores([path], options._replace(stores_only=True)).snapshots
    folder = os.path.realpath(path if os.path.isdir(path) else os.path.dirname(path) or ".")
    locator = Locator(Configs(options.config, options.flags), options.profile)
    roots = {folder, *(ledger.root for ledger in ledgers_near(folder))} - {s.store.root for s in snapshots}
    folders = archive.FOLDER, archive.PRIVATE_FOLDER
    archived = [root for root in sorted(roots) if any(os.path.isdir(path_in(root, name)) for name in folders)]
    loose = [Target(locator.loose_store(root)) for root in archived]
    snapshots += [Snapshot.of(target, locator, options.today or date.today()) for target in loose]
    return snapshots or open_stores([path], options).snapshots


def discover_commit(paths: Sequence[str], locator: Locator, stores_only: bool) -> Discovery:
    repo = repo_root(os.getcwd())
    if repo is None:
        return discover(paths, locator, stores_only)
    if stores_only and _is_all_files(paths):
        return discover(["."], locator, stores_only)
    deleted = [path_in(repo, name) for name in _deletions(repo)]
    # pre-commit lists the names once, so a fix in an earlier hook or batch may have merged one away.
    deleted += [os.path.abspath(path) for path in paths if not os.path.lexists(path)]
    found = discover(filter(os.path.lexists, paths), locator, stores_only, deleted)
    outside = [path for path in deleted if path.lower().endswith(".md") and not locator.store_of(path)]
    return _with_linking_stores(found, repo, outside, locator) if outside else found


def untracked(snapshot: Snapshot) -> frozenset[str]:
    """The files that no fix may touch under pre-commit, which can roll a fix back only in tracked files."""
    if snapshot.repo is None:
        return frozenset()
    tracked = Repo(snapshot.store.root, check=False).tracked() if not snapshot.store.loose else []
    return frozenset(snapshot.names).difference(tracked, snapshot.focus)


def _pushed_range() -> str | None:
    ends = [os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO")]
    return f"{ends[0]}...{ends[1]}" if all(ends) else None


def _deletions(repo: str) -> list[str]:
    git, span = Repo(repo, check=False), _pushed_range()
    return deleted_in(git.diff(span) if span else git.staged())


def _is_all_files(paths: Sequence[str]) -> bool:
    """`pre-commit run --all-files` says so only by naming every tracked file, outside a commit."""
    if not paths or not os.environ.get("PRE_COMMIT") or "GIT_INDEX_FILE" in os.environ or _pushed_range():
        return False
    named = set(map(os.path.normpath, paths))
    tracked = Repo(os.getcwd(), check=False).tracked()
    left_out = (name for name in map(os.path.normpath, tracked) if name not in named)
    return bool(tracked) and not any(os.path.isfile(name) and not os.path.islink(name) for name in left_out)


def _with_linking_stores(found: Discovery, repo: str, deleted: list[str], locator: Locator) -> Discovery:
    """Any store may link to a deleted page outside it, by a path from the note or from the top of the repository."""
    targets = {target.store.root: target for target in found.targets if not target.store.loose}
    for store in (target.store for target in discover([repo], locator, stores_only=True).targets):
        if repo_root(store.root) == repo:
            target = targets.get(store.root, Target(store))
            names = {name_in(start, path) for path in deleted for start in (store.root, repo)}
            gone = {name for name in names if not os.path.lexists(store.path(name))}
            targets[store.root] = target._replace(deleted=tuple(sorted(gone.union(target.deleted))))
    return found._replace(targets=[*targets.values(), *(target for target in found.targets if target.store.loose)])
