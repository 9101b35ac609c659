"""Find the folders that are copies of one another, and refuse targets that may hold credentials."""

import os
from enum import Enum
from typing import NamedTuple

from memlint.errors import MemlintError
from memlint.store.discover import MIRROR_SOURCE, Project, discover
from memlint.store.recognize import Locator
from memlint.store.settings import Configs, MirrorPair, Settings
from memlint.system.git import repo_root
from memlint.system.paths import (
    ancestors,
    is_within,
    matches_as_in_config,
    name_in,
    path_in,
    shell_word,
    shown,
    user_folder,
)

# Credentials, and what a shell or a login runs.
_IN_HOME = (
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".mozilla", ".cargo", ".m2", ".gradle",
    ".oh-my-zsh", ".bashrc.d", "bin", ".local/bin", ".local/lib", ".local/share/keyrings", "Library/Keychains",
    "Library/LaunchAgents", "AppData/Roaming/Microsoft", "Documents/PowerShell", "Documents/WindowsPowerShell",
    ".local/share/opencode/auth.json",
)  # fmt: skip
_IN_CONFIG = ("git", "gh", "gcloud", "rclone", "sops", "fish", "zsh", "systemd", "autostart", "environment.d")
_SYSTEM = ("/etc", "/usr", "/bin", "/sbin", "/lib", "/boot", "/dev", "/proc", "/sys", "/run/secrets", "/var/spool")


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


def locate(paths: tuple[str, ...], config: str | None) -> list[tuple[Pair, set[str]]]:
    """The pairs at `paths`, or around the current folder, each with the names that the paths pick out.

    A path need not exist, since a left-over file has no source.
    """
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


def pairs_of(project: Project) -> list[Pair]:
    """Raises `MemlintError` for a `[[mirror]]` table that cannot work."""
    settings = project.settings
    source = os.path.realpath(os.path.join(project.root, MIRROR_SOURCE))
    target = os.path.realpath(_opencode_folder())
    is_own_config = os.path.realpath(settings.folder) == os.path.realpath(project.root)
    pairs = [_configured(table, project) for table in settings.mirror if is_own_config]
    in_a_table = any(_overlap(source, _source_of(table, settings)) for table in settings.mirror)
    is_sound = source == target or (is_within(source, _top(project)) and not _overlap(source, target))
    if os.path.isdir(source) and is_sound and not in_a_table and not is_in_git_folder(name_in(_top(project), source)):
        pairs.append(Pair(source, target, Basis.HOOK if project.declared else Basis.GUESS, project))
    return pairs


def refusal(pair: Pair, allowed: tuple[str, ...] = ()) -> str | None:
    """Why the pair is left alone, unless the user has named its target in `allowed`."""
    if pair.basis is not Basis.CONFIG or pair.target in allowed or not _is_sensitive(pair):
        return None
    return (
        f"{shown(pair.project.settings.file or pair.top)}: the [[mirror]] target {shown(pair.target)} may hold "
        "credentials or startup files, so it was not read. If you wrote that table, run "
        f"`memlint mirror --allow-target {shell_word(pair.target)}`"
    )


def is_in_git_folder(name: str) -> bool:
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
    if is_in_git_folder(name_in(top, source)) or is_in_git_folder(target):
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
    """Expand only the variables that name a folder: the target gets printed, and others may hold a secret."""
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
    if chosen := os.environ.get("OPENCODE_CONFIG_DIR"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(user_folder("XDG_CONFIG_HOME", ".config"), "opencode")


def _top(project: Project) -> str:
    root = os.path.realpath(project.root)
    return repo_root(root) or root


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _fault(settings: Settings, cause: str) -> MemlintError:
    return MemlintError(f"{shown(settings.file or settings.folder)}: [[mirror]]: {cause}")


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


def _is_sensitive(pair: Pair) -> bool:
    home = os.path.realpath(os.path.expanduser("~"))
    folder, name = os.path.split(pair.target)
    if folder == home and name.startswith(".") and not os.path.isdir(pair.source):
        return True
    configs = {user_folder("XDG_CONFIG_HOME", ".config"), path_in(home, ".config")}
    places = [path_in(home, name) for name in _IN_HOME]
    places += [path_in(config, name) for config in configs for name in _IN_CONFIG]
    places.append(path_in(user_folder("XDG_STATE_HOME", ".local/state"), "memlint"))
    if not is_within(pair.target, home):
        places += _SYSTEM
    # In lower case, as macOS and Windows see names.
    target, top = pair.target.lower(), pair.top.lower()
    return any(
        is_within(place, target)
        or (is_within(target, place) and not (is_within(top, place) and is_within(target, top)))
        for place in (os.path.realpath(place).lower() for place in places)
    )
