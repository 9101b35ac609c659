"""A store: a folder of memory, the profile that describes it, and the settings that apply."""

import os
from typing import NamedTuple

from memlint.store.globs import first_match, matches, matches_any
from memlint.store.leftovers import original_of
from memlint.store.paths import path_in
from memlint.store.profiles import LOGS, PROJECT_DOCS, SESSION_LOGS, Profile, Role
from memlint.store.recognition import children
from memlint.store.settings import Settings

OWN_FOLDER = ".memlint"


class Store(NamedTuple):
    root: str  # absolute, with links resolved
    profile: Profile
    settings: Settings
    # False where the folder may hold more than memory, since only its content gave it away.
    dedicated: bool = True
    # Named files outside any store stand in a loose one, which has no other files.
    loose: bool = False

    def path(self, name: str) -> str:
        return path_in(self.root, name)

    @property
    def has_interrupted_run(self) -> bool:
        return any(entry.name.endswith(".pending") for entry in children(self.path(f"{OWN_FOLDER}/local/journal")))

    def role(self, name: str) -> Role | None:
        """What the profile makes of a name. None: not part of this store."""
        if original := original_of(name):
            return Role.COPY if self.role(original) else None
        index = first_match(next(zip(*self.profile.roles, strict=True)), name)
        role = None if index is None else self.profile.roles[index][1]
        if self.loose:
            return role or Role.PAGE
        if role in (None, Role.OTHER) or self.dedicated:
            return role
        return None if matches_any(PROJECT_DOCS, name) and not self._is_repo_note(name) else role

    def is_log(self, name: str) -> bool:
        if any(self.settings.glob_matches(glob, self.path(name), name) for glob in self.settings.logs):
            return True
        with_root = f"{os.path.basename(self.root)}/{name}"
        name = with_root if self.loose else name
        by_name = matches_any(LOGS, name) or matches(SESSION_LOGS, with_root)
        return by_name and not matches_any(self.profile.not_logs, name)

    def schema_source(self, name: str, role: Role) -> str | None:
        """The schema of a file's frontmatter: the user's, where the last matching glob wins, or the profile's."""
        if role in (Role.NOTE, Role.PAGE):
            for glob, source in reversed(list(self.settings.schema.items())):
                if self.settings.glob_matches(glob, self.path(name), name):
                    return source
        return self.profile.schema if role is Role.NOTE else None

    def _is_repo_note(self, name: str) -> bool:
        """A repository may well be called `readme-generator`."""
        return matches_any(self.profile.not_logs, name) and not name.lower().endswith("/readme.md")
