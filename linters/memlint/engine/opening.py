"""From the user's paths to snapshots of the stores there."""

import os
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from memlint.engine.options import Options
from memlint.engine.selection import check_names
from memlint.errors import MemlintError, did_you_mean
from memlint.store.config import Configs
from memlint.store.discovery import Project, Target, discover
from memlint.store.locator import Locator
from memlint.store.paths import path_in, shown
from memlint.store.profiles import PROFILES
from memlint.store.snapshot import Snapshot


class Opened(NamedTuple):
    snapshots: list[Snapshot]
    projects: list[Project]


def open_stores(paths: Sequence[str], options: Options) -> Opened:
    """Raises `MemlintError` if there is nothing to check, unless `stores_only` expects that."""
    check_names(options.select or (), "--select")
    check_names(options.ignore, "--ignore")
    if options.profile and options.profile not in PROFILES:
        raise MemlintError(f"unknown profile `{options.profile}`{did_you_mean(options.profile, list(PROFILES))}")
    locator = Locator(Configs(options.config), options.profile)
    if options.pre_commit:
        from memlint.engine.commit_scope import discover_commit

        found = discover_commit(paths, locator, options.stores_only)
    else:
        paths = paths or ["."]
        found = discover(paths, locator, options.stores_only)
    snapshots = [Snapshot.of(target, locator, options.today or date.today()) for target in found.targets]
    names_files = any(target.files for target in found.targets)
    if not (options.stores_only or found.projects or names_files or any(snapshot.focus for snapshot in snapshots)):
        places = ", ".join(shown(os.path.abspath(path)) for path in paths)
        places = "this folder" if places == "." else places
        if snapshots:
            raise MemlintError(f"nothing to check in {places}: the store there has no notes, or all are excluded")
        raise MemlintError(
            f"no memory store found in {places}. Run memlint where the memory is (such as .claude/memory/, .omc/, "
            "memory-bank/ or an opencode-memory repo), name a file, or lint all Markdown here with `--profile generic`."
        )
    return Opened(snapshots, found.projects)


def open_archives(path: str, options: Options) -> list[Snapshot]:
    """The stores at `path`, and the folders whose loose files were compacted into an archive of their own."""
    from memlint.disk.undo import ledgers_near
    from memlint.store import archive

    snapshots = open_stores([path], options._replace(stores_only=True)).snapshots
    folder = os.path.realpath(path if os.path.isdir(path) else os.path.dirname(path) or ".")
    locator = Locator(Configs(options.config), options.profile)
    roots = {folder, *(ledger.root for ledger in ledgers_near(folder))} - {s.store.root for s in snapshots}
    loose = [
        Target(locator.loose_store(root)) for root in sorted(roots) if os.path.isdir(path_in(root, archive.FOLDER))
    ]
    snapshots += [Snapshot.of(target, locator, options.today or date.today()) for target in loose]
    return snapshots or open_stores([path], options).snapshots
