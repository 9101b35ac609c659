"""An index such as MEMORY.md: its lines, the notes that they lead to, and how much of it the host loads."""

import math
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memlint.document.blocks import Block, Kind, without_directives
from memlint.document.document import Document
from memlint.document.links import MARKDOWN
from memlint.store.finished import is_retired
from memlint.store.links import Resolver, spellings
from memlint.store.note import PASSING_TYPES, PERSONAL_TYPES, Note, Store, is_pinned, type_of
from memlint.store.profiles import IndexLimit, Role
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import RuleName, Suppressions
from memlint.store.visibility import may_hold, visibilities
from memlint.system.paths import matches
from memlint.text.language import with_words
from memlint.units import utf16_length

COLD_ENTRY = RuleName("cold-entry", "size")

NO_LINE_LIMIT = 1 << 60
_NEARLY_FULL_PERCENT = 90
_LONGEST_LINE = 1000


class IndexLine(NamedTuple):
    block: Block
    topics: tuple[str, ...]
    touched: float  # the latest of its topics; infinite if it must stay hot
    is_marked: bool  # a comment pins it
    is_movable: bool
    is_typed: bool  # else it goes cold only to make room
    is_finished: bool = False  # all its notes call themselves done or superseded


def index_lines(snapshot: Snapshot, index: Note, touched: Callable[[str], float]) -> Iterator[IndexLine]:
    """The lines that lead to notes, in order. One that leads to another index is left out, so it never moves."""
    document = index.document
    for block, names in linked_notes(snapshot, index).items():
        types = {_topic_type(snapshot.note(name), block) for name in names}
        # A link's definition, and a line that introduces others, mean nothing elsewhere.
        is_tied = block.introduces or bool(re.match(r" *\[[^\]\n]*+\]:", block.text))
        is_movable = not (is_tied or any(block.start <= secret.start < block.end for secret in document.credentials))
        is_marked = Suppressions.of(index).marks(COLD_ENTRY, (block.start, block.start))
        if types == {"finished"}:
            yield IndexLine(block, names, max(map(touched, names)), is_marked, is_movable, True, is_finished=True)
        elif not types.isdisjoint(("pinned", *PERSONAL_TYPES)):
            yield IndexLine(block, names, math.inf, is_marked, is_movable, True)
        elif None not in types:
            is_typed = types <= {*PASSING_TYPES, "finished"}
            yield IndexLine(block, names, max(map(touched, names)), is_marked, is_movable, is_typed)


def says_done(line: str) -> bool:
    """Whether an index line or a heading tells of finished work, with nothing left over and no lesson."""
    words = re.sub(r"\]\([^()]*+\)|`[^`]*+`|[*_]", " ", line[:_LONGEST_LINE]).lower().strip()
    if not re.search(with_words(r"\b{index: done}|✅"), words):
        return False
    return not re.search(with_words(r"\b{finished: left over}\b|{index: lasting}"), words)


def index_hook(snapshot: Snapshot, name: str) -> str:
    """What an index says of a note, after the link on its line. A more private index is not quoted."""
    for index in filter(None, map(snapshot.note, snapshot.with_role(Role.INDEX, Role.COLD_INDEX))):
        for link in index.links:
            if link.kind == MARKDOWN and snapshot.stored_name(spellings(link, index.name)[0]) == name:
                rest = index.document.text[link.end : link.end + _LONGEST_LINE].partition("\n")[0]
                hook = re.fullmatch(r"\)\** *[—–:：-]+ *(.+)", without_directives(rest))
                seen = visibilities(snapshot.store, [index.name, name]) if hook else {}
                if hook and may_hold(seen[name], seen[index.name]):
                    return hook[1]
    return ""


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


def lines_of(index: Document) -> list[Block]:
    """An index's entries and table rows, in order."""
    return [line for block in index.blocks for line in ([block] if block.is_entry else rows_of(block))]


def header_of(table: Block) -> str:
    """The line of column names and the rule below it; empty if the block has no such lines."""
    lines = table.text.split("\n", 2)[:2] if table.kind is Kind.TABLE else []
    return "\n".join(lines) if len(lines) == 2 and "-" in lines[1] and not lines[1].strip("|-: \t") else ""


def rows_of(table: Block) -> list[Block]:
    """A table's rows, each with the header as its lead-in."""
    if not (header := header_of(table)):
        return []
    rows = [Block(Kind.TABLE, table.start, header)]
    for line in table.text.split("\n")[2:]:
        row = Block(Kind.TABLE, rows[-1].end + 1, line)
        row.heading, row.lead_in = table.heading, rows[0]
        rows.append(row)
    return rows[1:]


def links_to(index: Note, name: str) -> bool:
    return any(posixpath.basename(link.target).removesuffix(".md") == name.removesuffix(".md") for link in index.links)


def _topic_type(topic: Note | None, line: Block) -> str | None:
    """The note's type or, if it names none, that of the heading above its line."""
    if topic is None or topic.role is not Role.NOTE:
        return None
    if is_pinned(topic):
        return "pinned"
    if is_retired(topic):
        return "finished"
    if (own := type_of(topic)) in (*PERSONAL_TYPES, *PASSING_TYPES):
        return own
    heading = line.heading.title.lower().removesuffix("s") if line.heading else ""
    is_personal = re.search(with_words("{heading: personal}"), " ".join([own, *line.section]).lower())
    return "user" if is_personal and heading not in PASSING_TYPES else own or heading


class Load(NamedTuple):
    """How much of an index the host loads."""

    lines: int  # all that count, loaded or not
    size: int  # in the store's `index-size-unit`
    loaded_lines: int
    cut: int | None  # where the first line that does not load starts


def limit_of(store: Store, name: str) -> IndexLimit | None:
    """The profile's limit for a file, as the user's settings change it."""
    settings = store.settings
    limit = next((limit for limit in store.profile.index_limits if matches(limit.glob, name)), None)
    if limit is None and (settings.max_index_lines or settings.max_index_size):
        limit = IndexLimit(name, NO_LINE_LIMIT)
    if limit is None or store.role(name) is not Role.INDEX:
        return None
    return limit._replace(lines=settings.max_index_lines or limit.lines, size=settings.max_index_size or limit.size)


def with_room(limit: IndexLimit) -> IndexLimit:
    """The most that an index can hold without being nearly full."""

    def below(amount: int) -> int:
        return (amount * _NEARLY_FULL_PERCENT - 1) // 100

    return limit._replace(lines=below(limit.lines), size=limit.size and below(limit.size))


def length(text: str, unit: str) -> int:
    """Characters are counted as JavaScript does, so an emoji is two."""
    return len(text.encode()) if unit == "bytes" else utf16_length(text)


def measure(document: Document, limit: IndexLimit, unit: str) -> Load:
    line_end = len(document.source.newline)
    lines = size = loaded_lines = 0
    cut = None
    counted = list(_counted_lines(document))
    for start, line in counted:
        line = line if lines else line.lstrip()
        line = line.rstrip() if start == counted[-1][0] else line
        size += length(line, unit) + (line_end if lines else 0)
        lines += 1
        if cut is None and (lines > limit.lines or (limit.size is not None and size > limit.size)):
            cut = start
        loaded_lines += cut is None
    return Load(lines, size, loaded_lines, cut)


def _counted_lines(document: Document) -> Iterator[tuple[int, str]]:
    """With their offsets. The host drops frontmatter, block comments, and the blank lines at either end."""
    comments = set[int]()
    for comment in document.comments:
        block = document.block_at(comment.start)
        if block and block.kind is Kind.COMMENT:
            comments.update(range(document.line_of(block.start), document.line_of(block.end) + 1))
    blanks: list[tuple[int, str]] = []
    has_begun = False
    for number, (start, line) in enumerate(zip(document.line_starts, document.text.split("\n"), strict=True), 1):
        if start < document.body_start or number in comments:
            continue
        if line.strip():
            yield from blanks if has_begun else ()
            yield start, line
            blanks, has_begun = [], True
        else:
            blanks.append((start, line))
