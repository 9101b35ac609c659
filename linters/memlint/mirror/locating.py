"""From the paths given to `memlint mirror`, or the current folder, to pairs and the names picked in them."""

import os

from memlint.errors import MemlintError
from memlint.mirror.pairs import Pair, pairs_of
from memlint.store.config import Configs
from memlint.store.discovery import MIRROR_SOURCE, Project, discover
from memlint.store.git import repo_root
from memlint.store.locator import Locator
from memlint.store.paths import ancestors, path_in, shown


def locate(paths: tuple[str, ...], config: str | None) -> list[tuple[Pair, set[str]]]:
    """A path need not exist: a left-over file has no source. With none, the pairs around the current folder."""
    configs, here = Configs(config), os.getcwd()
    found: dict[tuple[str, str], tuple[Pair, set[str]]] = {}
    for path in [_resolved(path) for path in paths] or [here]:
        pairs = _pairs_around(path, configs) or _pairs_under(path, configs) or _pairs_around(here, configs)
        if not pairs:
            raise MemlintError(
                f"no mirror found in {'this folder' if path == here else shown(path)}. Run this in a project that "
                f"has {MIRROR_SOURCE}/, or name a source and a target in a [[mirror]] table in memlint.toml."
            )
        picked = [(pair, pair.names_for((path,)) if paths else {""}) for pair in pairs]
        if not any(names for _, names in picked):
            sources = ", ".join(shown(pair.source) for pair in pairs)
            raise MemlintError(f"{shown(path)} is not in a mirror's source ({sources})")
        if not any(_is_on_a_side(pair, name) for pair, names in picked for name in names):
            raise MemlintError(f"{shown(path)}: no such file or folder, in the source or in the copy")
        for pair, names in picked:
            if names:
                found.setdefault((pair.source, pair.target), (pair, set()))[1].update(names)
    return list(found.values())


def _is_on_a_side(pair: Pair, name: str) -> bool:
    return any(os.path.lexists(path_in(side, name)) for side in (pair.source, pair.target))


def _resolved(path: str) -> str:
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.realpath(path) if os.path.isdir(path) else os.path.join(os.path.realpath(folder), name)


def _pairs_around(path: str, configs: Configs) -> list[Pair]:
    """Those of the config, and of the nearest `.opencode/` upwards. `~/.opencode` is where opencode installs itself."""
    folders = [folder for folder in ancestors(path) if os.path.isdir(folder)]
    if top := repo_root(folders[0]):
        folders = folders[: folders.index(top) + 1]
    settings, home = configs.at(folders[0]), os.path.realpath(os.path.expanduser("~"))
    roots = [f for f in folders if os.path.isdir(os.path.join(f, MIRROR_SOURCE)) and f != home][:1]
    roots += [os.path.realpath(settings.folder)] if settings.mirror else []
    return [pair for root in dict.fromkeys(roots) for pair in pairs_of(Project(root, settings, ()))]


def _pairs_under(path: str, configs: Configs) -> list[Pair]:
    projects = discover([path], Locator(configs, None)).projects if os.path.isdir(path) else []
    return [pair for project in projects for pair in pairs_of(project)]
