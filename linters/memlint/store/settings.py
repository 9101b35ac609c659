"""The user's choices, as the rest of memlint sees them. `schemas/config.json` describes the file."""

from collections.abc import Mapping
from typing import NamedTuple

from memlint.store.globs import matches_as_in_config
from memlint.store.paths import name_in

IMPORTANCE_SCALES = {
    "1-is-high": {"1": "high", "2": "high", "3": "medium", "4": "low", "5": "low"},
    "5-is-high": {"1": "low", "2": "low", "3": "medium", "4": "high", "5": "high"},
}


class MirrorPair(NamedTuple):
    """A `[[mirror]]` table, as written. Relative paths start at the config's folder."""

    source: str
    target: str
    exclude: tuple[str, ...] = ()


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
    max_file_size: int = 102_400
    max_characters: Mapping[str, int] = {}  # by glob
    max_field_length: int = 500
    max_index_lines: int | None = None
    max_index_size: int | None = None
    index_size_unit: str = "bytes"
    importance_scale: Mapping[str, str] = IMPORTANCE_SCALES["1-is-high"]
    hot_days: int | None = None
    mirror: tuple[MirrorPair, ...] = ()

    def glob_matches(self, glob: str, path: str, name: str = "") -> bool:
        """A config glob may start at the config's folder, or at the store, where the file is called `name`."""
        return matches_as_in_config(glob, name_in(self.folder, path)) or (
            bool(name) and matches_as_in_config(glob, name)
        )

    def ignored_in(self, path: str, name: str = "") -> list[str]:
        """The rules and families that `per-file-ignores` turns off for a file."""
        by_glob = self.per_file_ignores.items()
        return [rule for glob, rules in by_glob if self.glob_matches(glob, path, name) for rule in rules]

    def excludes(self, path: str, name: str = "") -> bool:
        return any(self.glob_matches(glob, path, name) for glob in self.exclude)
