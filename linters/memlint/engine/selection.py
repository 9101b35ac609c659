"""Which rules run on which file, and how severe they are there."""

import os
from collections.abc import Iterable

from memlint.engine.options import Options
from memlint.errors import MemlintError, did_you_mean
from memlint.rules.catalog import FAMILIES, RULES
from memlint.rules.model import Rule, Scope
from memlint.store.paths import shown
from memlint.store.profiles import Profile
from memlint.store.settings import Settings

KNOWN_NAMES = [*RULES, *FAMILIES]
# A file that was not read must not pass as clean, whatever is selected.
_ALWAYS_SELECTED = "unreadable-file"


def check_names(names: Iterable[str], where: str) -> None:
    for name in names:
        if name not in KNOWN_NAMES and name != "all":
            hint = did_you_mean(name, KNOWN_NAMES) or "; `memlint rule` lists them"
            raise MemlintError(f"{where}: unknown rule or family `{name}`{hint}")


def is_named(rule: Rule, names: Iterable[str]) -> bool:
    return any(name in (rule.name, rule.family, "all") for name in names)


class Selection:
    def __init__(self, settings: Settings, options: Options, profile: Profile | None = None) -> None:
        per_file = [name for names in settings.per_file_ignores.values() for name in names]
        named = [*(settings.select or ()), *settings.extend_select, *settings.ignore, *settings.severity, *per_file]
        check_names(named, shown(settings.file or os.getcwd()))
        self._settings = settings
        self._profile_severity = profile.severity if profile else {}
        self.names = tuple(rule.name for rule in RULES.values() if _is_selected(rule, settings, options))

    def rules(self, *scopes: Scope) -> list[Rule]:
        return [RULES[name] for name in self.names if RULES[name].scope in scopes]

    def severity(self, rule: Rule, proposed: str | None = None) -> str:
        chosen = self._settings.severity
        usual = proposed or self._profile_severity.get(rule.name, rule.severity)
        return chosen.get(rule.name) or chosen.get(rule.family) or chosen.get("all") or usual


def _is_selected(rule: Rule, settings: Settings, options: Options) -> bool:
    """Flags outrank the config, a rule's own name outranks its family's, and `ignore` wins a tie."""
    configured = (*(settings.select or ()), *settings.extend_select)
    for select, ignore in ((options.select or (), options.ignore), (configured, settings.ignore)):
        if rule.name in ignore or (is_named(rule, ignore) and rule.name not in select):
            return False
        if rule.name in select:
            return options.select is None or is_named(rule, options.select) or rule.name == _ALWAYS_SELECTED
    select = options.select if options.select is not None else ("all",) if settings.select is None else configured
    return rule.name == _ALWAYS_SELECTED or (rule.default and is_named(rule, select))
