"""What the start hook has noted of each project, to find its memory after the project moved or the store was wiped."""

import json
import os
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from memlint.store.archive import FOLDER, PRIVATE_FOLDER
from memlint.store.profiles import WITH_HOMES, Profile
from memlint.store.project import WorkingFolder, roots_named_after
from memlint.store.state_file import read_json
from memlint.system.git import Repo
from memlint.system.paths import children, path_in, state_folder

FORMAT_VERSION = 1
_FILES_NOTED = 50


class KnownProject(NamedTuple):
    folder: str
    inode: int  # a move within one disk keeps it
    commit: str  # the one checked out; a copy of a template shares the first, but not this
    remote: str
    files: list[str]  # its top files, each with its time
    stores: dict[str, str]  # the profile, by root

    def to_bytes(self) -> bytes:
        return json.dumps({"version": FORMAT_VERSION, **self._asdict()}).encode()


def describe(place: WorkingFolder, stores: dict[str, str]) -> KnownProject:
    folder = place.host_key
    commit = (Repo(place.repo).object_id("HEAD") if place.repo else None) or ""
    entries = children(folder)[:_FILES_NOTED]
    files = [f"{entry.name} {entry.stat(follow_symlinks=False).st_mtime_ns}" for entry in entries]
    return KnownProject(folder, os.stat(folder).st_ino, commit, next(iter(place.remotes), ""), files, stores)


def record_path(place: WorkingFolder) -> str:
    return state_folder("projects", place.host_key) + ".json"


def read_record(path: str) -> KnownProject | None:
    """None if it is missing, damaged, or from a newer memlint."""
    row = read_json(path)
    if not isinstance(row, dict) or row.get("version") != FORMAT_VERSION:
        return None
    values = [row.get(field) for field in KnownProject._fields]
    return KnownProject._make(values) if list(map(type, values)) == [str, int, str, str, list, dict] else None


def stranded_memory(place: WorkingFolder) -> Iterator[tuple[str, str]]:
    """Each store that a host left under an earlier path of this project: what is wrong, and the remedy."""
    for entry in children(os.path.dirname(record_path(place))):
        earlier = read_record(entry.path)
        # If the folder is still there, this is a copy, and the store still serves the original.
        if earlier is None or _is_still_there(earlier) or not place.has_own_key:
            continue
        for profile in WITH_HOMES:
            for old in roots_named_after(earlier.folder, profile, place):
                new = roots_named_after(place.host_key, profile, place)[0]
                if (
                    old != new
                    and _notes_in(old)
                    and is_same_project(earlier, place)
                    and not _is_shared(os.path.realpath(old), place)
                ):
                    fault = f"this project moved from {earlier.folder}, and its memory is stranded in {old}"
                    yield fault, _remedy(old, new, profile)


def is_same_project(earlier: KnownProject, place: WorkingFolder) -> bool:
    """Judged by the remote, by a commit that the project had, or outside git by its folder and files."""
    now = describe(place, {})
    if earlier.remote and earlier.remote == now.remote:
        return True
    # A new folder often gets the inode of a deleted one, so that alone proves nothing.
    is_same_folder = earlier.inode == now.inode
    if not earlier.commit:
        return is_same_folder and any(file in earlier.files for file in now.files)
    is_fork = bool(earlier.remote and now.remote) and not is_same_folder
    return not is_fork and place.repo is not None and Repo(place.repo).commit(earlier.commit) is not None


def _is_still_there(project: KnownProject) -> bool:
    """A link at the old path does not count, since a host follows it."""
    return os.path.exists(project.folder) and os.path.realpath(project.folder) == project.folder


def _is_shared(root: str, place: WorkingFolder) -> bool:
    """Whether a project that still exists has the store too, as `my-app` and `my_app` get one folder."""
    records = (read_record(entry.path) for entry in children(os.path.dirname(record_path(place))))
    return any(root in record.stores and _is_still_there(record) for record in records if record)


def _notes_in(root: str) -> set[str]:
    return {entry.name for entry in children(root) if entry.name.endswith(".md")}


def _remedy(old: str, new: str, profile: Profile) -> str:
    """A command that overwrites nothing. The shells of Windows have no such command in common, so it gets words."""
    if os.name == "nt":
        return f"Move all that it holds into {new}. Overwrite nothing: where both have a file, merge the two."
    source, target = shlex.quote(old), shlex.quote(new)
    if not children(new):
        return f"Bring it over with `mkdir -p {target} && rmdir {target} && mv {source} {target}`."
    steps, clashes = [], _notes_in(old) & _notes_in(new)
    for folder in (FOLDER, PRIVATE_FOLDER):
        if os.path.isdir(path_in(old, folder)):
            steps += [f"mkdir -p {target}/{folder}", f"cp -Rp {source}/{folder}/. {target}/{folder}"]
    if profile.evidence and (index := profile.evidence.index_file) in clashes:
        clashes.remove(index)
        steps += [f"(echo; cat {source}/{index}) >> {target}/{index}", f"rm {source}/{index}"]
    if _notes_in(old) - _notes_in(new):
        steps.append(f"mv -n {source}/* {target}")
    advice = [f"Bring it over with `{' && '.join(steps)}`."] if steps else []
    if clashes:
        advice.append(f"Merge by hand into {new}, then delete the old copy: {', '.join(sorted(clashes))}.")
    return " ".join(advice)
