"""How much of an index its host loads."""

from collections.abc import Iterator
from typing import NamedTuple

from memlint.document.blocks import Kind
from memlint.document.document import Document
from memlint.store.globs import matches
from memlint.store.profiles import IndexLimit, Role
from memlint.store.store import Store

NO_LINE_LIMIT = 1 << 60


class Load(NamedTuple):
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


def measure(document: Document, limit: IndexLimit, unit: str) -> Load:
    line_end = len(document.source.newline)
    lines = size = loaded_lines = 0
    cut = None
    for start, line in _counted_lines(document):
        size += (len(line.encode()) if unit == "bytes" else len(line)) + (line_end if lines else 0)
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
