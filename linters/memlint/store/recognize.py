"""Which store a file or folder belongs to."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from memlint.store.leftovers import original_of
from memlint.store.note import Store
from memlint.store.profiles import DEFAULT_PROFILE, PROFILES, PROJECT_DOCS, Evidence, Profile, Sign
from memlint.store.settings import Configs
from memlint.system.encoding import read_start
from memlint.system.paths import children, first_match, has_child, is_within, matches, matches_any, name_in

# Folders that no one keeps memory in, whether or not git ignores them.
NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".memlint", ".rag", "node_modules", "__pycache__", ".venv", "site-packages", ".tox"}
)
_CODE_MARKERS = (
    "pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "Gemfile",
    "build.gradle.kts", "composer.json", "CMakeLists.txt", "Makefile", "requirements.txt", "src", "lib",
)  # fmt: skip
_NOTES_TRIED = 200
_MARKED = [(f"**/{marker}", profile) for profile in PROFILES.values() for marker in profile.markers]
_MARKER_GLOBS = tuple(glob for glob, _ in _MARKED)
_SIGNS = [(profile, sign) for profile in PROFILES.values() if profile.evidence for sign in profile.evidence.signs]
_TELLING_FILES = {sign.file for _, sign in _SIGNS} | {p.evidence.index_file for p in PROFILES.values() if p.evidence}

_DOCS_FOLDERS = ("docs", "doc")


class Locator:
    """Finds the store of a file or folder, and remembers the answers. Paths are absolute, with links resolved."""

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
        return Store(folder, PROFILES[self._forced] if self._forced else DEFAULT_PROFILE, settings, loose=True)

    def _rooted_at(self, folder: str, inside: bool) -> Store | None:
        marked = marked_profile(folder) or self._linked.get(folder)
        found = marked or (_own_format_profile(folder) if inside else evident_profile(folder))
        has_config = any(has_child(folder, name) for name in self.configs.file_names)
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
        if name in NEVER_ENTERED or name.startswith(".") or has_child(folder, ".git"):
            return False
        return os.path.dirname(folder) != store.root or self._claims(store, name)

    def _claims(self, store: Store, name: str) -> bool:
        """Whether a file or folder right under the root can be memory."""
        # A host's workspace holds projects too, which may have stores of their own.
        if store.dedicated and not store.profile.own_format:
            return True
        if (store.root, name) not in self._claimed:
            self._claimed[store.root, name] = self._may_be_memory(store, name)
        return self._claimed[store.root, name]

    def _may_be_memory(self, store: Store, name: str) -> bool:
        evidence, path = store.profile.evidence, store.path(name)
        firsts = {glob.partition("/")[0] for glob, _ in store.profile.roles}
        if "**" not in firsts:
            return any(matches(first, original_of(name) or name) for first in firsts)
        if evidence and evidence.fields_are_optional:
            evidence = None
        if store.dedicated or (evidence and (name in evidence.folders or name.lower() in firsts)):
            return True
        if not is_shared_folder(store.root) and name.lower() not in _DOCS_FOLDERS:
            return True
        if evidence is None:
            return self._forced is not None or name.lower() not in _DOCS_FOLDERS
        return _holds_note(path, evidence)


def marked_profile(folder: str) -> Profile | None:
    """The profile whose stores have a path that ends as this one does."""
    name = folder.replace(os.sep, "/")
    index = first_match(_MARKER_GLOBS, name)
    return None if index is None else _MARKED[index][1]


def may_lead_to_store(folder: str) -> bool:
    """Whether the path ends with the first folders of a marker, as `.claude/projects` does."""
    name = folder.replace(os.sep, "/")
    markers = (marker.split("/") for profile in PROFILES.values() for marker in profile.markers)
    return any(matches("/".join(["**", *parts[:n]]), name) for parts in markers for n in range(1, len(parts)))


def evident_profile(folder: str) -> Profile | None:
    """The profile that the folder's content gives away."""
    present = _telling_files(folder)
    return next((p for p in PROFILES.values() if p.evidence and _shows(p.evidence, folder, present)), None)


def _own_format_profile(folder: str) -> Profile | None:
    """The profile of a host's files that were copied into another store."""
    present = _telling_files(folder)
    signs = ((p, sign) for p, sign in _SIGNS if sign.file in present and p.own_format and not sign.is_weak)
    return next((profile for profile, sign in signs if _has_sign(folder, sign)), None)


def is_shared_folder(folder: str) -> bool:
    """A code project or the home folder, where most Markdown is not memory."""
    if folder == os.path.realpath(os.path.expanduser("~")):
        return True
    return any(has_child(folder, marker) for marker in _CODE_MARKERS)


def _holds_note(path: str, evidence: Evidence) -> bool:
    """Whether this file, or one of the first in this folder, has the fields of the profile's notes."""
    notes = _markdown_under(path) if os.path.isdir(path) else iter([path])
    return any(_has_fields(_fields(note), evidence) for note in islice(notes, _NOTES_TRIED))


def _telling_files(folder: str) -> set[str]:
    """The files in the folder that may show a profile. Each name is looked up once, since a walk asks everywhere."""
    return {name for name in _TELLING_FILES if name and has_child(folder, name)}


def _shows(evidence: Evidence, folder: str, present: set[str]) -> bool:
    paths = (os.path.join(folder, name) for name in evidence.folders)
    if any(os.path.isdir(path) and not os.path.islink(path) and _holds_note(path, evidence) for path in paths):
        return True
    if evidence.layout and _has_path(folder, evidence.layout.split("/")):
        return True
    if present and any(sign.file in present and _has_sign(folder, sign) for sign in evidence.signs):
        return True
    return evidence.index_file in present and _has_topics(folder, evidence)


def _has_sign(folder: str, sign: Sign) -> bool:
    is_glob = "*" in sign.beside
    if is_glob and not _has_path(folder, sign.beside.split("/")):
        return False
    if sign.beside and not is_glob:
        both = has_child(folder, sign.beside)
        if not (both and {sign.file, sign.beside} <= {entry.name for entry in children(folder)}):
            return False
    if sign.text and not re.search(sign.text, _head(os.path.join(folder, sign.file), 65536)):
        return False
    return not (sign.is_weak and is_shared_folder(folder))


def _has_topics(folder: str, evidence: Evidence) -> bool:
    """Whether the index stands beside notes. Skills, subagents and web pages have a name and a description too."""
    if not os.path.isfile(index := os.path.join(folder, evidence.index_file)):
        return False
    beside = [
        e for e in children(folder) if e.name.lower().endswith(".md") and e.name.lower() != evidence.index_file.lower()
    ]
    topics = [entry for entry in beside if not matches_any(PROJECT_DOCS, entry.name)][:_NOTES_TRIED]
    listed = _head(index, 65536)
    if not evidence.types:
        return not is_shared_folder(folder) and any(t.name in listed or _holds_note(t.path, evidence) for t in topics)
    for topic in topics:
        fields = _fields(topic.path)
        is_linked = topic.name != "SKILL.md" and any(f"]({to}{topic.name})" in listed for to in ("", "./"))
        if _has_fields(fields, evidence) and (fields["type"] in evidence.types if "type" in fields else is_linked):
            return True
    return False


def _has_fields(fields: dict[str, str], evidence: Evidence) -> bool:
    return any(wanted <= fields.keys() for wanted in evidence.fields)


def _has_path(folder: str, segments: list[str]) -> bool:
    first, *rest = segments
    if "*" not in first:
        return os.path.isdir(path := os.path.join(folder, first)) and _has_path(path, rest)
    fitting = (entry for entry in children(folder) if matches(first, entry.name))
    if not rest:
        return any(not matches_any(PROJECT_DOCS, entry.name) for entry in fitting)
    return any(entry.is_dir(follow_symlinks=False) and _has_path(entry.path, rest) for entry in fitting)


def _markdown_under(folder: str, depth: int = 4) -> Iterator[str]:
    """The Markdown files below a folder, but not in git checkouts, of which a `repos/` folder may be full."""
    entries = children(folder)
    if not any(entry.name == ".git" for entry in entries):
        yield from (entry.path for entry in entries if entry.name.lower().endswith(".md"))
        for entry in entries:
            if (
                depth
                and entry.name[0] != "."
                and entry.name not in NEVER_ENTERED
                and entry.is_dir(follow_symlinks=False)
            ):
                yield from _markdown_under(entry.path, depth - 1)


def _head(path: str, size: int) -> str:
    """The start of a file. A link is not followed, since it may lead out of the repository."""
    return "" if os.path.islink(path) else read_start(path, size)


def _fields(path: str) -> dict[str, str]:
    """A rough reading of the frontmatter, nested keys included, that a broken block does not stop."""
    head = _head(path, 16384)
    block = head.partition("---")[2].partition("\n---")[0] if "---" in head[:500] else ""
    pairs = (line.replace("：", ":").partition(":") for line in block.lower().split("\n"))
    return {key.strip(" \t\"'"): value.partition("#")[0].strip(" \t\"'") for key, _, value in pairs}
