"""The folders that are, or may be, copies of one another."""

import os
from enum import Enum
from typing import NamedTuple

from memlint.errors import MemlintError
from memlint.store.discovery import MIRROR_SOURCE, Project
from memlint.store.git import repo_root
from memlint.store.globs import matches_as_in_config
from memlint.store.paths import is_within, name_in, path_in, shown, user_folder
from memlint.store.settings import MirrorPair, Settings


class Basis(Enum):
    GUESS = "guess"
    HOOK = "hook"  # the user runs the `memlint-mirror` hook
    CONFIG = "config"


class Pair(NamedTuple):
    """Both sides have their links resolved. In a pair of two files, the one name is ""."""

    source: str
    target: str
    basis: Basis
    project: Project
    exclude: tuple[str, ...] = ()

    @property
    def top(self) -> str:
        return _top(self.project)

    def excludes(self, name: str) -> bool:
        path = path_in(self.source, name)
        spellings = (name, name_in(self.project.root, path)) if self.exclude else ()
        by_table = any(matches_as_in_config(glob, spelling) for glob in self.exclude for spelling in spellings)
        return by_table or self.project.settings.excludes(path)

    def names_for(self, paths: tuple[str, ...]) -> set[str]:
        """What `paths` pick out on either side; "" stands for everything."""
        inside = {name_in(side, path) for path in paths for side in (self.source, self.target) if is_within(path, side)}
        return inside | {"" for path in paths if is_within(self.source, path)}


def pairs_of(project: Project) -> list[Pair]:
    """Raises `MemlintError` for a `[[mirror]]` table that cannot work."""
    settings = project.settings
    source = os.path.realpath(os.path.join(project.root, MIRROR_SOURCE))
    target = os.path.realpath(_opencode_folder())
    is_own_config = os.path.realpath(settings.folder) == os.path.realpath(project.root)
    pairs = [_configured(table, project) for table in settings.mirror if is_own_config]
    in_a_table = any(_overlap(source, _source_of(table, settings)) for table in settings.mirror)
    is_sound = source == target or (is_within(source, _top(project)) and not _overlap(source, target))
    if os.path.isdir(source) and is_sound and not in_a_table and not is_gits(name_in(_top(project), source)):
        pairs.append(Pair(source, target, Basis.HOOK if project.declared else Basis.GUESS, project))
    return pairs


def is_gits(name: str) -> bool:
    """Windows ignores dots and spaces at the end of a folder's name."""
    return any(part.rstrip(". ") == ".git" for part in name.replace("\\", "/").lower().split("/"))


def _configured(table: MirrorPair, project: Project) -> Pair:
    settings, top = project.settings, _top(project)
    source = _source_of(table, settings)
    written = _expanded(table.target, settings)
    spelt = path_in(os.path.realpath(settings.folder), written)
    target = os.path.realpath(spelt)
    if not is_within(source, top) or table.source.startswith("~"):
        raise _fault(settings, f"the source `{table.source}` is outside the repository")
    if not os.path.exists(source):
        raise _fault(settings, f"the source `{table.source}` does not exist")
    if is_gits(name_in(top, source)) or is_gits(target):
        raise _fault(settings, "git's own folder cannot be mirrored")
    if not os.path.isabs(written) and is_within(spelt, top) and not is_within(target, top):
        raise _fault(settings, f"the target `{table.target}` is a link that leads out of the repository")
    if source != target and _overlap(source, target):
        raise _fault(settings, f"one of `{table.source}` and `{table.target}` lies inside the other")
    if os.path.exists(target) and os.path.isdir(source) != os.path.isdir(target):
        raise _fault(settings, f"`{table.source}` and `{table.target}` must be two folders, or two files")
    return Pair(source, target, Basis.CONFIG, project, table.exclude)


def _source_of(table: MirrorPair, settings: Settings) -> str:
    if "\0" in table.source + table.target:
        raise _fault(settings, "a path holds a zero byte")
    return os.path.realpath(path_in(settings.folder, table.source.replace("\\", "/")))


def _expanded(target: str, settings: Settings) -> str:
    """Only variables that name a folder are known: the target gets printed, and any other may hold a secret."""
    home, config = os.path.expanduser("~"), user_folder("XDG_CONFIG_HOME", ".config")
    folders = {"~": home, "$HOME": home, "${HOME}": home, "$XDG_CONFIG_HOME": config, "${XDG_CONFIG_HOME}": config}
    target = target.replace("\\", "/")
    first, _, rest = target.partition("/")
    if first not in folders:
        if first.startswith(("~", "$", "%")):
            raise _fault(settings, f"a target may start with ~, $HOME or $XDG_CONFIG_HOME, but not with `{first}`")
        return target
    path = path_in(folders[first], rest)
    usual = path_in(home, ".config/opencode")
    if is_within(path, usual) and not os.path.exists(usual):
        return path_in(_opencode_folder(), name_in(usual, path))
    return path


def _opencode_folder() -> str:
    return os.path.join(user_folder("XDG_CONFIG_HOME", ".config"), "opencode")


def _top(project: Project) -> str:
    root = os.path.realpath(project.root)
    return repo_root(root) or root


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _fault(settings: Settings, cause: str) -> MemlintError:
    return MemlintError(f"{shown(settings.file or settings.folder)}: [[mirror]]: {cause}")
