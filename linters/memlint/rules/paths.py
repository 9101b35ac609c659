"""The paths family: broken links, notes that nothing leads to, and one repository under two paths."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from memlint.document.links import MARKDOWN, MENTION, RELATED, ROOTED, WIKI, Link
from memlint.rules.rule import ERROR, MEMORY, WARNING, Harm, Problem, Revision, Tier, store_rule
from memlint.store.links import Resolver, declared_names, ignored_by_git, link_keys, may_link_to, spellings
from memlint.store.pointers import Pointer, pointers
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions
from memlint.system.paths import matches, matches_any

_INDEX_NAMES = ("index.md", "MEMORY.md", "INDEX.md", "memory.md", "Index.md", "Memory.md")
_FEW_FILES = 10


def _changed_keys(revision: Revision) -> set[str]:
    """The names that lead to a file on only one side of the change."""
    earlier, now, changed = revision
    if not now.store.profile.plugin_reader:  # Elsewhere, links to code are not checked.
        changed = [name for name in changed if name.lower().endswith(".md") or now.store.role(name)]
    return {key for name in changed for key in link_keys(earlier, name) ^ link_keys(now, name)}


def _with_changed_targets(revision: Revision) -> list[str]:
    earlier, now, changed = revision
    keys = _changed_keys(revision)
    # A path means a note only if the store has its first folder.
    folders = {name[:end] for name in changed for end, letter in enumerate(name) if letter == "/"}
    for folder in folders:
        if earlier.has_folder(folder) != now.has_folder(folder):
            keys.add(posixpath.basename(folder))
    # A wiki finds a page by the slug of a title, which the link's text need not hold.
    return may_link_to(now, keys) + [name for name in now.focus if keys and _is_wiki_page(now, name)]


@store_rule("paths", ERROR, facts=pointers, affected=_with_changed_targets)
def broken_link(snapshot: Snapshot) -> Iterator[Problem]:
    """A link to a note has no target.

    The agent follows it and finds nothing. This is an error for an index's Markdown links and for `related` paths. It
    is a warning for other pointers, such as links between notes, a bare `name.md` in an index, or Serena's `mem:name`.

    URLs and paths outside the repository are not checked. Neither is a target that git ignores, unless git ignores the
    linking file too.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - [Queues](deleted.md)
    ```
    """
    resolver, problems = Resolver(snapshot), []
    for name in _files_to_search(snapshot):
        for link, severity in _broken(snapshot, resolver, name):
            message, remedy = (
                f"`{link.target}` does not exist",
                "Correct the path, restore the file, or delete the link.",
            )
            meant = tuple(spellings(link, name))
            problem = Problem(link.start, link.end, message, remedy, name=name, involves=meant, severity=severity)
            problems.append((problem, meant[0]))
    yield from _not_ignored(snapshot, problems)


def _broken(snapshot: Snapshot, resolver: Resolver, name: str) -> Iterator[tuple[Link, str | None]]:
    """A file's dead links, each with its severity if that is not the rule's."""
    links = snapshot.links(name)
    errors = [link for link in links if _must_resolve(snapshot, name, link) and resolver.is_broken(link, name)]
    yield from ((link, None) for link in errors)
    if snapshot.store.role(name) not in MEMORY:
        return
    reported = {posixpath.basename(link.target) for link in errors}
    for link in _dead_pointers(snapshot, resolver, name):
        base = posixpath.basename(link.target)
        if base not in reported and not (link.kind == MENTION and resolver.has_namesake(link, name)):
            reported.add(base)
            yield link, WARNING


def _dead_pointers(snapshot: Snapshot, resolver: Resolver, name: str) -> Iterator[Link]:
    """What else means a note of the store that is not there."""
    for row in snapshot.facts(name, pointers) or ():
        pointer = Pointer(*row)
        link = pointer.link
        if link.kind == WIKI:  # A page in a wiki's list of links. Those in the text are `dangling-wikilink`'s.
            page = resolver.wiki_file(link, name)
            in_text = (resolver.wiki_file(other, name) for other in snapshot.links(name) if other.kind == WIKI)
            if page in in_text or resolver.resolve(link, name):
                continue
            link = link._replace(kind=ROOTED, target=page)
        if resolver.is_broken(link, name) and pointer.means_a_note(snapshot, name):
            yield link


def _not_ignored(snapshot: Snapshot, problems: list[tuple[Problem, str]]) -> Iterator[Problem]:
    """Each problem comes with its missing file. An ignored store is in no clone, so there that file is really gone."""
    names = {name for problem, missing in problems for name in (problem.name, missing)}
    ignored = ignored_by_git(snapshot, names) if names else names
    return (problem for problem, missing in problems if missing not in ignored or problem.name in ignored)


@store_rule("paths", WARNING, harm=Harm.OUTDATED, facts=declared_names, affected=_with_changed_targets)
def dangling_wikilink(snapshot: Snapshot) -> Iterator[Problem]:
    """A `[[name]]` leads to no note.

    It may match a note's file name, path, `name`, `title` or `aliases`, ignoring case and treating `-`, `_` and space
    alike. Outside `claude` and `tree` stores and oh-my-claudecode's wiki, only indexes and files with a working
    wikilink are checked.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - See [[release-steps]].
    ```
    """
    resolver, problems = Resolver(snapshot), []
    for name in _files_to_search(snapshot):
        links = [link for link in snapshot.links(name) if link.kind == WIKI]
        in_wiki = bool(links) and _is_wiki_page(snapshot, name)
        # A page's title may hold a comma.
        links = [link for link in links if _names_a_note(link.target.replace(", ", " ") if in_wiki else link.target)]
        dead = [link for link in links if not resolver.resolve(link, name)]
        if dead and (snapshot.store.profile.wikilinks or _uses_wikilinks(snapshot, name, in_wiki or dead != links)):
            for link in dead:
                involves = tuple(gone for gone in snapshot.target.deleted if resolver.would_lead_to(link, gone))
                message, remedy = f"no note is called `{link.target}`", "Write that note, or correct the name."
                problem = Problem(link.start, link.end, message, remedy, name=name, involves=involves)
                problems.append((problem, resolver.wiki_file(link, name)))
    yield from _not_ignored(snapshot, problems)


def _uses_wikilinks(snapshot: Snapshot, name: str, is_evident: bool) -> bool:
    """Where the host gives `[[...]]` no meaning, it may be anything."""
    store = snapshot.store
    return not (store.loose or store.is_log(name)) and (is_evident or store.role(name) is Role.INDEX)


def _is_wiki_page(snapshot: Snapshot, name: str) -> bool:
    wiki = snapshot.store.profile.wiki
    return wiki is not None and name.startswith(f"{wiki.folder}/")


def _files_to_search(snapshot: Snapshot) -> list[str]:
    """The judged files; after a deletion, every file that could link to what is gone."""
    return snapshot.names if snapshot.target.deleted else snapshot.focus


def _must_resolve(snapshot: Snapshot, name: str, link: Link) -> bool:
    """Links to code and URLs are not checked, and other tools put tags or titles in `related`."""
    if link.kind == RELATED:
        return link.target.lower().endswith(".md") or (snapshot.store.profile.plugin_reader and "[" not in link.target)
    is_to_markdown = link.kind == MARKDOWN and link.target.lower().endswith(".md")
    return is_to_markdown and snapshot.store.role(name) in (Role.INDEX, Role.COLD_INDEX)


def _names_a_note(target: str) -> bool:
    """Whether a `[[...]]` is a wikilink, and not a shell test, character class, nested array or attachment."""
    attachment = posixpath.splitext(target)[1].lower() in (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".canvas")
    return target[0].isalnum() and not attachment and not target.isdigit() and not set(target) & set('$=,"<>{}')


def _all_if_links_changed(revision: Revision) -> list[str]:
    """One link may be the only way to any number of notes."""
    earlier, now, changed = revision

    def targets(side: Snapshot, name: str) -> set[tuple[str, str]]:
        return {(link.kind, link.target) for link in side.links(name)}

    if not now.store.profile.orphans:
        return []
    roles = {name: role for name in changed if (role := now.store.role(name))}
    has_index = not {Role.INDEX, Role.COLD_INDEX}.isdisjoint(roles.values())
    is_relinked = has_index or _changed_keys(revision) or any(targets(earlier, n) != targets(now, n) for n in roles)
    return now.focus if is_relinked else []


@store_rule("paths", WARNING, Tier.FIX, affected=_all_if_links_changed)
def orphan_file(snapshot: Snapshot) -> Iterator[Problem]:
    """The index does not lead to a note, in a `claude` or `tree` store.

    The agent will never find it. Naming the note or its folder is enough, and so is a link through another note or the
    cold index. Logs and stores without an index are exempt. The fix adds an index line if there is room, unless
    that would quote a note that git ignores or encrypts.
    """
    if not snapshot.store.profile.orphans or snapshot.store.loose:
        return
    homes: dict[str, str | None] = {}
    indexes = {name: index for name in _candidates(snapshot) if (index := _index_for(snapshot, name, homes))}
    names = [name for name, index in indexes.items() if not _is_plainly_listed(snapshot, name, index)]
    if not names:
        return
    from memlint.fixes.index_file import list_orphans
    from memlint.store.links import unreached

    cold = snapshot.store.profile.cold_index
    lost = unreached(snapshot, [name for name in names if name != cold])
    by_index: dict[str, list[str]] = {}
    for name in lost + ([cold] if cold in names and cold and _is_cut_off(snapshot, cold, indexes[cold]) else []):
        by_index.setdefault(indexes[name], []).append(name)
    for index, orphans in by_index.items():
        if (index_note := snapshot.note(index)) is None or index_note.leftover:
            continue
        notes = filter(None, map(snapshot.note, orphans))
        # One fix serves many notes, so it must itself leave out those that the user exempts.
        silenced = {n.name: Suppressions.of(n).silences(orphan_file, (0, 0)) for n in notes if not n.leftover}
        fitting, fix = list_orphans(snapshot, index_note, [name for name in silenced if not silenced[name]])
        adopted = set(fitting)
        for name in silenced:
            remedy = "Add a line for it to the index, or delete the note."
            if name not in adopted:
                remedy = "Add a line by hand: the index is full, or git shares it more widely than the note."
            its_fix = fix if name in adopted else None
            yield Problem(0, 0, f"`{index}` does not lead to this note", remedy, its_fix, name, key="")


def _candidates(snapshot: Snapshot) -> Iterator[str]:
    store = snapshot.store
    for name in snapshot.focus:
        is_topic = matches_any(store.profile.orphans, name) and not matches_any(store.profile.not_orphans, name)
        if is_topic and store.role(name) in (Role.NOTE, Role.PAGE, Role.COLD_INDEX) and not store.is_log(name):
            yield name


def _index_for(snapshot: Snapshot, name: str, homes: dict[str, str | None]) -> str | None:
    """The nearest index in the note's folder or above it. `homes` remembers the answers by folder."""
    folder = posixpath.dirname(name)
    if folder not in homes:
        try:
            present = set(os.listdir(snapshot.store.path(folder)))
        except OSError:
            present = set()
        beside = (posixpath.join(folder, base) for base in _INDEX_NAMES if base in present)
        own = next((index for index in beside if snapshot.store.role(index) is Role.INDEX), None)
        homes[folder] = own or (_index_for(snapshot, folder, homes) if folder else None)
    return homes[folder]


def _is_plainly_listed(snapshot: Snapshot, name: str, index: str) -> bool:
    """Whether an index links to it directly. This usual case needs no listing of the store."""
    if snapshot.target.folders or len(snapshot.focus) > _FEW_FILES:
        return False
    return any(link.kind == MARKDOWN and spellings(link, index)[0] == name for link in snapshot.links(index))


def _is_cut_off(snapshot: Snapshot, cold: str, index: str) -> bool:
    from memlint.store.index_file import links_to

    hot = snapshot.note(index)
    return bool(hot and snapshot.links(cold) and not links_to(hot, cold))


class _Repo(NamedTuple):
    """The repository that a note's path names, without letter case and `.git`."""

    host: str
    owner: str
    name: str

    def could_be(self, fuller: "_Repo") -> bool:
        return self != fuller and self.host in ("", fuller.host) and self.owner in ("", fuller.owner)


@store_rule("paths", ERROR, Tier.FIX)
def duplicate_repo_path(snapshot: Snapshot) -> Iterator[Problem]:
    """One repository has two notes, such as `repos/app.md` and `repos/github.com/acme/app.md`.

    The agent reads only one of them. Letter case, a `.git` suffix and a missing host make no difference, but another
    owner does.

    The fix merges entries and frontmatter into the full path, archives the other file and updates links to it. A file
    that holds a secret, or could belong to two repositories, is only reported.
    """
    # The merge unites tags and `related`, adds up counters, and takes the earlier `created`, the later `updated` and
    # the higher importance. A differing summary is kept in the body.
    for by_repo in _namesakes(snapshot):
        keepers = {repo: min(names, key=_untidiness) for repo, names in by_repo.items()}
        fullest = [repo for repo in by_repo if not any(repo.could_be(other) for other in by_repo)]
        for repo, names in by_repo.items():
            homes = [keepers[other] for other in fullest if other == repo or repo.could_be(other)]
            for name in names:
                if len(homes) > 1:
                    message = f"this could be the same repository as {' or '.join(homes)}"
                    yield Problem(0, 0, message, "Move its entries to the right one.", None, name, tuple(homes), key="")
                elif name != homes[0]:
                    yield _twin(snapshot, name, homes[0])


def _twin(snapshot: Snapshot, name: str, home: str) -> Problem:
    from memlint.fixes.merge import mended, merge_into

    old, new = snapshot.note(name), snapshot.note(home)
    fix = None
    # The old file would go to the archive, where no secret may.
    may_change = old and new and not (old.is_read_only or new.is_read_only or old.document.credentials)
    if old and new and may_change and mended(old) and mended(new):
        fix = partial(merge_into, snapshot, old, new)
    remedy = f"Merge it into {home}." if fix else "Repair the two files' other faults first, or merge them by hand."
    return Problem(0, 0, f"the same repository also has {home}", remedy, fix, name, (home,), key="")


def _namesakes(snapshot: Snapshot) -> Iterator[dict[_Repo, list[str]]]:
    """For each repository name with several notes, those notes by repository."""
    folder = snapshot.store.profile.repos_folder
    by_name: dict[str, list[str]] = {}
    for name in snapshot.names if folder else ():
        if name.startswith(f"{folder}/"):
            stem = _folded(name.rpartition("/")[2]).removesuffix(".md").removesuffix(".git")
            by_name.setdefault(stem, []).append(name)
    for stem, names in by_name.items():
        by_repo: dict[_Repo, list[str]] = {}
        for name in names if len(names) > 1 else ():
            if not snapshot.is_excluded(name) and not matches("**/index.md", name):
                by_repo.setdefault(_repo_of(name, stem), []).append(name)
        if by_repo:
            yield by_repo


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize  # macOS and Linux may store the same name differently.

    return normalize("NFC", text).casefold()


def _repo_of(name: str, stem: str) -> _Repo:
    """Folders may be named after a remote's URL, as `git@github.com:acme` is."""
    folders = re.split(r"/|:(?!\d+/)", _folded(name))[1:-1]
    host = folders.pop(0) if folders and ("." in folders[0] or folders[0] == "localhost") else ""
    return _Repo(host.rpartition("@")[2].removeprefix("www."), "/".join(folders), stem)


def _untidiness(name: str) -> tuple[bool, bool, int, str]:
    is_url = any(mark in name for mark in ("@", ":", "/www."))
    return name.lower().endswith(".git.md"), is_url, sum(map(str.isupper, name)), name
