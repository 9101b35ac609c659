"""The project that a folder belongs to, and the stores that serve it.

No folder tree is walked, since a session may start anywhere.
"""

import os
import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from memlint.store.discover import Target, is_linked_work_tree
from memlint.store.profiles import PROFILES, USUAL_FOLDERS, WITH_HOMES, Home, Profile
from memlint.store.recognize import Locator, evident_profile, marked_profile, may_lead_to_store
from memlint.store.settings import NO_FLAGS, Configs, Flags
from memlint.store.snapshot import Snapshot
from memlint.system.git import GitError, Repo, repo_root
from memlint.system.paths import ancestors, children, is_within, name_in, user_folder
from memlint.system.remote import repo_path

_LONGEST_SLUG = 200
_SHORT_FILE_NAME = 143  # the most that an encrypted home folder on Linux allows


class WorkingFolder:
    """The folder that an agent works in, with each path and name that memory may know its project by."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.realpath(folder)
        self.home = os.path.realpath(os.path.expanduser("~"))
        repo = repo_root(self.folder)
        # A home folder that is kept in git is not the project of all that lies in it.
        self.repo = None if repo == self.home != self.folder else repo

    @cached_property
    def checkouts(self) -> list[str]:
        """The work tree, and the main one if this is a linked one."""
        if self.repo is None:
            return []
        if os.path.isdir(os.path.join(self.repo, ".git")):
            return [self.repo]
        try:
            main, name = os.path.split(Repo(self.repo).git_folder())
        except GitError:
            return [self.repo]
        return [self.repo, main] if name == ".git" and main != self.repo else [self.repo]

    @property
    def main(self) -> str:
        """The main work tree, or outside git the folder itself."""
        return self.checkouts[-1] if self.checkouts else self.folder

    @cached_property
    def host_key(self) -> str:
        """The folder that a host names the project's store after, even if that is a bare repository or the home."""
        repo = repo_root(self.folder)
        if repo is None or not is_linked_work_tree(repo):
            return repo or self.folder
        try:
            return Repo(repo).git_folder().removesuffix(f"{os.sep}.git")
        except GitError:
            return repo

    @property
    def has_own_key(self) -> bool:
        """False below a home that is kept in git, whose store all the projects there share."""
        return self.host_key != self.home or self.folder == self.home

    @cached_property
    def spellings(self) -> list[str]:
        """The folder with its links resolved, as the shell has it, and its twin in the main work tree."""
        logical = os.environ.get("PWD", "")
        twins = [main + self.folder[len(self.checkouts[0]) :] for main in self.checkouts[1:]]
        is_same = os.path.isabs(logical) and os.path.realpath(logical) == self.folder
        return list(dict.fromkeys([self.folder, *([logical] if is_same else []), *twins]))

    @cached_property
    def above(self) -> list[str]:
        """The folder and those above it, as far as the home folder."""
        chain = ancestors(self.folder)
        return chain[: chain.index(self.home) + 1] if self.home in chain else chain

    @cached_property
    def remotes(self) -> list[str]:
        """`HOST/ORG/REPO` of each remote, `origin` first."""
        remotes = Repo(self.repo, check=False).remotes() if self.repo else []
        paths = (repo_path(url) for _, url in sorted(remotes, key=lambda remote: remote[0] != "origin"))
        return list(dict.fromkeys(filter(None, paths)))

    @cached_property
    def names(self) -> list[str]:
        """What the project may be called, likeliest first, as `name_key` writes it."""
        folders = [*self.checkouts[::-1], *(f for f in self.above if f != self.home and self.holds(f))]
        names = [*map(os.path.basename, folders), *(remote.rpartition("/")[2] for remote in self.remotes)]
        return list(dict.fromkeys(filter(None, map(name_key, names))))

    def holds(self, folder: str) -> bool:
        """Whether a folder at or above this one is the project's own. Without git, any below home may be."""
        if self.repo:
            return any(is_within(folder, checkout) for checkout in self.checkouts)
        return folder == self.folder or not is_within(self.home, folder)


class ProjectStore(NamedTuple):
    snapshot: Snapshot
    is_own: bool  # the whole store is this project's


class _Candidate(NamedTuple):
    root: str
    profile: str | None  # None: the folder's path or content must show it
    is_own: bool


def stores_for(
    place: WorkingFolder, config: str | None = None, today: date | None = None, flags: Flags = NO_FLAGS
) -> list[ProjectStore]:
    """The stores of a project, nearest first, then those that hosts keep elsewhere. A subagent's is not among them."""
    found: dict[str, ProjectStore] = {}
    for root, profile, is_own in (*_at_or_above(place, config), *_in_homes(place)):
        if os.path.isdir(root) and (snapshot := whole_store(root, config, profile, today, flags)):
            first = found.setdefault(snapshot.store.root, ProjectStore(snapshot, is_own))
            found[snapshot.store.root] = first._replace(is_own=first.is_own or is_own)
    return list(found.values())


def unused_store(place: WorkingFolder) -> str | None:
    """The folder that a host has made for this project's memory, and that may still be empty."""
    for profile in WITH_HOMES:
        for home in profile.homes:
            if "{path}" in home.path and (root := _made_folder(home, place)):
                return root
    return None


def _made_folder(home: Home, place: WorkingFolder) -> str | None:
    slugs = slugs_of(place.host_key)
    return next(filter(os.path.isdir, (_slug_root(_base_folder(home, place), home, slug) for slug in slugs)), None)


def roots_named_after(folder: str, profile: Profile, place: WorkingFolder) -> list[str]:
    """Where the host would keep the store of a project at that path."""
    homes = (home for home in profile.homes if "{path}" in home.path)
    return [_slug_root(_base_folder(home, place), home, slug) for home in homes for slug in slugs_of(folder)]


def whole_store(
    path: str, config: str | None, profile: str | None, today: date | None, flags: Flags = NO_FLAGS
) -> Snapshot | None:
    """The store that has `path` as its root or as a part."""
    real = os.path.realpath(path)
    folder = real if os.path.isdir(real) else os.path.dirname(real)
    locator = Locator(Configs(config, flags), profile)
    locator.anchor(folder)
    store = locator.around(folder)
    return store and Snapshot.of(Target(store, ("",)), locator, today or date.today())


def slug_of(folder: str) -> str:
    """A path with a dash for each UTF-16 unit that is no ASCII letter or digit."""
    return re.sub("[^A-Za-z0-9]", lambda sign: "--" if sign[0] > "\uffff" else "-", folder)


def slugs_of(folder: str) -> list[str]:
    """The names that a host may give a folder after this path. A long one is cut, and ends in a hash."""
    slug = slug_of(folder)
    if len(slug) <= _SHORT_FILE_NAME:
        return [slug]
    import hashlib

    short = f"{slug[: _SHORT_FILE_NAME - 17]}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}"
    return [slug if len(slug) <= _LONGEST_SLUG else f"{slug[:_LONGEST_SLUG]}-{_string_hash(folder)}", short]


def _string_hash(text: str) -> str:
    """Java's hash of a string, without its sign, in base 36."""
    value, digits = 0, ""
    for unit in memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]:
        value = (value * 31 + unit) % 2**32
    value = min(value, 2**32 - value)
    while value:
        value, digit = divmod(value, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"


def is_memory_off(profile: Profile, place: WorkingFolder) -> bool:
    """Whether the user has turned off the host's memory."""
    if (host := profile.host) is None:
        return False
    if os.environ.get(host.off_variable, "").strip().lower() in ("1", "true", "yes", "on"):
        return True
    values = (value for value, _ in _host_settings(profile, place, host.enabled_key, shared=True))
    return next((not value for value in values if isinstance(value, bool)), False)


def loaded_root(profile: Profile, place: WorkingFolder) -> str | None:
    """The store whose index the host loads itself. It does not look in the folders above the project."""
    project = [place.host_key] if repo_root(place.folder) else place.spellings
    roots = (root for home in profile.homes for root, _ in _roots_in(profile, home, place, project))
    return next(map(os.path.realpath, roots), None)


def subagent_roots(place: WorkingFolder) -> list[str]:
    """The stores of the subagents that can run in this project."""
    from glob import glob

    folders = dict.fromkeys([place.folder, *place.checkouts, place.home])
    patterns = [profile.host.subagent_stores for profile in WITH_HOMES if profile.host]
    roots = (os.path.join(f, name) for f in folders for one in patterns for name in sorted(glob(one, root_dir=f)))
    return list(filter(children, roots))


def _host_settings(profile: Profile, place: WorkingFolder, key: str, shared: bool) -> Iterator[tuple[Any, bool]]:
    """A key's values in the host's settings, strongest first, each with whether it is set for this project alone."""
    from memlint.store.state_file import read_json

    files: list[tuple[str, bool]] = []
    if host := profile.host:
        files += [(path, False) for path in host.policy_settings if os.path.isabs(path)]
        names = [host.local_settings, *[host.shared_settings] * shared]
        folders = dict.fromkeys([place.folder, *place.checkouts])
        files += [(os.path.join(folder, name), True) for name in names for folder in folders]
    files += [(os.path.join(_base_folder(home, place), home.path), False) for home in profile.homes if home.json_key]
    for path, is_own in files:
        is_set = isinstance(settings := read_json(path), dict) and key in settings
        if is_set and (shared or not is_own or not _is_committed(path, place)):
            yield settings[key], is_own


def _is_committed(path: str, place: WorkingFolder) -> bool:
    """A stranger may have committed even a local settings file, or a link in the place of its folder."""
    repo = next((checkout for checkout in place.checkouts if is_within(path, checkout)), None)
    if repo is None:
        return False
    names = [name_in(repo, path), name_in(repo, os.path.dirname(path))]
    return not Repo(repo, check=False).entries(*names).keys().isdisjoint(names)


def name_key(name: str) -> str:
    """`My-App`, `my_app` and `my.app` are one name."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def _at_or_above(place: WorkingFolder, config: str | None) -> Iterator[_Candidate]:
    """The nearest store of each folder name."""
    locator, seen = Locator(Configs(config)), set[str]()
    if store := locator.around(place.folder):
        yield _Candidate(store.root, None, place.holds(store.root))
    for folder in [*place.above, *place.checkouts[1:]]:
        for path in _possible_roots(folder):
            name, real = path[len(folder) :].lstrip(os.sep), os.path.realpath(path)
            # A link in an untrusted checkout must not put other files into the prompt.
            is_safe = is_within(real, folder) or folder == place.home
            marked = marked_profile(path)
            marker = marked.loading.workspace_marker if marked else ""
            is_workspace = bool(marker) and os.path.isfile(os.path.join(folder, marker))
            if (name not in seen or is_workspace) and is_safe and (marked or locator.around(real)):
                seen.add(name)
                profile = marked.name if marked and real != path else None
                yield _Candidate(path, profile, is_workspace or place.holds(folder))


def _possible_roots(folder: str) -> Iterator[str]:
    markers = (marker for profile in PROFILES.values() if profile.loading.for_projects for marker in profile.markers)
    nested = [marker for marker in markers if "/" in marker and "*" not in marker]
    yield from (e.path for e in children(folder) if marked_profile(e.path) and not may_lead_to_store(folder))
    yield from filter(os.path.isdir, (os.path.join(folder, *name.split("/")) for name in (*nested, *USUAL_FOLDERS)))


def _in_homes(place: WorkingFolder) -> Iterator[_Candidate]:
    for profile in WITH_HOMES:
        for home in profile.homes:
            for root, is_own in _roots_in(profile, home, place):
                if home.profile != "if evident" or evident_profile(root) is profile:
                    yield _Candidate(root, None if home.profile == "any" else profile.name, is_own)
            if home.overrides and os.environ.get(home.variable):
                break


def _roots_in(
    profile: Profile, home: Home, place: WorkingFolder, only: list[str] | None = None
) -> list[tuple[str, bool]]:
    """The store that a home has for this project, if any, and whether it is the project's own.

    `only` limits the folders that the store may be named after.
    """
    base = _base_folder(home, place)
    if not base:
        return []
    if home.json_key:
        values = _host_settings(profile, place, home.json_key, shared=False)
        paths = [(os.path.expanduser(path), own) for path, own in values if isinstance(path, str) and "\0" not in path]
        return [(path, own) for path, own in paths if os.path.isabs(path)][:1]
    if home.slug_variable and os.environ.get(home.variable) and (slug := os.environ.get(home.slug_variable)):
        return [(_slug_root(base, home, slug), True)]
    if "{path}" in home.path:
        folders = only or [place.host_key, *place.checkouts[::-1], *place.spellings]
        if not (only or _made_folder(home, place)):  # The user may run all projects from a folder above.
            folders += place.above
        for folder in folders:
            for slug in slugs_of(folder):
                root = _slug_root(base, home, slug)
                if children(root):
                    is_own = folder == place.host_key and place.has_own_key
                    return [(root, is_own or folder in place.spellings or place.holds(folder))]
        return []
    if home.names_index:
        folder = os.path.dirname(os.path.abspath(base))
        return [(folder, False)] if os.path.isfile(base) and not is_within(place.home, folder) else []
    if home.without_git and not place.checkouts and os.path.isdir(shared := os.path.join(base, home.without_git)):
        return [(shared, True)]
    if home.without_git and not home.path:
        return []
    if "{name}" in home.path:
        names = (home.path.format(name=name) for name in _hashed_names(place))
        return [(root, True) for name in names if os.path.isdir(root := os.path.join(base, name))][:1]
    return [(os.path.join(base, *home.path.split("/")) if home.path else base, False)]


def _slug_root(base: str, home: Home, slug: str) -> str:
    return os.path.join(base, *home.path.format(path=slug).split("/"))


def _hashed_names(place: WorkingFolder) -> list[str]:
    """The checkout's name with a hash of its origin, else of its path; then the bare name."""
    import hashlib

    checkout = place.main
    remotes = dict(Repo(place.repo, check=False).remotes()[::-1]) if place.repo else {}
    digest = hashlib.sha256(os.fsencode(remotes.get("origin") or checkout)).hexdigest()[:16]
    name = os.path.basename(checkout)
    # The host replaces UTF-16 units, so an emoji becomes two signs.
    safe = re.sub("[^A-Za-z0-9_-]", lambda sign: "__" if ord(sign[0]) > 0xFFFF else "_", name)
    return [f"{safe}-{digest}", name]


def _base_folder(home: Home, place: WorkingFolder) -> str:
    """Empty if the home has only a variable, and that is not set."""
    if home.variable.startswith("XDG_"):  # These count only if they are absolute.
        return user_folder(home.variable, home.default)
    named = os.path.expanduser(os.environ.get(home.variable, "")) if home.variable else ""
    return named or (home.default and os.path.normpath(os.path.join(place.home, home.default)))
