"""Find the stores that serve a project, and sort their files by how much the project needs them.

No folder tree is walked, since a session may start anywhere.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from datetime import date
from enum import IntEnum
from typing import Any, NamedTuple

from memlint.document.source import read_text
from memlint.engine.options import Options
from memlint.errors import Unreadable
from memlint.store import state_file
from memlint.store.discover import Target
from memlint.store.index_file import linked_notes
from memlint.store.note import PERSONAL_TYPES, field, is_pinned, type_of
from memlint.store.profiles import CLAUDE, OMC, OPENCODE, PROFILES, TREE, Role
from memlint.store.project import Workplace, name_key
from memlint.store.recognize import Locator, evident_profile, marked_profile, may_lead_to_store
from memlint.store.settings import Configs
from memlint.store.snapshot import Snapshot
from memlint.store.state_file import TOOL_HOME, State, state_of
from memlint.system.paths import children, is_within, matches_any, user_folder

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


class Part(IntEnum):
    """In the order in which they print."""

    FIRST = 0  # pinned, or loaded in every session by design
    STANDING = 1  # about the user, or of high importance
    INDEX = 2
    BRANCH = 3
    REST = 4  # loads only where it matches the query
    FOREIGN = 5  # another project's


def sort_files(source: Source, place: Workplace) -> dict[str, Part]:
    """The Markdown memory of a store, but for its logs and its notepad."""
    snapshot, profile = source.snapshot, source.snapshot.store.profile
    roles = (Role.INDEX, Role.NOTE, Role.PAGE)
    names = [name for name in snapshot.focus if snapshot.store.role(name) in roles]
    names = [name for name in names if not snapshot.store.is_log(name) or matches_any(profile.loading.shelved, name)]
    if profile.routed_folder:
        parts = _by_route(snapshot, names, profile.routed_folder, place)
    elif profile.repos_folder:
        parts = _by_remote(names, profile.repos_folder, place)
    elif profile.loading.project_prefix:
        parts = _by_name(source, names, profile.loading.project_prefix, place)
    else:
        parts = dict.fromkeys(names, Part.BRANCH if source.is_own else Part.REST)
    indexes_first = sorted(names, key=lambda name: snapshot.store.role(name) is not Role.INDEX)
    return {name: _part(snapshot, name, parts.get(name, Part.REST)) for name in indexes_first}


def _part(snapshot: Snapshot, name: str, by_project: Part) -> Part:
    profile = snapshot.store.profile
    if matches_any(profile.loading.first, name):
        return Part.FIRST
    if matches_any(profile.loading.shelved, name) and not matches_any(profile.not_logs, name):
        return max(by_project, Part.REST)
    if snapshot.store.role(name) is Role.INDEX:
        is_hot = by_project is Part.REST or not profile.routed_folder
        return Part.INDEX if is_hot and by_project is not Part.FOREIGN else by_project
    # Only a note that is another project's by its name alone is opened, to see whether it is pinned.
    if (by_project is Part.FOREIGN and not profile.loading.project_prefix) or not (note := snapshot.note(name)):
        return by_project
    if is_pinned(note):
        return Part.FIRST
    is_standing = matches_any(profile.loading.standing, name) or field(note, "importance").lower() == "high"
    return Part.STANDING if type_of(note) in PERSONAL_TYPES or (is_standing and by_project is Part.REST) else by_project


def _by_route(snapshot: Snapshot, names: list[str], folder: str, place: Workplace) -> dict[str, Part]:
    slugs = {
        name: name.split("/")[folder.count("/") + 1]
        for name in names
        if posixpath.dirname(name).startswith(f"{folder}/")
    }
    tables = [state_of(note).value for note in map(snapshot.note, snapshot.with_role(Role.STATE)) if note]
    tables.append(read_json(os.path.join(place.home, state_file.TOOL_HOME, state_file.FILE)))
    by_key = {name_key(slug): slug for slug in slugs.values()}
    guesses = [state_file.routed_slug(table, place.spellings) for table in tables]
    guesses += [by_key.get(name) for name in place.names]
    slug = next(filter(None, guesses), None) or state_file.fallback_slug(next(filter(None, tables), None))
    return {name: Part.BRANCH if slugs[name] == slug else Part.FOREIGN for name in slugs}


def _by_remote(names: list[str], folder: str, place: Workplace) -> dict[str, Part]:
    """A repository's note, and those in a folder of its name. With no remote, a note that alone has its name."""
    paths = {n: n[len(folder) + 1 : -3].lower().removesuffix(".git") for n in names if n.startswith(f"{folder}/")}
    wanted = [remote.lower() for remote in place.remotes]
    for key in () if wanted else place.names:
        namesakes = {path for path in paths.values() if name_key(posixpath.basename(path)) == key}
        wanted += namesakes if len(namesakes) == 1 else ()
    found = ({name for name, path in paths.items() if f"{path}/".startswith(f"{one}/")} for one in wanted)
    own = next(filter(None, found), set())
    if place.remotes and not own:  # An SSH alias, or a note that was filed without its host.
        repository = "/" + place.remotes[0].lower().partition("/")[2]
        own = {
            name
            for name, path in paths.items()
            if f"/{path}".endswith(repository) or f"/{path}" == repository[repository.rfind("/") :]
        }
    return {name: Part.BRANCH if name in own else Part.FOREIGN for name in paths}


def _by_name(source: Source, names: list[str], prefix: str, place: Workplace) -> dict[str, Part]:
    """`project_shop.md` and `project_shop_deploy.md` for the folder `shop`; else all hot notes of its own store."""
    keys = {name: name_key(posixpath.basename(name)[:-3]) for name in names}
    projects = {name: key.removeprefix(prefix) for name, key in keys.items() if key.startswith(prefix)}
    top = place.checkouts[-1] if place.checkouts else place.folder
    neighbours = {name_key(entry.name) for entry in children(os.path.dirname(top))}
    for wanted in place.names:
        rivals = tuple(f"{other}_" for other in neighbours if other.startswith(f"{wanted}_"))
        own = {
            n for n, key in projects.items() if f"{key}_".startswith(f"{wanted}_") and not f"{key}_".startswith(rivals)
        }
        if own:
            others = Part.REST if source.is_own else Part.FOREIGN
            return {name: Part.BRANCH if name in own else others for name in projects}
    serves_the_neighbours = len(neighbours.intersection(projects.values())) > 1
    if serves_the_neighbours or not source.is_own:
        return dict.fromkeys(projects, Part.FOREIGN)
    cold = _listed(source.snapshot, Role.COLD_INDEX) - _listed(source.snapshot, Role.INDEX)
    return {name: Part.BRANCH for name in names if name not in cold}


def _listed(snapshot: Snapshot, role: Role) -> set[str]:
    indexes = filter(None, map(snapshot.note, snapshot.with_role(role)))
    return {name for index in indexes for names in linked_notes(snapshot, index).values() for name in names}
