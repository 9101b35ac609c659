"""Find the secrets in what a commit stages. This must work even when the config or a note cannot be read."""

import contextlib
import os
from collections.abc import Iterator
from datetime import date

from memlint.document.credentials import find_credentials
from memlint.document.source import decode
from memlint.engine.note_checks import check_bytes
from memlint.engine.options import Options
from memlint.engine.selection import Selection, is_named
from memlint.errors import Unreadable
from memlint.hosts.commits.index import Index
from memlint.rules.catalog import RULES
from memlint.store.config import Configs
from memlint.store.locator import Locator
from memlint.store.paths import name_in, path_in
from memlint.store.recognition import is_shared_folder
from memlint.store.settings import Settings


class _NoConfigs(Configs):
    def at(self, folder: str) -> Settings:
        return Settings()


def staged_secrets(index: Index) -> list[str]:
    """Each as `NAME:LINE: what it is`. In a code project only memory is searched, elsewhere every text file."""
    names = list(index.staged)
    if is_shared_folder(index.repo):
        locators = Locator(Configs()), Locator(_NoConfigs())
        names = [name for name in names if _is_memory(path_in(index.repo, name), locators)]
    places = []
    for name, data in index.contents(names).items():
        found = list(_credentials(data))
        if found:
            with contextlib.suppress(Exception):  # An excuse that cannot be read excuses nothing.
                found = _not_excused(path_in(index.repo, name), data, found)
        places += [f"{name}:{line}: this looks like {kind}" for line, kind in found]
    return places


def _is_memory(path: str, locators: tuple[Locator, ...]) -> bool:
    """By the first locator that can tell."""
    for locator in locators:
        with contextlib.suppress(Exception):
            return locator.store_of(path) is not None
    return False


def _credentials(data: bytes) -> Iterator[tuple[int, str]]:
    try:
        text = decode(data).text
    except Unreadable:  # A token is ASCII, so it shows in any legacy encoding.
        text = "" if b"\0" in data else data.decode("latin-1")
    line, position = 1, 0
    for start, _, kind in find_credentials(text):
        line, position = line + text.count("\n", position, start), start
        yield line, kind


def _not_excused(path: str, data: bytes, found: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Without those that the config or an ignore comment lets pass."""
    locator, rule = Locator(Configs()), RULES["secret"]
    store = locator.store_of(path) or locator.loose_store(os.path.dirname(path))
    name = name_in(store.root, path)
    if store.settings.excludes(path, name) or is_named(rule, store.settings.ignore):
        return []
    selection = Selection(store.settings, Options(select=(rule.name,)), store.profile)
    if is_named(rule, store.settings.ignored_in(path, name)):
        return []
    decode(data)  # Raises for a file whose comments the rule could not read.
    findings = check_bytes(store, selection, date.today(), name, data).findings
    if any(finding.rule != rule.name for finding in findings):
        return found
    lines = {finding.line for finding in findings}
    return [(line, kind) for line, kind in found if line in lines]
