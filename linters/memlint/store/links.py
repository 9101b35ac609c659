"""Resolve links between notes, and find the notes that no index reaches."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

from memlint.document.links import MARKDOWN, RELATED, ROOTED, WIKI, Link
from memlint.store.discover import Ignores
from memlint.store.note import Note, field
from memlint.store.profiles import Role
from memlint.store.search import Query, folded
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo
from memlint.system.paths import is_within, name_in, path_in

if TYPE_CHECKING:
    from memlint.store.repository import Repositories

# After this many, parsing every note once is cheaper than searching them again.
_SEARCHES_BY_WORD = 10

# Up to this many notes, searching the store's text for their names is faster than following every link.
_FEW = 10
_MOST_KEYS_SEARCHED = 100


class Resolver:
    """Follows the links of one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._declared: dict[str, str] = {}
        self._searched: set[str] = set()
        self._by_base: dict[str | None, dict[str, list[str]]] = {}

    def resolve(self, link: Link, source: str) -> str | None:
        """The name of the file that the link leads to, if that is known to exist."""
        if link.kind == WIKI:
            return self._wiki_page(link.target, source)
        found = filter(self._snapshot.exists, spellings(link, source))
        return next(map(self._snapshot.stored_name, found), None)

    def listed_target(self, link: Link, source: str) -> str | None:
        """As `resolve`, among the store's own files alone."""
        if link.kind == WIKI:
            return self._wiki_page(link.target, source)
        names = spellings(link, source)
        meant = chain(names, map(self._snapshot.stored_name, names))
        return next((name for name in meant if name in self._listed), None)

    def is_broken(self, link: Link, source: str) -> bool:
        """Whether the target is surely missing. One outside the repository is unknown, so it does not count."""
        snapshot, names = self._snapshot, spellings(link, source)
        if snapshot.exists(names[0]) is not False or any(map(snapshot.exists, names[1:])):
            return False
        if link.kind == ROOTED:
            return True
        # Agents also write paths from the top of the code repository.
        top = snapshot.repo and name_in(snapshot.store.root, snapshot.repo)
        return not (top and snapshot.exists(posixpath.join(top, link.target)))

    def has_namesake(self, link: Link, source: str) -> bool:
        """Whether a file of the store or of the note's project ends in this path, so the text may mean that one."""
        project, path = self._repositories.of(source), link.target.removeprefix("./").casefold()
        if project not in self._by_base:
            self._by_base[project] = self._markdown_files(project)
        return any(f"/{name}".endswith(f"/{path}") for name in self._by_base[project].get(posixpath.basename(path), ()))

    def wiki_file(self, link: Link, source: str) -> str:
        """The name that a missing page would have."""
        wiki, title = self._snapshot.store.profile.wiki, link.target.strip().removesuffix(".md")
        if wiki and (slug := re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")[: wiki.slug_length]):
            return f"{wiki.folder}/{slug}.md"
        return posixpath.normpath(posixpath.join(posixpath.dirname(source), f"{title}.md"))

    def would_lead_to(self, link: Link, name: str) -> bool:
        """Whether a wikilink names a file that is gone, by its stem or by the `name` that it had."""
        declared = re.findall(rb"(?m)^name: *[\"']?(.*?)[\"']?\r?$", self._snapshot.committed.get(name, b"")[:4096])
        keys = [name, *(alias.decode("utf-8", "replace") for alias in declared)]
        if self._snapshot.store.profile.wiki and name == self.wiki_file(link, name):
            return True
        return any(f"/{page_key(key)}".endswith(f"/{page_key(link.target.strip())}") for key in keys)

    def _wiki_page(self, target: str, source: str) -> str | None:
        """By path or file stem, the nearest first; else by the `name`, `title` or an alias in the frontmatter."""
        if self._snapshot.store.profile.wiki:
            by_slug = self.wiki_file(Link(WIKI, target, 0, 0), source)
            if by_slug in self._listed:
                return by_slug
        path = page_key(posixpath.normpath(target.strip())).lstrip("./")
        pages = [
            name
            for name in self._by_stem.get(posixpath.basename(path), ())
            if f"/{page_key(name)}".endswith(f"/{path}")
        ]
        if pages:
            return max(pages, key=lambda name: len(posixpath.commonpath([name, source])))
        return self._declaring(page_key(target.strip()))

    @cached_property
    def _listed(self) -> set[str]:
        return set(self._snapshot.names)

    @cached_property
    def _repositories(self) -> "Repositories":
        from memlint.store.repository import Repositories

        return Repositories(self._snapshot.store)

    def _markdown_files(self, project: str | None) -> dict[str, list[str]]:
        """Those of the store and of the project, by their base names."""
        names = list(self._snapshot.names)
        if project:
            git, root = Repo(project, check=False), self._snapshot.store.root
            listed = (name for name in (*git.tracked(), *git.untracked()) if name.endswith(".md"))
            # Git still lists a deleted note of the store.
            names += (name for name in listed if not is_within(path_in(project, name), root))
        files: dict[str, list[str]] = {}
        for name in map(str.casefold, names):
            files.setdefault(posixpath.basename(name), []).append(name)
        return files

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        pages: dict[str, list[str]] = {}
        for name in self._snapshot.names:
            pages.setdefault(page_key(posixpath.basename(name)), []).append(name)
        return pages

    def _declaring(self, key: str) -> str | None:
        """The first note whose frontmatter gives it this name. Only those that hold the word are parsed."""
        if self._unread and key not in self._searched:
            self._searched.add(key)
            snapshot, names = self._snapshot, list(self._unread)
            if len(self._searched) <= _SEARCHES_BY_WORD:
                word = max(re.findall(r"[a-z0-9]+", key), key=len, default="")
                unknown = [name for name in names if not snapshot.knows(name)]
                names = [*filter(snapshot.knows, names), *snapshot.search(unknown, [Query((word,))])]
            for name in names:
                del self._unread[name]
                for alias in map(page_key, snapshot.facts(name, declared_names) or ()):
                    self._declared[alias] = min(name, self._declared.get(alias, name))
        return self._declared.get(key)

    @cached_property
    def _unread(self) -> dict[str, None]:
        return dict.fromkeys(self._snapshot.names)


def declared_names(note: Note) -> list[str]:
    """The `name`, `title` and `aliases` of its frontmatter."""
    frontmatter = note.document.frontmatter
    if frontmatter is None:
        return []
    declared = [frontmatter.text("name"), field(note, "title"), *frontmatter.texts("aliases")]
    declared += frontmatter.texts("metadata", "aliases")  # Claude Code moves them there on each write.
    if frontmatter.fault:  # One fault should not also break every link to the note.
        declared += re.findall(r"(?m)^name: *[\"']?(.*?)[\"']?$", note.document.text[: frontmatter.end])
    return list(filter(None, declared))


def link_keys(snapshot: Snapshot, name: str) -> set[str]:
    """A link to the file holds one of these: its stem, or a name that it declares. None if there is no such file."""
    if not snapshot.exists(name):
        return set()
    return {page_key(key) for key in (posixpath.basename(name), *(snapshot.facts(name, declared_names) or ()))}


def may_link_to(snapshot: Snapshot, keys: set[str]) -> list[str]:
    """The judged files whose text holds one of these `link_keys`. None is parsed."""
    if not keys or len(keys) > _MOST_KEYS_SEARCHED:
        return snapshot.focus if keys else []
    return list(snapshot.search(snapshot.focus, [Query((key,)) for key in keys | set(map(folded, keys))]))


def spellings(link: Link, source: str) -> list[str]:
    """The names in the store that a path link in the file `source` can mean, likeliest first."""
    if link.kind == ROOTED:
        return [link.target]
    targets = [link.target.replace("\\", "/")]
    if link.kind == MARKDOWN and "%" in link.target:
        from urllib.parse import unquote

        targets.insert(0, unquote(targets[0]))
    if not targets[0].isascii():  # macOS and Linux may store the same name differently.
        targets += [unicodedata.normalize("NFC", targets[0]), unicodedata.normalize("NFD", targets[0])]
    beside = [posixpath.normpath(posixpath.join(posixpath.dirname(source), target)) for target in targets]
    from_root = [posixpath.normpath(target) for target in targets]
    return list(dict.fromkeys(from_root + beside if link.kind == RELATED else beside + from_root))


def ignored_by_git(snapshot: Snapshot, names: set[str]) -> set[str]:
    """Those of `names` that git ignores. They need not exist."""
    store = snapshot.store
    paths = {name: snapshot.real_path(store.path(name)) for name in names if snapshot.in_bounds(store.path(name))}
    if repo := snapshot.repo:
        ignored = Repo(repo).ignored_among(name_in(repo, path) for path in paths.values())
        return {name for name, path in paths.items() if name_in(repo, path) in ignored}
    ignores = Ignores(store.root)  # An exported tree still has its .gitignore.

    @cache
    def is_hidden(path: str, is_folder: bool) -> bool:
        if not is_within(path, store.root):
            return False
        parent = os.path.dirname(path)
        return ignores.hides(path, is_folder) or (parent != path and is_hidden(parent, True))

    return {name for name, path in paths.items() if is_hidden(path, False)}


def page_key(name: str) -> str:
    """Agents write `[[a-b]]` for `a_b.md`, and find it."""
    return unicodedata.normalize("NFC", name).lower().removesuffix(".md").replace("_", "-").replace(" ", "-")


def unreached(snapshot: Snapshot, names: list[str]) -> list[str]:
    """Those of `names` that no index reaches. The cold index counts as one."""
    pending = _mentioned_anywhere(snapshot, names) if len(names) <= _FEW else set(names)
    if not pending:
        return names
    indexes = snapshot.with_role(Role.INDEX, Role.COLD_INDEX)
    resolver = Resolver(snapshot)
    reached = {*indexes, *_named_loosely(snapshot, indexes)}
    queue = [*indexes, *sorted(reached.difference(indexes))]
    pending -= reached
    for source in queue:
        if not pending:
            break
        for link in snapshot.links(source):
            if (name := resolver.listed_target(link, source)) and name not in reached:
                reached.add(name)
                pending.discard(name)
                queue.append(name)
    return [name for name in names if name not in reached]


def _named_loosely(snapshot: Snapshot, indexes: list[str]) -> Iterator[str]:
    """An agent also finds a note by its bare file name, by its stem in backticks, or by a folder with no index."""
    words = set[str]()
    for index in filter(None, map(snapshot.note, indexes)):
        text = index.document.text
        words.update(word.rstrip(".") for word in re.findall(r"[\w.-]++", text) if ".md" in word)
        words.update(text[start:end].strip("`").removesuffix(".md") + ".md" for start, end in index.document.code_spans)
        words.update(re.findall(r"(?<![\w.-])([\w.-]++/)(?![\w.-])", text))
    namesakes = Counter(map(posixpath.basename, snapshot.names))
    indexed = set(map(posixpath.dirname, indexes))
    for name in snapshot.names:
        folder, base = posixpath.split(name)
        is_in_named_folder = folder not in indexed and f"{posixpath.basename(folder)}/" in words
        if is_in_named_folder or (base in words and namesakes[base] == 1):
            yield name


def _mentioned_anywhere(snapshot: Snapshot, names: list[str]) -> set[str]:
    """The notes whose name, or folder, occurs in another file. No link can lead to the rest."""
    found = set[str]()
    for name in names:
        others = (other for other in snapshot.names if other != name)
        if any(snapshot.search(others, [Query((key,)) for key in _keys(snapshot, name)])):
            found.add(name)
    return found


def _keys(snapshot: Snapshot, name: str) -> list[str]:
    *folders, base = name.split("/")
    keys = [posixpath.splitext(base)[0], *(f"{folder}/" for folder in folders[-1:])]
    if note := snapshot.note(name):
        keys += [field(note, "name"), *declared_names(note)]
    return [folded(key) for key in keys if key]
