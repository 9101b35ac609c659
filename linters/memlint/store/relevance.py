"""Sort the files of a store by how much a project needs them."""

import os
import posixpath
from enum import IntEnum

from memlint.store import state_file
from memlint.store.index_file import linked_notes
from memlint.store.note import PERSONAL_TYPES, field, is_in_archive_folder, is_pinned, type_of
from memlint.store.profiles import Role
from memlint.store.project import ProjectStore, WorkingFolder, name_key
from memlint.store.snapshot import Snapshot
from memlint.store.state_file import read_json, state_of
from memlint.system.paths import children, matches_any

_FORGES = ("github", "gitlab", "bitbucket", "codeberg", "gitea", "gitee")


class Part(IntEnum):
    """The parts of the output, in the order in which they print."""

    FIRST = 0  # pinned, or loaded in every session by design
    STANDING = 1  # about the user, or of high importance
    INDEX = 2
    PROJECT = 3
    REST = 4  # loads only where it matches the query
    FOREIGN = 5  # another project's


def sort_files(source: ProjectStore, place: WorkingFolder) -> dict[str, Part]:
    """The part that each Markdown file of a store belongs to. Logs and the notepad are left out."""
    snapshot, profile = source.snapshot, source.snapshot.store.profile
    roles = (Role.INDEX, Role.NOTE, Role.PAGE)
    names = [name for name in snapshot.focus if snapshot.store.role(name) in roles]
    names = [name for name in names if not snapshot.store.is_log(name) or is_in_archive_folder(name)]
    if profile.routed_folder:
        parts = _by_route(snapshot, names, profile.routed_folder, place)
    elif profile.repos_folder:
        parts = _by_remote(names, profile.repos_folder, place)
    elif profile.loading.project_prefix:
        parts = _by_name(source, names, profile.loading.project_prefix, place)
    else:
        parts = dict.fromkeys(names, Part.PROJECT if source.is_own else Part.REST)
    indexes_first = sorted(names, key=lambda name: snapshot.store.role(name) is not Role.INDEX)
    return {name: _part(snapshot, name, parts.get(name, Part.REST)) for name in indexes_first}


def _part(snapshot: Snapshot, name: str, by_project: Part) -> Part:
    profile = snapshot.store.profile
    if matches_any(profile.loading.first, name):
        return Part.FIRST
    if is_in_archive_folder(name) and not matches_any(profile.not_logs, name):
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


def _by_route(snapshot: Snapshot, names: list[str], folder: str, place: WorkingFolder) -> dict[str, Part]:
    slugs = {
        name: name.split("/")[folder.count("/") + 1]
        for name in names
        if posixpath.dirname(name).startswith(f"{folder}/")
    }
    tables = [state_of(note).value for note in map(snapshot.note, snapshot.with_role(Role.STATE)) if note]
    if routing_file := snapshot.store.profile.routing_file:
        tables.append(read_json(os.path.join(place.home, routing_file)))
    by_key = {name_key(slug): slug for slug in slugs.values()}
    guesses = [state_file.routed_slug(table, place.spellings) for table in tables]
    guesses += [by_key.get(name) for name in place.names]
    slug = next(filter(None, guesses), None) or state_file.fallback_slug(next(filter(None, tables), None))
    return {name: Part.PROJECT if slugs[name] == slug else Part.FOREIGN for name in slugs}


def _by_remote(names: list[str], folder: str, place: WorkingFolder) -> dict[str, Part]:
    """A repository's note, and those in a folder of its name. With no remote, a note that alone has its name."""
    paths = {n: n[len(folder) + 1 : -3].lower().removesuffix(".git") for n in names if n.startswith(f"{folder}/")}
    wanted = [remote.lower() for remote in place.remotes]
    for key in () if wanted else place.names:
        namesakes = {path for path in paths.values() if name_key(posixpath.basename(path)) == key}
        wanted += namesakes if len(namesakes) == 1 else ()
    found = ({name for name, path in paths.items() if f"{path}/".startswith(f"{one}/")} for one in wanted)
    own = next(filter(None, found), set())
    if place.remotes and not own:
        fitting = {path for path in paths.values() if _may_be_filed_as(place.remotes[0].lower(), path)}
        hosts = {path.partition("/")[0] for path in fitting if "." in posixpath.dirname(path).partition("/")[0]}
        own = {name for name, path in paths.items() if path in fitting and len(hosts) < 2}
    return {name: Part.PROJECT if name in own else Part.FOREIGN for name in paths}


def _may_be_filed_as(remote: str, path: str) -> bool:
    """Whether `path` is the remote's without its host, or with the host that an SSH alias stands for."""
    host, _, repository = remote.partition("/")
    if path in (repository, posixpath.basename(repository)):
        return True
    filed_host, _, filed_repository = path.partition("/")
    if filed_repository != repository:
        return False
    if host == f"ssh.{filed_host}" or host.startswith((f"{filed_host}-", f"{filed_host}_")):
        return True
    if "." in host:
        return "." not in filed_host and filed_host in host.split(".")
    return all(forge in filed_host for forge in _FORGES if forge in host)


def _by_name(source: ProjectStore, names: list[str], prefix: str, place: WorkingFolder) -> dict[str, Part]:
    """`project_shop.md` and `project_shop_deploy.md` for the folder `shop`, and the other hot notes of its own store.

    Beside a note that is named after this project, `project_blog.md` is taken for another's.
    """
    keys = {name: name_key(posixpath.basename(name)[:-3]) for name in names}
    projects = {name: key.removeprefix(prefix) for name, key in keys.items() if key.startswith(prefix)}
    neighbours = {name_key(entry.name) for entry in children(os.path.dirname(place.main))}
    by_name: dict[str, Part] = {}
    for wanted in place.names:
        rivals = tuple(f"{other}_" for other in neighbours if other.startswith(f"{wanted}_"))
        own = {
            n for n, key in projects.items() if f"{key}_".startswith(f"{wanted}_") and not f"{key}_".startswith(rivals)
        }
        if own:
            others = Part.REST if source.is_own else Part.FOREIGN
            by_name = {name: Part.PROJECT if name in own else others for name in projects}
            break
    serves_the_neighbours = len(neighbours.intersection(projects.values())) > 1
    if serves_the_neighbours or not source.is_own:
        return by_name or dict.fromkeys(projects, Part.FOREIGN)
    cold = _listed(source.snapshot, Role.COLD_INDEX) - _listed(source.snapshot, Role.INDEX)
    return {name: Part.PROJECT for name in names if name not in cold} | by_name


def _listed(snapshot: Snapshot, role: Role) -> set[str]:
    indexes = filter(None, map(snapshot.note, snapshot.with_role(role)))
    return {name for index in indexes for names in linked_notes(snapshot, index).values() for name in names}
