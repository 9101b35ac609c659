"""The paths family: links that lead nowhere."""

import posixpath
from collections.abc import Iterator

from memlint.document.links import MARKDOWN, RELATED, WIKI, Link
from memlint.rules.model import ERROR, WARNING, Problem, store_rule
from memlint.store.profiles import Role
from memlint.store.resolution import Resolver, spellings
from memlint.store.snapshot import Snapshot


@store_rule("paths", ERROR)
def broken_link(snapshot: Snapshot) -> Iterator[Problem]:
    """An index link or a `related` path has no target.

    The agent follows it and finds nothing. memlint never guesses a new target. URLs, and paths that lead out of the
    repository, are not looked at.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - [Queue notes](queue.md) — why jobs stall
    ```
    """
    resolver = Resolver(snapshot)
    for name in _files_to_search(snapshot):
        for link in snapshot.links(name):
            if _must_resolve(snapshot, name, link) and resolver.is_broken(link, name):
                remedy = "Correct the path, restore the file, or delete the link."
                message = f"`{link.target}` does not exist"
                yield Problem(link.start, link.end, message, remedy, name=name, involves=tuple(spellings(link, name)))


@store_rule("paths", WARNING)
def dangling_wikilink(snapshot: Snapshot) -> Iterator[Problem]:
    """A `[[name]]` leads to no note, in a `claude` or `tree` store.

    A name resolves by file stem or path, or by the `name`, `title` or `aliases` in a note's frontmatter. Letter
    case does not matter, and `-`, `_` and a space count as one.

    ## Flagged
    ```markdown .claude/memory/MEMORY.md
    - Releases follow [[release-steps]].
    ```
    """
    resolver = Resolver(snapshot)
    for name in _files_to_search(snapshot) if snapshot.store.profile.wikilinks else ():
        for link in snapshot.links(name):
            if link.kind == WIKI and _names_a_note(link.target) and not resolver.resolve(link, name):
                involves = tuple(gone for gone in snapshot.target.deleted if resolver.would_lead_to(link, gone))
                message, remedy = f"no note is called `{link.target}`", "Write that note, or correct the name."
                yield Problem(link.start, link.end, message, remedy, name=name, involves=involves)


def _files_to_search(snapshot: Snapshot) -> list[str]:
    """The judged files; after a deletion, every file that could link to what is gone."""
    return snapshot.names if snapshot.target.deleted else snapshot.focus


def _must_resolve(snapshot: Snapshot, name: str, link: Link) -> bool:
    """Links to code and URLs are not memory's business, and other tools put tags or titles in `related`."""
    if link.kind == RELATED:
        return link.target.lower().endswith(".md") or (snapshot.store.profile.plugin_reader and "[" not in link.target)
    is_note = link.kind == MARKDOWN and link.target.lower().endswith(".md")
    return is_note and snapshot.store.role(name) in (Role.INDEX, Role.COLD_INDEX)


def _names_a_note(target: str) -> bool:
    """Not a shell test, a character class, a nested array or an attachment."""
    attachment = posixpath.splitext(target)[1].lower() in (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".canvas")
    return target[0].isalnum() and not attachment and not target.isdigit() and not set(target) & set('$=,"<>{}')
