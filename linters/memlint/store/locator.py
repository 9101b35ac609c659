"""Which store a folder or file belongs to. Walking down and looking up give the same answer."""

import os

from memlint.store.config import Configs
from memlint.store.globs import matches
from memlint.store.leftovers import original_of
from memlint.store.paths import is_within, name_in
from memlint.store.profiles import GENERIC, PROFILES, Profile
from memlint.store.recognition import (
    NEVER_ENTERED,
    evident_profile,
    holds_note,
    is_shared_folder,
    marked_profile,
    own_format_profile,
)
from memlint.store.store import Store

_DOCS_FOLDERS = ("docs", "doc")


class Locator:
    """Paths given to it are absolute, with links resolved."""

    def __init__(self, configs: Configs, profile: str | None = None) -> None:
        self.configs = configs
        self._forced = profile
        self._anchors: set[str] = set()
        self._linked: dict[str, Profile] = {}
        self._enclosing: dict[str, Store | None] = {}
        self._claimed: dict[tuple[str, str], bool] = {}

    def anchor(self, folder: str) -> None:
        """With a profile given, a folder that the user names is a store unless it lies in one."""
        if self._forced or (self.configs.is_named and self.configs.at(folder).profile):
            store = self.around(folder)
            if store is None or (self._forced and store.root == folder and store.profile.own_format):
                self._anchors.add(folder)
                self._forget(folder)

    def follow(self, spelled: str) -> None:
        """A link named like a store, such as `.claude/memory`, makes its target one."""
        profile, real = marked_profile(spelled), os.path.realpath(spelled)
        if profile and real != spelled and real not in self._linked:
            self._linked[real] = profile
            self._forget(real)

    def _forget(self, top: str) -> None:
        self._enclosing = {folder: store for folder, store in self._enclosing.items() if not is_within(folder, top)}

    def around(self, folder: str) -> Store | None:
        """The innermost store that has this folder as its root, or as a part."""
        if folder not in self._enclosing:
            parent, name = os.path.split(folder)
            outer = self.around(parent) if parent != folder else None
            if outer and not self._extends_into(outer, folder, name):
                outer = None
            self._enclosing[folder] = self._rooted_at(folder, inside=outer is not None) or outer
        return self._enclosing[folder]

    def store_of(self, path: str) -> Store | None:
        """The store in which this file has a role."""
        folder, name = os.path.split(path)
        store = self.around(folder)
        if store is None or (folder == store.root and not self._claims(store, name)):
            return None
        return store if store.role(name_in(store.root, path)) else None

    def loose_store(self, folder: str) -> Store:
        settings = self.configs.at(folder)
        return Store(folder, PROFILES[self._forced] if self._forced else GENERIC, settings, loose=True)

    def _rooted_at(self, folder: str, inside: bool) -> Store | None:
        marked = marked_profile(folder) or self._linked.get(folder)
        found = marked or (own_format_profile(folder) if inside else evident_profile(folder))
        has_config = any(os.path.exists(os.path.join(folder, name)) for name in self.configs.file_names)
        if not (found or has_config or folder in self._anchors):
            return None
        settings = self.configs.at(folder)
        declared = folder in self._anchors or (settings.profile is not None and settings.folder == folder)
        chosen = self._forced or settings.profile
        profile: Profile | None = found
        # A store with state files has a layout that no other profile can read.
        gives_way = found and not found.own_format and (self._forced or not found.state_schemas)
        if chosen and (declared or gives_way):
            profile = PROFILES[chosen]
        by_flag = self._forced is not None and found is None and not is_shared_folder(folder)
        return profile and Store(
            folder, profile, settings, dedicated=marked is not None or (by_flag and not profile.schema)
        )

    def _extends_into(self, store: Store, folder: str, name: str) -> bool:
        if name in NEVER_ENTERED or name.startswith(".") or os.path.exists(os.path.join(folder, ".git")):
            return False
        return os.path.dirname(folder) != store.root or self._claims(store, name)

    def _claims(self, store: Store, name: str) -> bool:
        """Whether a file or folder right under the root can be memory."""
        # A host's workspace holds projects too, which may have stores of their own.
        if store.dedicated and not store.profile.own_format:
            return True
        if (store.root, name) not in self._claimed:
            self._claimed[store.root, name] = self._weigh_claim(store, name)
        return self._claimed[store.root, name]

    def _weigh_claim(self, store: Store, name: str) -> bool:
        evidence, path = store.profile.evidence, store.path(name)
        firsts = {glob.partition("/")[0] for glob, _ in store.profile.roles}
        if "**" not in firsts:
            return any(matches(first, original_of(name) or name) for first in firsts)
        if store.profile is GENERIC:  # Its notes have no fields to be known by.
            evidence = None
        if store.dedicated or (evidence and (name in evidence.folders or name.lower() in firsts)):
            return True
        if not is_shared_folder(store.root) and name.lower() not in _DOCS_FOLDERS:
            return True
        if evidence is None:
            return self._forced is not None or name.lower() not in _DOCS_FOLDERS
        return holds_note(path, evidence)
