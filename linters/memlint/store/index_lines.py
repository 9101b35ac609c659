"""The entries of an index that lead to notes, and which of them may go cold."""

import math
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memlint.document.blocks import Block
from memlint.document.links import WIKI
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.resolution import Resolver, spellings
from memlint.store.snapshot import Snapshot
from memlint.store.topics import PASSING_TYPES, PERSONAL_TYPES, is_pinned, type_of

_PINNING_NAMES = frozenset({"cold-entry", "size", "all"})


class IndexLine(NamedTuple):
    block: Block
    topics: tuple[str, ...]
    touched: float  # the latest of its topics; infinite if it must stay hot
    is_marked: bool  # a comment pins it
    is_movable: bool


def linked_notes(snapshot: Snapshot, index: Note) -> dict[Block, tuple[str, ...]]:
    """Each entry that leads to notes of the store, with their names."""
    resolver, names = Resolver(snapshot), set(snapshot.names)
    found: dict[Block, dict[str, None]] = {}
    for link in index.links:
        meant = [resolver.resolve(link, index.name)] if link.kind == WIKI else spellings(link, index.name)
        name = next((name for name in meant if name in names), None)
        if name and (block := index.document.block_at(link.start)) and block.is_entry:
            found.setdefault(block, {})[name] = None
    return {block: tuple(found[block]) for block in index.document.entries if block in found}


def index_lines(snapshot: Snapshot, index: Note, touched: Callable[[str], float]) -> Iterator[IndexLine]:
    """In the index's order. A line of unknown type is left out: it stays in whichever tier it is."""
    document = index.document
    marks = [d for d in index.directives if d.verb == "keep" or (d.verb == "ignore" and _pins(d.names))]
    marked = {line for mark in marks for line in range(mark.first_line, mark.last_line + 1)}
    secret = {document.block_at(credential.start) for credential in document.credentials}
    for block, names in linked_notes(snapshot, index).items():
        kinds = {_kind(snapshot.note(name), block) for name in names}
        # A link's definition, and a line that introduces others, mean nothing elsewhere.
        is_tied = block.introduces or block in secret or bool(re.match(r" *\[[^\]\n]*+\]:", block.text))
        is_marked = document.line_of(block.start) in marked
        if kinds <= set(PASSING_TYPES):
            yield IndexLine(block, names, max(map(touched, names)), is_marked, not is_tied)
        elif not kinds.isdisjoint(("pinned", *PERSONAL_TYPES)):
            yield IndexLine(block, names, math.inf, is_marked, not is_tied)


def links_to(index: Note, name: str) -> bool:
    return any(posixpath.basename(link.target).removesuffix(".md") == name.removesuffix(".md") for link in index.links)


def _pins(names: tuple[str, ...]) -> bool:
    return not names or not _PINNING_NAMES.isdisjoint(names)


def _kind(topic: Note | None, line: Block) -> str:
    """A note that names no type has that of the heading which its line stands under."""
    if topic is None or topic.role is not Role.NOTE:
        return ""
    heading = line.heading.title.lower().removesuffix("s") if line.heading else ""
    return "pinned" if is_pinned(topic) else type_of(topic) or heading
