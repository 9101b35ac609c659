"""Choose the stores that `memlint context` and `memlint add` work on."""

import os

from memlint.engine.options import Options
from memlint.errors import MemlintError
from memlint.store.project import ProjectStore, WorkingFolder, stores_for, whole_store


def find_sources(path: str | None, options: Options) -> tuple[WorkingFolder, list[ProjectStore]]:
    """The project and its stores. `path` names one store, which counts as the project's own, or another project."""
    if path is not None and not os.path.exists(path):
        raise MemlintError(f"{path}: no such file or folder")
    here = WorkingFolder(".")
    if (path or options.profile) and (
        named := whole_store(path or ".", options.config, options.profile, options.today)
    ):
        return here, [ProjectStore(named, is_own=True)]
    if path and not os.path.isdir(path):
        raise MemlintError(f"{path}: not in a memory store; name a store's or a project's folder")
    place = WorkingFolder(path) if path else here
    return place, stores_for(place, options.config, options.today)
