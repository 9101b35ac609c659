"""Find the stores that serve a folder: those at or above it, and those that the hosts keep elsewhere.

No folder tree is walked, since a session may start anywhere.
"""

import os
import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from memlint.engine.options import Options
from memlint.errors import Unreadable
from memlint.insight.workplace import Workplace
from memlint.store.config import Configs
from memlint.store.discovery import Target
from memlint.store.locator import Locator
from memlint.store.paths import is_within, user_folder
from memlint.store.profiles import CLAUDE, OMC, OPENCODE, PROFILES, TREE
from memlint.store.reading import read_text
from memlint.store.recognition import children, evident_profile, marked_profile, may_lead_to_store
from memlint.store.routes import TOOL_HOME
from memlint.store.snapshot import Snapshot
from memlint.store.state import State

# Where projects keep a store whose folder name alone does not give it away.
_USUAL_FOLDERS = ("memory", ".memory", "opencode-memory", "app_data/opencode-memory", "wiki")


class Source(NamedTuple):
    snapshot: Snapshot
    is_own: bool  # the whole store is this project's


def stores_for(place: Workplace, options: Options) -> list[Source]:
    """Nearest first. A subagent's memory is its own, and is not among them."""
    found: dict[str, Source] = {}
    for root, profile, is_own in (*_at_or_above(place, options), *_of_hosts(place)):
        if os.path.isdir(root) and (snapshot := _open_store(root, options._replace(profile=profile))):
            found.setdefault(snapshot.store.root, Source(snapshot, is_own))
    return list(found.values())


def named_store(path: str, options: Options) -> Source | None:
    """A store that the user names counts as the project's own, unless its notes' names say otherwise."""
    snapshot = _open_store(path, options)
    return Source(snapshot, is_own=True) if snapshot else None


def _open_store(path: str, options: Options) -> Snapshot | None:
    """The whole store that has `path` as its root or as a part."""
    real = os.path.realpath(path)
    folder = real if os.path.isdir(real) else os.path.dirname(real)
    locator = Locator(Configs(options.config), options.profile)
    locator.anchor(folder)
    store = locator.around(folder)
    return store and Snapshot.of(Target(store, ("",)), locator, options.today or date.today())


def read_json(path: str) -> Any:
    """None for a file that is missing or damaged, which the hosts also pass over."""
    try:
        return State(read_text(path) or "").value
    except Unreadable:
        return None


def _claude_slug(folder: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", folder)


def _at_or_above(place: Workplace, options: Options) -> Iterator[tuple[str, str | None, bool]]:
    """Of each kind of store, the nearest."""
    locator, seen = Locator(Configs(options.config)), set[str]()
    if store := locator.around(place.folder):
        yield store.root, None, place.holds(store.root)
    for folder in [*place.above, *place.checkouts[1:]]:
        for path in _possible_roots(folder):
            name, real = path[len(folder) :].lstrip(os.sep), os.path.realpath(path)
            # A link in a stranger's checkout must not put other files into the prompt.
            is_safe = is_within(real, folder) or folder == place.home
            if name not in seen and is_safe and (marked_profile(path) or locator.around(real)):
                seen.add(name)
                profile = marked_profile(path) if real != path else None
                yield path, profile.name if profile else None, place.holds(folder)


def _possible_roots(folder: str) -> Iterator[str]:
    markers = (marker for profile in PROFILES.values() if profile.loading.for_projects for marker in profile.markers)
    nested = [marker for marker in markers if "/" in marker and "*" not in marker]
    yield from (e.path for e in children(folder) if marked_profile(e.path) and not may_lead_to_store(folder))
    yield from filter(os.path.isdir, (os.path.join(folder, *name.split("/")) for name in (*nested, *_USUAL_FOLDERS)))


def _of_hosts(place: Workplace) -> Iterator[tuple[str, str | None, bool]]:
    yield from ((root, CLAUDE.name, is_own) for root, is_own in _claude_folders(place))
    if state := _named_folder("OMC_STATE_DIR"):
        project = os.path.basename(place.checkouts[-1] if place.checkouts else place.folder)
        own = [e.path for e in children(state) if re.fullmatch(rf"{re.escape(project)}(?:-[0-9a-f]{{8,}})?", e.name)]
        yield from ((root, OMC.name, True) for root in own if len(own) == 1)
    usual = (
        os.path.join(place.home, "opencode-memory"),
        os.path.join(user_folder("XDG_DATA_HOME", ".local/share"), "opencode", "opencode-memory"),
        os.path.join(place.home, ".local", "share", "opencode", "opencode-memory"),
    )
    if named := _named_folder("OPENCODE_MEMORY_DIR"):
        yield named, OPENCODE.name, False
    elif named := _named_folder("MEMORY_DIR"):
        yield named, None, False  # Other tools use this name too, so the content must tell.
    else:
        yield from ((root, OPENCODE.name, False) for root in usual)
    if vault := _named_folder("VAULT_DIR"):
        yield vault, TREE.name, False
    else:
        homes = (place.home, os.path.join(place.home, TOOL_HOME))
        yield from ((root, TREE.name, False) for root in homes if evident_profile(root) is TREE)


def _claude_folders(place: Workplace) -> Iterator[tuple[str, bool]]:
    """The project's own, else that of the nearest folder above, from which the user may run all projects."""
    config = _named_folder("CLAUDE_CONFIG_DIR") or os.path.join(place.home, ".claude")
    settings = read_json(os.path.join(config, "settings.json"))
    if isinstance(settings, dict) and isinstance(moved := settings.get("autoMemoryDirectory"), str):
        yield os.path.expanduser(moved), False
    for folder in (*place.checkouts[::-1], *place.spellings, *place.above):
        root = os.path.join(config, "projects", _claude_slug(folder), "memory")
        if children(root):
            yield root, folder in place.spellings or place.holds(folder)
            return


def _named_folder(variable: str) -> str:
    return os.path.expanduser(os.environ.get(variable, ""))
