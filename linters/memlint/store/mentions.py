"""Find where text names a note of its own store without a link: by a plain name, a full path or the host's syntax."""

import os
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator

from memlint.document.blocks import Block
from memlint.document.links import MARKDOWN, MENTION, ROOTED, Link, find_links
from memlint.store.note import PASSING_TYPES, PERSONAL_TYPES, Note, Store, overlaps
from memlint.store.profiles import LISTINGS, PROJECT_DOCS
from memlint.system.paths import matches_any

# Words that send the reader to the file named next.
_POINTS_AT = (
    r"(?i)(?:\b(?:see(?: also)?|(?:details?|more|notes?|write-?up)(?: (?:are|is))?(?: in)?|more (?:on|about) [^:]+:"
    r"|см\.?|смотри(?:те)?|подробн\w+(?: [—-])?(?: в)?|детали(?: в)?)|[见見]|详情|詳情|参考)[\s:：*`(]*$|(?:^|\s)@$"
)
_TYPED = rf"(?:{'|'.join(PERSONAL_TYPES + PASSING_TYPES)})_"
_LINE_START = r"\s*(?:(?:[-*+|]|\d+[.)])\s+)?[*`]*"
_AFTER_NAME = r"[*`]*\s*(?:$|[—–:：|(（-])"
_NOTES_TITLE = (
    r"(?i)\b(?:topics?|memories|notes|index|(?:memory|detail\w*) files?)\b"
    r"|заметк|индекс|темат|\bтемы|файлы памяти|索引|[主专專][题題]|[记記][忆憶]文件|[笔筆][记記]"
)
_FILES_TITLE = (
    r"(?i)\b(?:files?|doc\w*|templates?|commands?|agents?|skills?|outputs?|structure)\b|файл|документ|文[件档]"
)
# The line itself says that the file may not be there.
_ABSENT = (
    r"(?i)\b(?:if (?:it )?(?:created|exists?|present|needed|any)|to be (?:written|created)|not yet|todo|tbd|planned"
    r"|e\.g|for example|such as|create|(?:was|were|been|now) (?:deleted|removed|renamed|merged|archived)|formerly"
    r"|no longer|если (?:есть|будет|создан)|например|удал[её]н\w*|переименован\w*|созда(?:ть|й))\b"
    r"|\((?:deleted|removed|archived)|~~|例如|如果|待[创建写]|已(?:删除|合并|拆分|归档)"
)
_GONE_TITLE = r"(?i)\b(?:deleted|removed|retired|planned|удал[её]нн)|已删除"
_PLACEHOLDER = r"YYYY|MM-DD|NNN|[Xx]{3}|(?:^|[/_-])(?:foo|name|slug|topic|file|filename|example)\.md|(?:^|/)[_.-]"
_OTHER_FILE = r"[\w-]\.(?!md\b)[a-z]{1,4}`|`[\w.-]+/"


def named_notes(note: Note) -> Iterator[Link]:
    """The bare and backticked `name.md` of an index that plainly mean notes, not files of the project.

    What tells: a pointing word, a type in the name, a folder of the store, or the place in a list of notes.
    """
    document, links = note.document, find_links(note.document, mentions=True)
    linked = {link.start for link in links if link.kind != MENTION}
    linked_lines = {document.line_of(link.start) for link in links if link.kind == MARKDOWN}
    for link in links:
        if link.kind != MENTION or link.start in linked or not _is_statement(note, link):
            continue
        before, after = _around(note, link)
        folder, base = posixpath.split(link.target.removeprefix("./"))
        is_part = re.search(r"[\\*>}\]$~%+]$|\S:$|\[[^\]]*$|\]\([^)]*$", before.removesuffix("**"))
        if is_part or may_be_projects(link.target):
            continue
        if folder:
            is_note = is_own_folder(note, folder)
        elif re.search(r"[\u3400-\u9fff]", base) and not before.endswith(("`", " ")):
            is_note = False  # Chinese has no spaces, so the name's start is unknown.
        else:
            is_note = bool(re.match(_TYPED, base) or re.search(_POINTS_AT, before)) or (
                document.line_of(link.start) not in linked_lines and _is_listed(note, link, before, after)
            )
        if is_note:
            yield link


def may_be_projects(target: str) -> bool:
    """Whether a name is one that projects give to their own documents, such as `CLAUDE.md` or `ARCHITECTURE.md`."""
    base = posixpath.basename(target)
    return "/" not in target and (matches_any(PROJECT_DOCS, base) or bool(re.fullmatch(r"[A-Z_-]+\.md", base)))


def is_own_folder(note: Note, folder: str) -> bool:
    """Whether a relative path starts in a folder of the store. Most projects have `docs/` too."""
    top = folder.partition("/")[0]
    starts = (posixpath.join(posixpath.dirname(note.name), top), top)
    return top not in ("docs", "..") and any(os.path.isdir(note.store.path(start)) for start in starts)


def rooted_paths(note: Note) -> Iterator[Link]:
    """Paths that spell out the store's own place, and the host's own references. Targets are names in the store."""
    text, store = note.document.text, note.store
    own = [syntax.pattern for syntax in store.profile.link_syntax if _posix(store.root).endswith(f"/{syntax.marker}")]
    for pattern in (rf"(?:{_root_pattern(store)})[/\\]([\w./\\-]{{1,300}}?\.md)(?![\w-]|\.\w)", *own):
        for match in re.finditer(pattern, text):
            name = _posix(match[1]).removesuffix(".md") + ".md"
            link = Link(ROOTED, name, *match.span(1))
            # Outside an index, a path from the project's top often tells of past work on that file.
            before = text[max(0, match.start() - 100) : match.start()]
            is_pointer = (
                pattern in own or match[0].startswith(("/", "~", store.root)) or before.endswith(("](", "/", "\\"))
            )
            is_pointer = is_pointer or matches_any(LISTINGS, note.name) or bool(re.search(_POINTS_AT, before))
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
    if re.search(_GONE_TITLE, _title_of(block)):
        return False
    return not (re.search(_PLACEHOLDER, link.target) or re.search(_ABSENT, " ".join(_around(note, link))))


def _title_of(block: Block) -> str:
    return block.lead_in.text if block.lead_in else block.heading.title if block.heading else ""


def _is_listed(note: Note, link: Link, before: str, after: str) -> bool:
    """Whether the name heads or ends a line in a list of notes."""
    document = note.document
    place = document.block_index(link.start)
    block = document.blocks[place]
    title = _title_of(block)
    is_head = re.fullmatch(_LINE_START, before) and re.match(_AFTER_NAME, after)
    is_tail = re.search(r"(?:[:：—–→|(]|->| -)\s*[*`]*$", before) and not after.strip("*`|).。 ")
    if not (is_head or is_tail):
        return False
    section = " ".join(
        near.text[:2000] for near in document.blocks[max(0, place - 5) : place + 6] if near.heading == block.heading
    )
    folder = posixpath.dirname(note.name)
    neighbours = set(re.findall(r"(?<![\w./-])[\w.-]{1,200}+(?<=\.md)", section)) - {posixpath.basename(note.name)}
    if re.search(_OTHER_FILE, section) and re.search(_FILES_TITLE, title) and not re.search(_NOTES_TITLE, title):
        return False
    if any(os.path.isfile(note.store.path(posixpath.join(folder, name))) for name in neighbours):
        return True
    # The file's own title, such as "Memory index", says nothing of one line far below it.
    is_titled = re.search(_NOTES_TITLE, title) and (
        block.lead_in or is_head or (block.heading and block.heading.level > 1)
    )
    return bool(is_titled or (is_head and not re.search(_FILES_TITLE, title) and not re.search(_OTHER_FILE, section)))
