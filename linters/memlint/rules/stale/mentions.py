"""The paths and other things that a note speaks of as if they were there."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memlint.document.blocks import Block, Kind
from memlint.document.links import MARKDOWN, MENTION, RELATED
from memlint.rules.rule import MEMORY
from memlint.store.note import Note, overlaps
from memlint.store.pointers import pointers
from memlint.store.profiles import Role
from memlint.text.code import LIST_MARKER, Span, replaced
from memlint.text.dates import names_a_time
from memlint.text.language import with_words
from memlint.text.words import words

# A name without a folder needs one of these, or `os.path` would be a file.
EXTENSION = (
    r"\.(?:astro|bash|bat|c|cc|cfg|[cm]?[jt]s|cmake|cmd|conf|cpp|cs|csproj|s?css|csv|dart|exs?|go|gradle|graphql"
    r"|h|hpp|html|ini|ipynb|java|json[cl]?|[jt]sx|kts?|less|lock|lua|md[cx]?|php|prisma|proto|ps1|pyi?|rb|rst?"
    r"|sass|scala|z?sh|sql|svelte|swift|tf|toml|txt|vue|xml|ya?ml|zig)"
)
_FILE_NAME = f".+{EXTENSION}"
# What follows one of these signs is the rest of a URL, a variable, a glob or a placeholder.
_PATH = r"(?<![{0}./\\~$*>}}\]%@+-])(?<!\w:(?=[/\\]))(?:[{0}./\\@+-]|(?<=/)[\[(][\w.-]+[\])])++(?![*{{<$])"
_IN_CODE = r"(?<![\w~^}]:)" + _PATH.format(r"\w")  # `v1.0:app.py` is a file of another commit, repository or host.
_IN_PROSE = _PATH.format("0-9A-Za-z_\u00c0-\u052f")  # Chinese puts no space around a path.
_WITH_SPACES = r"[\w.-]+/[\w./ -]+\.\w{1,5}"
# An item, a table row, or the lines of a paragraph.
STATEMENT = rf"(?m)^[ \t]*+\|.*|^.+(?:\n(?![ \t>]*+(?:{LIST_MARKER}\s|\||$)).+)*"

_LOG_HEADING = r"(?i)\b{past: heading}|^\W*v?\d+\.\d+\.\d"
_PULL_REQUEST = r"(?i)(?:pr|mr)[-_ #]*\d"  # how the name of a note about one starts
# For text in lower case: ignoring case would make it several times slower.
_GONE = r"(?=[\w\x1a])(?:\b{past: gone}\b|\b{past: old}[ *]*\x1a)"


class Mention(NamedTuple):
    start: int
    path: str  # as written

    @property
    def end(self) -> int:
        return self.start + len(self.path)


def mentions(note: Note) -> list[Mention]:
    """The note's current paths, but for those that `broken-link` judges."""
    text = note.document.text
    if "`" not in text and "/" not in text:
        return []
    found = current_spans(note, _path_spans)
    judged = _links_to_notes(note) if found else []
    return [Mention(start, text[start:end]) for start, end in found if not overlaps(judged, start, end)]


def current_spans(note: Note, find: Callable[[Note, Block], list[Span]]) -> list[Span]:
    """What `find` gives for each block, but not in logs, dated entries, records of work, and lines on what is gone."""
    if note.role not in MEMORY or note.is_log:
        return []
    comments = [(comment.start, comment.end) for comment in note.document.comments]
    found = []
    past: dict[Block | None, bool] = {None: False}
    for block in note.document.blocks:
        if block.kind is Kind.CODE or ("`" not in block.text and "/" not in block.text) or note.in_log(block):
            continue
        spans = [span for span in find(note, block) if not overlaps(comments, *span)]
        if not spans:
            continue
        for above in (*block.headings, block.lead_in):
            if above and above not in past:
                past[above] = _opens_the_past(note, above)
        if not any(past[above] for above in (*block.headings, block.lead_in)) and not block.stamp:
            statements = list(_about_the_past(note, block, spans))
            found += [span for span in spans if not overlaps(statements, *span)]
    is_record = found and (names_a_time(note.stem) or re.match(_PULL_REQUEST, note.stem))
    return [] if is_record else found


def _links_to_notes(note: Note) -> list[Span]:
    spans = [(link.start, link.end) for link in note.links if link.kind == RELATED]
    if note.role in (Role.INDEX, Role.COLD_INDEX):
        links = [link for link in note.links if link.kind != MENTION]
        spans += [(link.start, link.end) for link in links if link.kind != MARKDOWN or link.target.endswith(".md")]
        spans += [(pointer.start, pointer.end) for pointer in pointers(note) if not pointer.folder]
    return sorted(spans)


def _path_spans(note: Note, block: Block) -> list[Span]:
    return [(one.start, one.end) for one in _paths_in(note, block)]


def _paths_in(note: Note, block: Block) -> list[Mention]:
    text, prose = note.document.text, note.document.prose
    found = []
    for span in re.compile("\x1a+").finditer(prose, block.start, block.end):
        code = text[span.start() : span.end()].strip("` ")
        if "/" in code or "." in code or "\\" in code:
            if " " in code and re.fullmatch(_WITH_SPACES, code) and not re.search(r"\.\w+ | -", code):
                found.append(Mention(text.index(code, span.start()), code))
            else:
                words = re.compile(_IN_CODE).finditer(text, span.start(), span.end())
                found += [one for word in words if _is_path((one := _mention(word)).path, in_code=True)]
    if prose.find("/", block.start, block.end) < 0 and prose.find("\\", block.start, block.end) < 0:
        return found
    for word in re.compile(r"(?<!\S)[^\s/\\]*+[/\\]\S*").finditer(prose, block.start, block.end):
        words = re.compile(_IN_PROSE).finditer(prose, word.start(), word.end())
        found += [one for word in words if _is_path((one := _mention(word)).path, in_code=False)]
    return sorted(found)


def _mention(word: re.Match[str]) -> Mention:
    return Mention(word.start(), word[0].rstrip(".\\"))


def _is_path(word: str, in_code: bool) -> bool:
    folder, slash, name = word.replace("\\", "/").rpartition("/")
    if not word.strip("./\\") or word.startswith(("@", "-", "//", "\\")):
        return False
    if in_code:
        return bool(slash or re.fullmatch(_FILE_NAME, name))
    return bool(slash and (re.fullmatch(_FILE_NAME, name) if name else "/" in folder))


def _is_dated(text: str) -> bool:
    """Whether the text is tied to a past day. The date of a revision says that it is meant to hold today."""
    return names_a_time(text) and not re.search(with_words("(?i){past: revised}"), text)


def _says_gone(text: str) -> bool:
    return bool(re.search(with_words(_GONE), text.lower()))


def _opens_the_past(note: Note, block: Block) -> bool:
    """Whether a heading or lead-in stands over a log, or over what is gone."""
    text = note.document.prose[block.start : min(block.end, block.start + 500)]
    if _is_dated(text):
        return True
    is_title = block is note.document.title  # `# Session history` may be about a feature.
    return bool(_says_gone(text) or (not is_title and re.search(with_words(_LOG_HEADING), text)))


def _about_the_past(note: Note, block: Block, things: list[Span]) -> Iterator[Span]:
    """The statements of a block that tell what was. An item's children go with it."""
    spans = [(start - block.start, end - block.start) for start, end in things]  # A path's own words say nothing.
    masked = replaced(note.document.prose[block.start : block.end], spans, "\x1a", keep_offsets=True)
    past_indent = None
    for number, statement in enumerate(re.finditer(STATEMENT, masked)):
        text = statement[0]
        if block.start + statement.start() > things[-1][0]:
            return
        indent = -1 if number == 0 and block.kind is Kind.TABLE else len(text) - len(text.lstrip())
        if past_indent is None or indent <= past_indent:
            past_indent = indent if _tells_the_past(re.sub("\x1a+", "\x1a", text)) else None
        if past_indent is not None:
            yield block.start + statement.start(), block.start + statement.end()


def _tells_the_past(text: str) -> bool:
    if "~~" in text or re.match(r"\W*(?:\[[xX]\]|✅)", text) or _says_gone(text):
        return True
    if _is_dated(text):
        return True
    opening = re.match(r"[\s>*+•\d.)_-]*+([^\W\d]{2,20})\b(?!-)", text)
    return opening is not None and any("done" in word.classes for word in words(opening[1])[:1])
