"""From the user's paths to the stores and files that a run checks, leaving out what git ignores."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from memlint.document.source import read_text
from memlint.errors import MemlintError, Unreadable
from memlint.store.note import Store
from memlint.store.profiles import USUAL_FOLDERS
from memlint.store.recognize import NEVER_ENTERED, Locator, marked_profile, may_lead_to_store
from memlint.store.settings import Settings
from memlint.system.git import Repo, repo_root
from memlint.system.paths import ancestors, children, has_child, is_within, name_in, path_in, shown
from memlint.system.spelling import Speller

MIRROR_SOURCE = ".opencode"
_LEADS_OUT = "it is a link that leads out of the checked folder; name it to check it"


class Target(NamedTuple):
    """A store, and the part of it to judge."""

    store: Store
    folders: tuple[str, ...] = ()  # names; "" is the whole store
    files: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()  # what links to these is judged too


class Project(NamedTuple):
    """A folder that holds `.opencode/`, or a config with `[[mirror]]`."""

    root: str
    settings: Settings
    paths: tuple[str, ...]  # the named files and folders, deleted ones too: only drift under these counts
    declared: bool = False  # the user has said that `.opencode/` is mirrored


class Discovery(NamedTuple):
    targets: list[Target]
    projects: list[Project]
    skipped: tuple[tuple[str, str], ...] = ()  # each path that may hold memory and is not checked, with the cause


def discover(
    paths: Iterable[str], locator: Locator, stores_only: bool = False, deleted: Iterable[str] = ()
) -> Discovery:
    """`deleted` are absolute paths that a commit removes."""
    found, speller = _Found(locator), Speller()
    for given in paths:
        if not os.path.lexists(given):
            raise MemlintError(f"{shown(os.path.abspath(given))}: no such file or folder")
        if os.path.realpath(given) != os.path.abspath(given):
            for spelled in ancestors(os.path.abspath(given)):
                locator.follow(spelled)
        if os.path.isdir(given):
            if not (stores_only and os.path.islink(given)):
                found.add_folder(speller.as_stored(os.path.realpath(given)))
        else:
            found.add_file(speller.as_stored(_with_real_folder(given)), stores_only)
    for path in deleted:
        found.add_deleted(path)
    return found.result()


def list_names(store: Store, locator: Locator) -> list[str]:
    """Every file of a store, sorted. What .gitignore hides is left out, unless that is the whole store."""
    ignores = None if store.profile.ignored_by_design else Ignores(store.root)
    names = sorted(_names_under(store.root, store, locator, ignores))
    return names if names or ignores is None else sorted(_names_under(store.root, store, locator, None))


class Ignores:
    """What git ignores under `top`. Ask from the top down: what is inside an ignored folder is not listed."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._repo = repo_root(top)
        self._outermost = os.getcwd() if is_within(top, os.getcwd()) else top
        self._listed: set[str] | None = None
        self._specs: dict[str, list[tuple[str, Any]]] = {}

    def hides(self, path: str, is_folder: bool) -> bool:
        if self._repo:
            if self._listed is None:
                ignored = Repo(self._repo, check=False).ignored(name_in(self._repo, self._top) or ".")
                self._listed = {path_in(self._repo, name) for name in ignored}
            return path in self._listed
        for folder, spec in self._specs_for(os.path.dirname(path)):
            verdict = spec.check_file(name_in(folder, path) + "/" * is_folder).include
            if verdict is not None:
                return bool(verdict)
        return False

    def _specs_for(self, folder: str) -> list[tuple[str, Any]]:
        """The .gitignore files that apply in `folder`, nearest first."""
        if folder not in self._specs:
            parent = os.path.dirname(folder)
            above = self._specs_for(parent) if parent != folder and is_within(parent, self._outermost) else []
            spec = _read_spec(os.path.join(folder, ".gitignore")) if has_child(folder, ".gitignore") else None
            self._specs[folder] = [(folder, spec), *above] if spec else above
        return self._specs[folder]


def _names_under(folder: str, store: Store, locator: Locator, ignores: Ignores | None) -> Iterator[str]:
    prefix = name_in(store.root, folder) + "/" if folder != store.root else ""
    entries = children(folder)
    if prefix and not entries and not os.access(folder, os.R_OK):
        yield prefix[:-1]  # Reading it gives the finding, so its notes are not passed over in silence.
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name.startswith(("._", ".#")) or (ignores and ignores.hides(entry.path, is_folder)):
            continue
        if is_folder:
            if (inner := locator.around(entry.path)) and inner.root == store.root:
                yield from _names_under(entry.path, store, locator, ignores)
        elif store.role(prefix + entry.name) if prefix else locator.store_of(entry.path):
            yield prefix + entry.name


def _marked_folders(folder: str) -> Iterator[str]:
    """The folder, if it is named like a store, or else those that are, such as `.claude/memory`, right below it."""
    if marked_profile(folder):
        yield folder
        return
    for entry in children(folder):
        # `.claude` starts a marker anew, so links of that name could lead round in a circle.
        is_repeat = entry.name.startswith(".") and entry.is_symlink()
        if not is_repeat and (marked_profile(entry.path) or may_lead_to_store(entry.path)) and os.path.isdir(entry):
            yield from _marked_folders(entry.path)


def _is_other_work_tree(folder: str, is_store: bool) -> bool:
    """Whether this is a linked work tree or a clone below a checkout, and no submodule or store's own repository."""
    if not has_child(folder, ".git") or marked_profile(folder) or may_lead_to_store(folder):
        return False
    checkout = repo_root(os.path.dirname(folder))
    if checkout in (None, os.path.realpath(os.path.expanduser("~"))):
        return False
    if is_linked_work_tree(folder):
        return not (is_store and os.path.basename(folder) in USUAL_FOLDERS)
    return not is_store and os.path.isdir(os.path.join(folder, ".git"))


def is_linked_work_tree(folder: str) -> bool:
    """Whether `git worktree add` made it: its `.git` is a file that names a folder in `worktrees/`."""
    try:
        pointer = read_text(os.path.join(folder, ".git")) or ""
    except Unreadable:
        return False
    return pointer.strip().split("/")[-2:-1] == ["worktrees"]


def _with_real_folder(path: str) -> str:
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)


class _Found:
    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self.parts: dict[tuple[str, bool], tuple[Store, set[str], set[str], set[str]]] = {}
        self.projects: dict[str, set[str]] = {}
        self.skipped: dict[str, str] = {}

    def result(self) -> Discovery:
        parts = (part for _, part in sorted(self.parts.items()))
        targets = [Target(store, *(tuple(sorted(names)) for names in groups)) for store, *groups in parts]
        roots = sorted(self.projects.items())
        projects = [Project(root, self.locator.configs.at(root), tuple(sorted(paths))) for root, paths in roots]
        return Discovery(targets, projects, tuple(sorted(self.skipped.items())))

    def add_folder(self, folder: str) -> None:
        self.locator.anchor(folder)
        self._note_projects_above(folder)
        if store := self.locator.around(folder):
            self._part(store)[1].add(name_in(store.root, folder))
        self._walk(folder, Ignores(folder))

    def add_file(self, path: str, stores_only: bool) -> None:
        in_project = self._note_projects_above(path)
        real = os.path.realpath(path)
        store = self.locator.store_of(path)
        bounds = repo_root(os.path.dirname(path)) or (store.root if store else None)
        if real != path and os.path.isfile(real) and (bounds is None or is_within(real, bounds)):
            # A link is judged as its target, once.
            store, path = (other, real) if (other := self.locator.store_of(real)) or not store else (store, path)
        if store is None and not stores_only and (path.lower().endswith((".md", ".markdown")) or not in_project):
            store = self.locator.loose_store(os.path.dirname(path))
        if store:
            self._part(store)[2].add(name_in(store.root, path))

    def add_deleted(self, path: str) -> None:
        self._note_projects_above(path)
        if (store := self.locator.store_of(path)) and os.path.isdir(store.root):
            self._part(store)[3].add(name_in(store.root, path))

    def _part(self, store: Store) -> tuple[Store, set[str], set[str], set[str]]:
        return self.parts.setdefault((store.root, store.loose), (store, set(), set(), set()))

    def _walk(self, top: str, top_ignores: Ignores) -> None:
        pending = [(top, top_ignores, False)]
        while pending:
            folder, ignores, hidden = pending.pop()
            entries = children(folder)
            names = {entry.name for entry in entries}
            if ".git" in names and folder != top:
                ignores, hidden = Ignores(folder), False
            has_config = not names.isdisjoint(self.locator.configs.file_names)
            if MIRROR_SOURCE in names or (has_config and self._declares_mirror(folder)):
                self.projects.setdefault(folder, set()).add(folder)
            for entry in entries:
                if entry.is_symlink():
                    if not self.locator.configs.at(folder).excludes(entry.path):
                        self._add_link(entry.path, repo_root(folder) or top)
                elif entry.is_dir(follow_symlinks=False) and entry.name not in NEVER_ENTERED:
                    if self.locator.configs.at(folder).excludes(entry.path):
                        continue
                    store = self.locator.around(entry.path)
                    is_root = store is not None and store.root == entry.path
                    # A store may be ignored itself, so an ignored folder is followed as far as it looks like one.
                    ignored = hidden or ignores.hides(entry.path, True)
                    if ignored and not (is_root or may_lead_to_store(entry.path)):
                        continue
                    if _is_other_work_tree(entry.path, is_root):
                        self._skip_work_tree(entry.path)
                        continue
                    if store and is_root:
                        self._part(store)[1].add("")
                    pending.append((entry.path, ignores, ignored))

    def _skip_work_tree(self, folder: str) -> None:
        """A linked work tree has only copies of the project's notes, so only a clone with memory is named."""
        if not is_linked_work_tree(folder) and any(_marked_folders(folder)):
            self.skipped[folder] = "it is another repository; name it to check it"

    def _add_link(self, link: str, bounds: str) -> None:
        """Add the stores behind a link, or name it as skipped.

        A link may come from an untrusted branch, so it must stay in bounds. The user can still name it.
        """
        real = os.path.realpath(link)
        if marked_profile(link) and not os.path.exists(real):
            self.skipped[link] = "it is a link to a folder that is missing"
        if not os.path.isdir(real) or is_within(link, real):
            return
        for spelled in _marked_folders(link) if marked_profile(link) or may_lead_to_store(link) else ():
            root = os.path.realpath(spelled)
            if not is_within(root, bounds):
                self.skipped[link] = _LEADS_OUT
                continue
            self.locator.follow(spelled)
            if ".git" not in root.split(os.sep) and (store := self.locator.around(root)):
                self._part(store)[1].add("")
        around = self.locator.around(os.path.dirname(link))
        may_be_memory = os.path.basename(link) in USUAL_FOLDERS or (around and self.locator.around(link))
        if may_be_memory and not is_within(real, bounds):
            self.skipped[link] = _LEADS_OUT

    def _declares_mirror(self, folder: str) -> bool:
        settings = self.locator.configs.at(folder)
        return bool(settings.mirror) and settings.folder == folder

    def _note_projects_above(self, path: str) -> bool:
        folder = path if os.path.isdir(path) else os.path.dirname(path)
        settings = self.locator.configs.at(folder)
        roots = [os.path.dirname(above) for above in ancestors(folder) if os.path.basename(above) == MIRROR_SOURCE][:1]
        if settings.mirror:
            roots.append(settings.folder)
        for root in roots:
            self.projects.setdefault(root, set()).add(path)
        return bool(roots)


def _read_spec(path: str) -> Any:
    try:
        text = None if os.path.islink(path) else read_text(path)
        if not text:
            return None
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(text.split("\n"))
    except (Unreadable, ValueError):
        return None
