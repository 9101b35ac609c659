"""The repository that a note is about."""

import os
import re
from functools import cached_property

from memlint.store.note import Store
from memlint.store.project import WorkingFolder, slug_of, slugs_of
from memlint.system.paths import ancestors, children


class Repositories:
    """For the notes of one store. Git is started only to compare remotes."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, name: str) -> str | None:
        """The top of the work tree, or None if the note has no project."""
        folder = self._store.profile.repos_folder
        if not folder or not name.startswith(f"{folder}/"):
            return self._of_store
        path = name[len(folder) + 1 :].lower().removesuffix(".md").removesuffix(".git")
        for place in self._places:
            if any(f"{path}/".startswith(f"{remote.lower()}/") for remote in place.remotes):
                return place.repo
        return None

    @cached_property
    def _places(self) -> list[WorkingFolder]:
        return [WorkingFolder(os.getcwd()), WorkingFolder(self._store.root)]

    @cached_property
    def _of_store(self) -> str | None:
        root = self._store.root
        if slug := self._slug():
            folders = _folders_called(slug)
            return WorkingFolder(folders[0]).repo if len(folders) == 1 else None
        repo = WorkingFolder(root).repo
        return None if repo == root and self._store.profile.repos_folder else repo  # Then it holds only memory.

    def _slug(self) -> str | None:
        """The project's path with a dash for each sign, if the host has named a folder of the store after it."""
        for home in self._store.profile.homes:
            before, is_named, after = home.path.partition("{path}")
            pattern = rf"/{re.escape(before)}((?:[A-Za-z]-)?-[A-Za-z0-9-]*){re.escape(after)}$"
            if is_named and (found := re.search(pattern, self._store.root.replace(os.sep, "/"))):
                return found[1]
        return None


def _folders_called(slug: str) -> list[str]:
    """`my-app` and `my/app` have one slug, so there may be several. The current project wins."""
    here = WorkingFolder(os.getcwd())
    for folder in (*here.spellings, *here.above, *here.checkouts):
        if slug in slugs_of(folder):
            return [folder]
    folders = [f"{slug[0]}:{os.sep}" if os.name == "nt" else ancestors(here.folder)[-1]]
    for folder in folders:
        inside = (entry for entry in children(folder) if f"{slug}-".startswith(f"{slug_of(entry.path)}-"))
        folders += [entry.path for entry in inside if os.path.isdir(entry.path)]
    return sorted({os.path.realpath(folder) for folder in folders if slug in slugs_of(folder)})
