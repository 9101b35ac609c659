"""Links that lead to no note."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from memlint.document.links import MARKDOWN, MENTION, RELATED, ROOTED, WIKI, Link
from memlint.fixes.fix import Fix
from memlint.rules.rule import ERROR, MEMORY, WARNING, Harm, Problem, Revision, Tier, store_rule
from memlint.store.links import Resolver, declared_names, ignored_by_git, link_keys, may_link_to, spellings
from memlint.store.pointers import Pointer, pointers
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.git import Repo
from memlint.system.paths import ancestors, children, path_in

if TYPE_CHECKING:
    from memlint.rules.paths.departures import Departure

_SUBMODULE = "160000"  # its mode in git


class _Dead(NamedTuple):
    problem: Problem
    link: Link
    names: tuple[str, ...]  # that the missing file may have had, the likeliest first


def changed_keys(revision: Revision) -> set[str]:
    """The names that lead to a file on only one side of the change."""
    earlier, now, changed = revision
    if not now.store.profile.plugin_reader:  # Elsewhere, links to code are not checked.
        changed = [name for name in changed if name.lower().endswith(".md") or now.store.role(name)]
    return {key for name in changed for key in link_keys(earlier, name) ^ link_keys(now, name)}


def _with_changed_targets(revision: Revision) -> list[str]:
    earlier, now, changed = revision
    keys = changed_keys(revision)
    # A path means a note only if the store has its first folder.
    folders = {name[:end] for name in changed for end, letter in enumerate(name) if letter == "/"}
    for folder in folders:
        if earlier.has_folder(folder) != now.has_folder(folder):
            keys.add(posixpath.basename(folder))
    # A wiki finds a page by the slug of a title, which the link's text need not hold.
    return may_link_to(now, keys) + [name for name in now.focus if keys and _is_wiki_page(now, name)]


@store_rule("paths", ERROR, Tier.FIX, facts=pointers, affected=_with_changed_targets)
def broken_link(snapshot: Snapshot) -> Iterator[Problem]:
    """A link to a note has no target.

    The agent follows it and finds nothing. This is an error for an index's Markdown links and for `related` paths. It
    is a warning for other pointers, such as links between notes, a bare `name.md` in an index, or Serena's `mem:name`.

    URLs and paths outside the repository are not checked. Neither is a target that git ignores, unless git ignores the
    linking file too. One in a submodule or sparse folder that is not checked out exists. If git shows that the note was
    renamed, the fix follows it.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - [Queues](deleted.md)
    ```
    """
    resolver, dead = Resolver(snapshot), []
    for name in _files_to_search(snapshot):
        for link, severity in _broken(snapshot, resolver, name):
            message = f"`{link.target}` does not exist"
            remedy = "Correct the path, restore the file, or delete the link."
            meant = tuple(spellings(link, name))
            problem = Problem(link.start, link.end, message, remedy, name=name, involves=meant, severity=severity)
            dead.append(_Dead(problem, link, meant))
    for problem, departure in _with_departures(snapshot, dead):
        if departure and departure.new_name:
            problem = problem._replace(message=departure.description)
        yield problem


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


def _with_departures(snapshot: Snapshot, dead: list[_Dead]) -> "Iterator[tuple[Problem, Departure | None]]":
    """The problems whose file is really gone, each with what git knows of it, and with a fix if it was renamed."""
    if not dead:
        return
    from memlint.rules.paths.departures import departures, relinking

    left_out = left_out_of_checkout(snapshot, {name for one in dead for name in (one.problem.name, one.names[0])})
    # An ignored store is in no clone, so there an ignored file is really gone.
    dead = [one for one in dead if one.names[0] not in left_out or one.problem.name in left_out]
    known = departures(snapshot, {name for one in dead for name in one.names})
    for problem, link, names in dead:
        departure = next((known[name] for name in names if name in known), None)
        note = snapshot.note(problem.name) if departure else None
        if departure and note and not note.is_log and (edits := tuple(relinking(note, link, departure))):
            problem = problem._replace(fix=Fix(edits=tuple(sorted(edits))))
        yield problem, departure


def left_out_of_checkout(snapshot: Snapshot, names: set[str]) -> set[str]:
    """Those of the files that git ignores, or that lie in a submodule or sparse folder that is not checked out."""
    found, repo = ignored_by_git(snapshot, names), snapshot.repo
    if repo is None:
        return found
    absent = set()
    for path, entry in Repo(repo, check=False).entries().items():
        if entry.is_sparse or (entry.mode == _SUBMODULE and not children(path_in(repo, path))):
            absent.add(path_in(repo, path))
    missing = (name for name in names if not snapshot.exists(name))
    return found | {name for name in missing if not absent.isdisjoint(ancestors(snapshot.store.path(name)))}


@store_rule("paths", WARNING, Tier.FIX, harm=Harm.OUTDATED, facts=declared_names, affected=_with_changed_targets)
def dangling_wikilink(snapshot: Snapshot) -> Iterator[Problem]:
    """A `[[name]]` leads to no note.

    It may match a note's file name, path, `name`, `title` or `aliases`, ignoring case and treating `-`, `_` and space
    alike. Outside `claude` and `tree` stores and oh-my-claudecode's wiki, only indexes and files with a working
    wikilink are checked. A link to a skill, a sibling store or a Markdown file of the project is fine.

    Claude Code invites links to unwritten notes, so the finding is doubtful unless it can name the note that was meant
    or removed. The fix follows a note that git renamed.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - See [[release-steps]].
    ```
    """
    resolver, found = Resolver(snapshot), []
    for name in _files_to_search(snapshot):
        links = [link for link in snapshot.links(name) if link.kind == WIKI]
        in_wiki = bool(links) and _is_wiki_page(snapshot, name)
        # A page's title may hold a comma.
        links = [link for link in links if _names_a_note(link.target.replace(", ", " ") if in_wiki else link.target)]
        dead = [link for link in links if not resolver.resolve(link, name)]
        if dead and (snapshot.store.profile.wikilinks or _uses_wikilinks(snapshot, name, in_wiki or dead != links)):
            found += [(name, link) for link in dead]
    if found:
        yield from _dangling(snapshot, resolver, found)


def _dangling(snapshot: Snapshot, resolver: Resolver, links: list[tuple[str, Link]]) -> Iterator[Problem]:
    """The problems of the wikilinks that lead to no note of the store, each given with its file's name."""
    from memlint.store.neighbours import Neighbours, file_names

    neighbours, dead = Neighbours(snapshot), []
    for name, link in links:
        message, remedy = f"no note is called `{link.target}`", "Write that note, or correct the name."
        deleted = tuple(gone for gone in snapshot.target.deleted if resolver.would_lead_to(link, gone))
        problem = Problem(link.start, link.end, message, remedy, name=name, involves=deleted, doubtful=not deleted)
        if meant := neighbours.note_meant(link.target, name):
            problem = problem._replace(
                message=f"{message}; is `{meant}` meant?", help="Correct the name.", doubtful=False
            )
        elif neighbours.is_elsewhere(link.target):
            continue
        dead.append(_Dead(problem, link, (*file_names(resolver.wiki_file(link, name)), *deleted)))
    for problem, departure in _with_departures(snapshot, dead):
        if departure and (problem.doubtful or problem.involves or departure.new_name):
            problem = problem._replace(
                message=departure.description, help="Correct or delete the link.", doubtful=False
            )
        yield problem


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
