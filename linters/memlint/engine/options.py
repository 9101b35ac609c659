"""What the caller asks of a run, and which rules that selects."""

import os
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from memlint.errors import MemlintError, did_you_mean
from memlint.rules.catalog import FAMILIES, RULES, STORE_PARTS
from memlint.rules.rule import ERROR, Rule, Scope, Tier
from memlint.store.note import OWN_FOLDER
from memlint.store.profiles import Profile
from memlint.store.settings import Flags, Settings
from memlint.store.suppressions import Suppressions, is_named
from memlint.system.paths import shown

BASELINE = f"{OWN_FOLDER}/baseline.json"  # its name in a store

Progress = Callable[[int, int], None]  # files done, of how many

KNOWN_NAMES = [*RULES, *FAMILIES]


class Policy(NamedTuple):
    """Which fixes to apply."""

    tier: Tier
    # Beyond `Tier.FIX`, an unattended run only compacts the `oversize` files, and takes certain changelog among the
    # `new_entries`. It never rewrites a path.
    unattended: bool = False
    oversize: frozenset[str] = frozenset()
    new_entries: frozenset[str] = frozenset()  # their texts
    frozen: frozenset[str] = frozenset()  # names of the files that must not change

    def compacts(self, name: str) -> bool:
        """Whether the file gets all the fixes of a tier beyond `Tier.FIX`."""
        return self.tier > Tier.FIX and (not self.unattended or name in self.oversize)


class Options(NamedTuple):
    select: tuple[str, ...] | None = None  # The user's flags. They join a store's settings when it is opened.
    ignore: tuple[str, ...] = ()
    only: tuple[str, ...] | None = None  # narrows what the user chose to these rules and families
    profile: str | None = None
    config: str | None = None
    today: date | None = None
    stores_only: bool = False
    pre_commit: bool = False  # the paths are a commit's files, so none means none; its deletions count too
    global_stores: bool = False  # also the stores that serve the project from outside its folder
    declare_mirror: bool = False
    cache: bool = True
    policy: Policy | None = None  # None: only check
    preview: bool = False  # plan the fixes, but write nothing
    progress: Progress | None = None
    since: str | None = None  # report only what this commit did not have; it takes the baseline's place
    no_baseline: bool = False

    @property
    def flags(self) -> Flags:
        return Flags(self.select, self.ignore)

    @classmethod
    def from_flags(cls, values: dict[str, Any]) -> "Options":
        """From a command's values, by name; those that it does not have keep their defaults."""
        given = {field: values[field] for field in cls._fields if values.get(field) is not None}
        return cls(**given, cache=not values.get("no_cache"))


def check_names(names: Iterable[str], where: str) -> None:
    for name in names:
        if name not in KNOWN_NAMES and name != "all":
            hint = did_you_mean(name, KNOWN_NAMES) or "; `memlint rule` lists them"
            raise MemlintError(f"{where}: unknown rule or family `{name}`{hint}")


class Selection:
    """The rules that the flags and the config select, and their severities."""

    def __init__(self, settings: Settings, only: tuple[str, ...] | None, profile: Profile | None = None) -> None:
        per_file = [name for names in settings.per_file_ignores.values() for name in names]
        named = [*settings.selected, *settings.ignore, *settings.severity, *per_file]
        check_names(named, shown(settings.file or os.getcwd()))
        self._settings = settings
        self._profile_severity = profile.severity if profile else {}
        self.names = tuple(rule.name for rule in RULES.values() if _is_selected(rule, settings, only))

    def rules(self, *scopes: Scope) -> list[Rule]:
        return _in_scopes(self.names, scopes)

    def is_trusted(self, rule: Rule) -> bool:
        """Whether the config names a rule of guesses as an error, so that its findings are not doubtful."""
        return rule.doubtful and self._settings.severity.get(rule.name) == ERROR

    def severity(self, rule: Rule, proposed: str | None = None) -> str:
        chosen = self._settings.severity
        usual = proposed or self._profile_severity.get(rule.name, rule.severity)
        return chosen.get(rule.name) or chosen.get(rule.family) or chosen.get("all") or usual


@cache
def _in_scopes(names: tuple[str, ...], scopes: tuple[Scope, ...]) -> list[Rule]:
    return [rule for rule in (*STORE_PARTS, *RULES.values()) if rule.name in names and rule.scope in scopes]


def _is_selected(rule: Rule, settings: Settings, only: tuple[str, ...] | None) -> bool:
    if Suppressions(settings).silences(rule):
        return False
    if rule.always_selected:
        return True
    if only is not None and not is_named(rule, only):
        return False
    select = settings.flags.select
    if select is None:
        select = ("all",) if settings.select is None else settings.selected
    is_asked_for = rule.name in (*select, *settings.selected, *(only or ()))
    return is_named(rule, select) and (rule.default or is_asked_for)
