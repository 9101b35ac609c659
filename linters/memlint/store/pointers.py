"""Find where text points at a note of its own store: by a link, a plain name, a full path or the host's syntax."""

import os
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memlint.document.blocks import Block
from memlint.document.links import MARKDOWN, MENTION, ROOTED, WIKI, Link, find_links, listed_links
from memlint.store.note import PASSING_TYPES, PERSONAL_TYPES, Note, Store, overlaps
from memlint.store.profiles import LISTINGS, PROJECT_DOCS, Role
from memlint.store.snapshot import Snapshot
from memlint.system.paths import matches_any
from memlint.text.language import with_words

_POINTS_AT = r"(?i)\b{pointer: points at}[\s:：*`(]*$|(?:^|\s)@$"
_TYPED = rf"(?:{'|'.join(PERSONAL_TYPES + PASSING_TYPES)})_"
_LINE_START = r"\s*(?:(?:[-*+|]|\d+[.)])\s+)?[*`]*"
_AFTER_NAME = r"[*`]*\s*(?:$|[—–:：|(（-])"
_NOTES_TITLE = "(?i){pointer: notes title}"
_LISTED_NAME = r"(?m)^[ \t]*+(?:[-*+|]|\d+[.)])[ \t]++\**`([\w-]{3,100}+)`\**[ \t]*+(?:$|[—–:：|(（-])"
_MOST_NEIGHBOURS = 10
_FILES_TITLE = "(?i){pointer: files title}"
_ABSENT = r"(?i)\b{pointer: absent}\b|\({pointer: absent remark}|~~"
_GONE_TITLE = r"(?i)\b{pointer: gone title}"
_PLACEHOLDER = r"YYYY|MM-DD|NNN|[Xx]{3}|(?:^|[/_-])(?:foo|name|slug|topic|file|filename|example)\.md|(?:^|/)[_.-]"
_PART_OF_A_PATH = r"[\\*>}\]$~%+]$|\S:$|\[[^\]]*$|\]\([^)]*$"
_OTHER_FILE = r"[\w-]\.(?!md\b)[a-z]{1,4}`|`[\w.-]+/"


class Pointer(NamedTuple):
    """Text that may mean a note. It depends on one file alone, so what the rest of the store decides is left open."""

    kind: str
    target: str
    start: int
    end: int
    folder: str = ""  # if set, it means a note only if the store has this folder
    neighbours: Sequence[str] = ()  # if set, it means a note only if one of these files lies beside its own

    @property
    def link(self) -> Link:
        return Link(self.kind, self.target, self.start, self.end)

    def means_a_note(self, snapshot: Snapshot, source: str) -> bool:
        beside = posixpath.dirname(source)
        if self.folder:
            return any(snapshot.has_folder(posixpath.join(start, self.folder)) for start in (beside, ""))
        if self.neighbours:
            return any(snapshot.exists(posixpath.join(beside, name)) for name in self.neighbours)
        return True


def pointers(note: Note) -> list[Pointer]:
    """All that may mean a note, but for wikilinks and `related` paths in the text, which always do."""
    if note.store.loose:
        return []
    found = [*_linked_notes(note), *(Pointer(*link) for link in _rooted_paths(note)), *_named_notes(note)]
    found += _listed_without_suffix(note)
    wiki = note.profile.wiki
    if wiki and note.name.startswith(f"{wiki.folder}/"):
        listed = listed_links(note.document, wiki.links_key)
        found += [Pointer(WIKI, *link[1:]) for link in listed if not set(link.target) & set("/[")]
    return found if found and not note.is_log else []


def _linked_notes(note: Note) -> Iterator[Pointer]:
    """The Markdown links that stay in the store. An index's links all count, so they are not among these."""
    if note.role in (Role.INDEX, Role.COLD_INDEX):
        return
    for link in note.links:
        if link.kind != MARKDOWN or not link.target.lower().endswith(".md") or overlaps(note.logs, *link[2:]):
            continue
        path = posixpath.normpath(posixpath.join(posixpath.dirname(note.name), link.target))
        if link.target.startswith(("./", "../")) and not path.startswith("../"):
            yield Pointer(*link)
        elif folder := posixpath.dirname(link.target):
            yield from _in_folder(link, folder)
        elif not _may_be_projects(link.target):
            yield Pointer(*link)


def _named_notes(note: Note) -> Iterator[Pointer]:
    """The bare and backticked `name.md` of an index that plainly mean notes, not files of the project.

    What tells: a pointing word, a type in the name, a folder of the store, or the place in a list of notes.
    """
    document = note.document
    if note.role in (Role.INDEX, Role.COLD_INDEX):
        links = note.links
    elif ".md" in document.text and matches_any(LISTINGS, note.name):
        links = find_links(document, mentions=True)
    else:
        return
    linked = {link.start for link in links if link.kind != MENTION}
    linked_lines = {document.line_of(link.start) for link in links if link.kind == MARKDOWN}
    for link in links:
        if link.kind != MENTION or link.start in linked or _may_be_projects(link.target):
            continue
        before, after = _around(note, link)
        if re.search(_PART_OF_A_PATH, before.removesuffix("**")) or not _is_statement(note, link):
            continue
        folder, base = posixpath.split(link.target.removeprefix("./"))
        if folder:
            yield from _in_folder(link, folder)
        elif re.search(r"[\u3400-\u9fff]", base) and not before.endswith(("`", " ")):
            continue  # Chinese has no spaces, so the name's start is unknown.
        elif re.match(_TYPED, base) or _points_at_next(before):
            yield Pointer(*link)
        elif document.line_of(link.start) not in linked_lines:
            yield from _in_list_of_notes(note, link, before, after)


def _listed_without_suffix(note: Note) -> Iterator[Pointer]:
    """The names that head the lines of a list of notes, where the host names a note without `.md`, as Serena does."""
    if not (_host_patterns(note) and matches_any(LISTINGS, note.name)):
        return
    lists: dict[Block | None, list[Link]] = {}
    for match in re.finditer(_LISTED_NAME, note.document.text):
        link, block = Link(MENTION, f"{match[1]}.md", *match.span(1)), note.document.block_at(match.start(1))
        if block and _is_statement(note, link):
            lists.setdefault(block.lead_in or block.heading, []).append(link)
    for head, links in lists.items():
        if head and re.search(with_words(_NOTES_TITLE), head.text):
            yield from (Pointer(*link, neighbours=[one.target for one in links[:_MOST_NEIGHBOURS]]) for link in links)


def _host_patterns(note: Note) -> list[str]:
    """The host's own ways to name a note, as far as they count in this one."""
    root = _posix(note.store.root)
    return [
        syntax.pattern
        for syntax in note.profile.link_syntax
        if root.endswith(f"/{syntax.marker}") and note.name != syntax.explained_in
    ]


def _points_at_next(text: str) -> bool:
    """Whether the text ends by sending the reader to the file named next."""
    return bool(re.search(with_words(_POINTS_AT), text))


def _may_be_projects(target: str) -> bool:
    """Whether a name is one that projects give to their own documents, such as `CLAUDE.md` or `ARCHITECTURE.md`."""
    return "/" not in target and (matches_any(PROJECT_DOCS, target) or bool(re.fullmatch(r"[A-Z_-]+\.md", target)))


def _in_folder(link: Link, folder: str) -> Iterator[Pointer]:
    """The pointer of a relative path that may start in a folder of the store. Most projects have `docs/` too."""
    top = folder.partition("/")[0]
    if top not in ("docs", ".."):
        yield Pointer(*link, folder=top)


def _rooted_paths(note: Note) -> Iterator[Link]:
    """Paths that spell out the store's own place, and the host's own references. Targets are names in the store."""
    text, store = note.document.text, note.store
    own = _host_patterns(note)
    folder = os.path.basename(store.root)
    if not (own or f"{folder}/" in text or f"{folder}\\" in text):
        return
    for pattern in (rf"(?:{_root_pattern(store)})[/\\]([\w./\\-]{{1,300}}?\.md)(?![\w-]|\.\w)", *own):
        for match in re.finditer(pattern, text):
            name = _posix(match[1]).removesuffix(".md") + ".md"
            link = Link(ROOTED, name, *match.span(1))
            # Outside an index, a path from the project's top often tells of past work on that file.
            before = text[max(0, match.start() - 100) : match.start()]
            is_pointer = (
                pattern in own or match[0].startswith(("/", "~", store.root)) or before.endswith(("](", "/", "\\"))
            )
            is_pointer = is_pointer or matches_any(LISTINGS, note.name) or _points_at_next(before)
            if is_pointer and ".." not in name and _is_statement(note, link):
                yield link


def _root_pattern(store: Store) -> str:
    """The root as an absolute path, from the home folder, and from the project's top."""
    root, home = _posix(store.root), _posix(os.path.realpath(os.path.expanduser("~")))
    parts = root.split("/")
    markers = (m.count("/") + 1 for m in store.profile.markers if matches_any((f"**/{m}",), root.lstrip("/")))
    tail = "/".join(parts[-depth:]) if (depth := max(markers, default=0)) else ""
    spellings = [root, *([f"~{root[len(home) :]}"] if root.startswith(f"{home}/") else [])]
    # The path of a store in the home folder is no path in a project.
    spellings += [tail, f"./{tail}"] if tail and root != f"{home}/{tail}" else []
    patterns = [rf"(?:(?<=file://)|(?<![\w./\\~-])){_with_either_slash(spelling)}" for spelling in spellings]
    if depth > 3:  # So long a tail names the project, so it means this store under any home folder.
        patterns.append(_with_either_slash(tail))
    return "|".join(patterns)


def _with_either_slash(path: str) -> str:
    return re.escape(path).replace("/", r"[/\\]")


def _posix(path: str) -> str:
    return path.replace("\\", "/")


def _around(note: Note, link: Link) -> tuple[str, str]:
    """The rest of the link's line, on either side."""
    text = note.document.text
    before, after = text[max(0, link.start - 300) : link.start], text[link.end : link.end + 300]
    return before.rpartition("\n")[2], after.partition("\n")[0]


def _is_statement(note: Note, link: Link) -> bool:
    """Whether the text says that the file is there now: it is no code, comment, log, example or plan."""
    document, span = note.document, (link.start, link.end)
    if link.start < document.body_start or overlaps(document.code_blocks, *span) or overlaps(note.logs, *span):
        return False
    comment = bisect_right(document.comments, link.start, key=lambda one: one.start)
    if comment and link.start < document.comments[comment - 1].end:
        return False
    block = document.blocks[document.block_index(link.start)]
    if re.search(with_words(_GONE_TITLE), _title_of(block)):
        return False
    return not (re.search(_PLACEHOLDER, link.target) or re.search(with_words(_ABSENT), " ".join(_around(note, link))))


def _title_of(block: Block) -> str:
    return block.lead_in.text if block.lead_in else block.heading.title if block.heading else ""


def _in_list_of_notes(note: Note, link: Link, before: str, after: str) -> Iterator[Pointer]:
    """The pointer of a name that heads or ends a line in a list of notes."""
    document = note.document
    place = document.block_index(link.start)
    block = document.blocks[place]
    title = _title_of(block)
    is_head = re.fullmatch(_LINE_START, before) and re.match(_AFTER_NAME, after)
    is_tail = re.search(r"(?:[:：—–→|(]|->| -)\s*[*`]*$", before) and not after.strip("*`|).。 ")
    if not (is_head or is_tail):
        return
    section = " ".join(
        near.text[:2000] for near in document.blocks[max(0, place - 5) : place + 6] if near.heading == block.heading
    )
    has_other_files = re.search(_OTHER_FILE, section)
    is_about_files = re.search(with_words(_FILES_TITLE), title)
    is_about_notes = re.search(with_words(_NOTES_TITLE), title)
    if has_other_files and is_about_files and not is_about_notes:
        return
    # The file's own title, such as "Memory index", says nothing of one line far below it.
    is_titled = is_about_notes and (block.lead_in or is_head or (block.heading and block.heading.level > 1))
    if is_titled or (is_head and not is_about_files and not has_other_files):
        yield Pointer(*link)
        return
    neighbours = set(re.findall(r"(?<![\w./-])[\w.-]{1,200}+(?<=\.md)", section)) - {posixpath.basename(note.name)}
    if neighbours:
        yield Pointer(*link, neighbours=sorted(neighbours))
