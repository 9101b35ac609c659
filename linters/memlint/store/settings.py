"""Find and read the config file. `schemas/config.json` describes it."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from memlint import units
from memlint.document.source import read_text
from memlint.errors import MemlintError, Unreadable
from memlint.store import schemas
from memlint.store.profiles import FRONTMATTER_SCHEMAS
from memlint.system.git import repo_root
from memlint.system.paths import is_within, matches_as_in_config, name_in, path_in, shown

IMPORTANCE_SCALES = {
    "1-is-high": {"1": "high", "2": "high", "3": "medium", "4": "low", "5": "low"},
    "5-is-high": {"1": "low", "2": "low", "3": "medium", "4": "high", "5": "high"},
}

FORMAT_VERSION = 1


class MirrorPair(NamedTuple):
    """A `[[mirror]]` table, as written. Relative paths start at the config's folder."""

    source: str
    target: str
    exclude: tuple[str, ...] = ()


class Flags(NamedTuple):
    """`--select` and `--ignore`."""

    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()


NO_FLAGS = Flags()


class Settings(NamedTuple):
    file: str | None = None  # the config file
    folder: str = ""  # where its globs and paths start
    profile: str | None = None
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    per_file_ignores: Mapping[str, list[str]] = {}
    severity: Mapping[str, str] = {}
    schema: Mapping[str, str] = {}  # glob -> a built-in name or an absolute path
    logs: tuple[str, ...] = ()
    not_logs: tuple[str, ...] = ()
    max_file_size: int = 102_400
    max_characters: Mapping[str, int] = {}  # by glob
    max_field_length: int = 500
    max_index_lines: int | None = None
    max_index_size: int | None = None
    index_size_unit: str = "characters"
    importance_scale: Mapping[str, str] = IMPORTANCE_SCALES["1-is-high"]
    hot_days: int | None = None
    stale_days: int = 30
    mirror: tuple[MirrorPair, ...] = ()
    flags: Flags = NO_FLAGS

    @property
    def selected(self) -> tuple[str, ...]:
        """The rules and families that the config selects by name."""
        return (*(self.select or ()), *self.extend_select)

    def glob_matches(self, glob: str, path: str, name: str = "") -> bool:
        """A config glob may start at the config's folder, or at the store, where the file is called `name`."""
        return matches_as_in_config(glob, name_in(self.folder, path)) or (
            bool(name) and matches_as_in_config(glob, name)
        )

    def excludes(self, path: str, name: str = "") -> bool:
        return any(self.glob_matches(glob, path, name) for glob in self.exclude)


class Configs:
    """The settings of each folder: those of the nearest config upwards, or of the one that the user named."""

    file_names = ("memlint.toml", ".memlint.toml", "pyproject.toml")

    def __init__(self, named: str | None = None, flags: Flags = NO_FLAGS) -> None:
        self._flags = flags
        self._by_folder: dict[str, Settings] = {}
        self._named = None
        if named is not None:
            path = os.path.abspath(named)
            if not os.path.exists(path):
                raise MemlintError(f"{shown(path)}: no such config file")
            self._named = (_load(path) or Settings())._replace(flags=flags)

    def at(self, folder: str) -> Settings:
        if self._named is not None:
            return self._named
        if folder not in self._by_folder:
            found = (_load(os.path.join(folder, name)) for name in self.file_names)
            settings = next((settings for settings in found if settings is not None), None)
            parent = os.path.dirname(folder)
            if settings is None and parent != folder:
                self._by_folder[folder] = self.at(parent)
            else:
                self._by_folder[folder] = (settings or Settings())._replace(flags=self._flags)
        return self._by_folder[folder]

    @property
    def is_named(self) -> bool:
        return self._named is not None


def _load(path: str) -> Settings | None:
    shared = os.path.basename(path) == "pyproject.toml"
    if not os.path.lexists(path):
        return None
    try:
        _stay_in_repo(path, os.path.dirname(path))
        text = read_text(path)
    except Unreadable as error:
        if shared:
            return None
        raise MemlintError(f"{shown(path)}: {error.cause}. {error.remedy}") from None
    if text is None or (shared and "memlint" not in text):
        return None
    import tomllib

    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "; write Windows paths with `/` or in single quotes" if "\\" in text else ""
        raise MemlintError(f"{shown(path)}: not valid TOML: {error}{hint}") from None
    tool = table.get("tool")
    if isinstance(tool, dict) and "memlint" in tool:
        return _settings(tool["memlint"], path)
    return None if shared else _settings(table, path)


def _stay_in_repo(path: str, folder: str) -> None:
    """A config may come from an untrusted branch, so it may name nothing outside the repository."""
    repo = repo_root(folder)
    if repo and not is_within(os.path.realpath(path), os.path.realpath(repo)):
        raise Unreadable("it leads out of the repository", "Keep the file inside it.")


def _settings(table: Any, path: str) -> Settings:
    version = table.get("version") if isinstance(table, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise MemlintError(f"{shown(path)}: config version {version} needs a newer memlint")
    for violation in schemas.violations(schemas.built_in("config"), table):
        raise MemlintError(f"{shown(path)}: {violation.message}")
    folder = os.path.dirname(path)
    values: dict[str, Any] = {key.replace("-", "_"): value for key, value in table.items() if key != "version"}
    values = {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}
    if str(values.get("max_index_size")).endswith(("B", "b")):
        values.setdefault("index_size_unit", "bytes")
    for key in values.keys() & {"max_file_size", "max_index_size"}:
        values[key] = units.parse_size(values[key])
    if isinstance(scale := values.get("importance_scale"), str):
        values["importance_scale"] = IMPORTANCE_SCALES[scale]
    schema = values.get("schema", {})
    by_glob = {"**": schema} if isinstance(schema, str) else schema
    values["schema"] = {glob: _schema_source(name, path) for glob, name in by_glob.items()}
    pairs = values.get("mirror", ())
    values["mirror"] = tuple(MirrorPair(p["source"], p["target"], tuple(p.get("exclude", ()))) for p in pairs)
    return Settings(file=path, folder=folder, **values)


def _schema_source(name: str, config: str) -> str:
    if name in FRONTMATTER_SCHEMAS:
        return name
    path = path_in(os.path.dirname(config), name.replace("\\", "/"))
    try:
        _stay_in_repo(path, os.path.dirname(config))
    except Unreadable as error:
        raise MemlintError(f"{shown(config)}: the schema {name}: {error.cause}. {error.remedy}") from None
    schemas.load(path)
    return path
