"""The entries of an index that lead to notes, and which of them may go cold."""

import math
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memlint.document.blocks import Block
from memlint.store.index_rows import lines_of
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.resolution import Resolver
from memlint.store.snapshot import Snapshot
from memlint.store.topics import PASSING_TYPES, PERSONAL_TYPES, is_pinned, type_of

_PINNING_NAMES = frozenset({"cold-entry", "size", "all"})
_PERSONAL_HEADING = (
    r"\b(?:users?|feedback|prefer\w*|rules?|pinned|critical|always|about me)\b"
    r"|пользовател|обратная связь|фидб[еэ]к|предпочт|правила|закреп|用户|反馈|偏好|规则"
)


class IndexLine(NamedTuple):
    block: Block
    topics: tuple[str, ...]
    touched: float  # the latest of its topics; infinite if it must stay hot
    is_marked: bool  # a comment pins it
    is_movable: bool
    is_typed: bool  # else it goes cold only to make room


def linked_notes(snapshot: Snapshot, index: Note) -> dict[Block, tuple[str, ...]]:
    """Each entry or table row that leads to notes of the store, with their names."""
    resolver, lines = Resolver(snapshot), lines_of(index.document)
    found: dict[Block, dict[str, None]] = {}
    for link in index.links:
        name = resolver.listed_target(link, index.name)
        place = bisect_right(lines, link.start, key=lambda line: line.start)
        if name and place and link.start <= lines[place - 1].end:
            found.setdefault(lines[place - 1], {})[name] = None
    return {block: tuple(found[block]) for block in lines if block in found}


def index_lines(snapshot: Snapshot, index: Note, touched: Callable[[str], float]) -> Iterator[IndexLine]:
    """In the index's order. A line that leads to another index is left out: it stays in whichever tier it is."""
    document = index.document
    marks = [d for d in index.directives if d.verb == "keep" or (d.verb == "ignore" and _pins(d.names))]
    marked = {line for mark in marks for line in range(mark.first_line, mark.last_line + 1)}
    for block, names in linked_notes(snapshot, index).items():
        kinds = {_kind(snapshot.note(name), block) for name in names}
        # A link's definition, and a line that introduces others, mean nothing elsewhere.
        is_tied = block.introduces or bool(re.match(r" *\[[^\]\n]*+\]:", block.text))
        is_movable = not (is_tied or any(block.start <= secret.start < block.end for secret in document.credentials))
        is_marked = document.line_of(block.start) in marked
        if not kinds.isdisjoint(("pinned", *PERSONAL_TYPES)):
            yield IndexLine(block, names, math.inf, is_marked, is_movable, True)
        elif None not in kinds:
            yield IndexLine(block, names, max(map(touched, names)), is_marked, is_movable, kinds <= {*PASSING_TYPES})


def links_to(index: Note, name: str) -> bool:
    return any(posixpath.basename(link.target).removesuffix(".md") == name.removesuffix(".md") for link in index.links)


def _pins(names: tuple[str, ...]) -> bool:
    return not names or not _PINNING_NAMES.isdisjoint(names)


def _kind(topic: Note | None, line: Block) -> str | None:
    """A note that names no type has that of the heading which its line stands under."""
    if topic is None or topic.role is not Role.NOTE:
        return None
    if is_pinned(topic):
        return "pinned"
    if (own := type_of(topic)) in (*PERSONAL_TYPES, *PASSING_TYPES):
        return own
    heading = line.heading.title.lower().removesuffix("s") if line.heading else ""
    is_personal = re.search(_PERSONAL_HEADING, " ".join([own, *line.section]).lower())
    return "user" if is_personal and heading not in PASSING_TYPES else own or heading
