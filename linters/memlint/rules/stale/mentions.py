"""The paths that a note speaks of as if they were there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.document.blocks import Block, Kind
from memlint.document.links import RELATED
from memlint.rules.rule import MEMORY
from memlint.store.note import Note, overlaps
from memlint.store.profiles import Role
from memlint.text.code import LIST_MARKER, Span, replaced
from memlint.text.dates import names_a_time
from memlint.text.words import words

# A name without a folder needs one of these, or `os.path` would be a file.
_FILE_NAME = (
    r".+\.(?:astro|bash|bat|c|cc|cfg|[cm]?[jt]s|cmake|cmd|conf|cpp|cs|csproj|s?css|csv|dart|exs?|go|gradle|graphql"
    r"|h|hpp|html|ini|ipynb|java|json[cl]?|[jt]sx|kts?|less|lock|lua|md[cx]?|php|prisma|proto|ps1|pyi?|rb|rst?"
    r"|sass|scala|z?sh|sql|svelte|swift|tf|toml|txt|vue|xml|ya?ml|zig)"
)
# What follows one of these signs is the rest of a URL, a variable, a glob or a placeholder.
_PATH = r"(?<![{0}./\\~$*>}}\]%@+-])(?<!\w:(?=[/\\]))(?:[{0}./\\@+-]|(?<=/)[\[(][\w.-]+[\])])++(?![*{{<$])"
_IN_CODE = r"(?<![\w~^}]:)" + _PATH.format(r"\w")  # `v1.0:app.py` is a file of another commit, repository or host.
_IN_PROSE = _PATH.format("0-9A-Za-z_\u00c0-\u052f")  # Chinese puts no space around a path.
_WITH_SPACES = r"[\w.-]+/[\w./ -]+\.\w{1,5}"
# An item, a table row, or the lines of a paragraph.
STATEMENT = rf"(?m)^[ \t]*+\|.*|^.+(?:\n(?![ \t>]*+(?:{LIST_MARKER}\s|\||$)).+)*"

_REVISED = r"(?i)updated|as of|verified|current|обновл|актуальн|текущ|更新|截至|当前"
_LOG_HEADING = (
    r"(?i)\b(?:change ?log|history|(?:work|session|decision|progress) log|completed|done|what was|files (?:changed"
    r"|modified|created)|(?:changed|modified|created) files|recent(?:ly)?\b|session \d|истори[яи]|журнал|хронологи"
    r"|(?:fixed|resolved|changes made)\b|сделано|выполнен(?!и)|заверш[её]н(?!и)|(?:последние|недавние|файлы) изм"
    r"|измен[её]нные)|^\W*v?\d+\.\d+\.\d"
    r"|历史|变更记录|更新日志|已完成|最近"
)
_PULL_REQUEST = r"(?i)(?:pr|mr)[-_ #]*\d"  # how the name of a note about one starts
# For text in lower case: ignoring case would make it several times slower.
_GONE = (
    r"\b(?=\w)(?:moved|removed|deleted|renamed|dropped|replaced|retired|deprecated|obsolete|superseded|supersedes|replaces"
    r"|gone|no longer|formerly|former|previously|originally|used to|instead of|was|were|legacy|migrated|relocated"
    r"|extracted from|(?:split|merged|folded|inlined|consolidated) (?:\S+ )?(?:into|from|out)|ported from|archived"
    r"|removal|deletion|reverted|(?:not|n't|never) (?:exists?|re-?create|restore|re-?add|bring)|(?:there is|there's) no"
    r"|upstream|(?:on|in) (?:the )?(?:\S+ )?branch|(?:other|another|separate|old) (?:repo|project)\w*"
    r"|удал[её]н\w{0,2}|удалил\w*|убра[нл]\w*|переименова[нл]\w*|перенес[её]н\w*|перен[её]с(?:л\w)?|перемещ[её]н\w*"
    r"|переместил\w*|переехал\w*|замен[её]н\w*|заменил\w*|заменяет|выпил\w+|устарел\w*|больше нет?|раньше|ранее|бывш\w+"
    r"|был[аио]?|вместо|не существует|упраздн\w+|вынесен\w* из|в ветке)\b|n't exist"
    r"|\b(?:old|no|not|стар\w\w\w?|прежн\w+|нет)[ *]*\x1a"
)
_GONE_IN_CHINESE = (
    r"[旧原]的?[ *]*\x1a"
    r"|已.{0,2}[删刪移迁遷拆合]|被.{0,12}(?:删除|刪除|移除|替|取代)|[删刪移]除了|[删刪]掉|\x1a ?[（(]?[删刪移]除\W"
    r"|重命名|改名|更名"
    r"|移[到至]|迁移|遷移|废弃|廢棄|弃用|棄用|不再|不存在|取代|替代|原来|原先|以前|曾经|之前[在是的]|旧版"
)


class Mention(NamedTuple):
    start: int
    path: str  # as written

    @property
    def end(self) -> int:
        return self.start + len(self.path)


def mentions(note: Note) -> list[Mention]:
    """Without those in logs, dated entries, records of work, and lines that say that something is gone."""
    document = note.document
    if note.role not in MEMORY or note.is_log or ("`" not in document.text and "/" not in document.text):
        return []
    is_index = note.role in (Role.INDEX, Role.COLD_INDEX)
    judged = [(link.start, link.end) for link in note.links if is_index or link.kind == RELATED]  # by `broken-link`
    judged, comments = sorted(judged), [(comment.start, comment.end) for comment in document.comments]
    found = []
    past: dict[Block | None, bool] = {None: False}
    for block in document.blocks:
        if block.kind is Kind.CODE or ("`" not in block.text and "/" not in block.text) or note.in_log(block):
            continue
        paths = _paths_in(note, block)
        for spans in filter(None, (judged, comments)):
            paths = [one for one in paths if not overlaps(spans, one.start, one.end)]
        if not paths:
            continue
        for above in (*block.headings, block.lead_in):
            if above and above not in past:
                past[above] = _opens_the_past(note, above)
        if not any(past[above] for above in (*block.headings, block.lead_in)) and not block.stamp:
            spans = list(_about_the_past(note, block, paths))
            found += [one for one in paths if not overlaps(spans, one.start, one.end)]
    is_record = found and (names_a_time(note.stem) or re.match(_PULL_REQUEST, note.stem))
    return [] if is_record else found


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
    """The date of a revision says that the text is meant to hold today."""
    return names_a_time(text) and not re.search(_REVISED, text)


def _says_gone(text: str) -> bool:
    return bool(re.search(_GONE, text.lower()) or (not text.isascii() and re.search(_GONE_IN_CHINESE, text)))


def _opens_the_past(note: Note, block: Block) -> bool:
    """Whether a heading or lead-in stands over a log, or over what is gone."""
    text = note.document.prose[block.start : min(block.end, block.start + 500)]
    if _is_dated(text):
        return True
    is_title = block is note.document.title  # `# Session history` may be about a feature.
    return bool(_says_gone(text) or (not is_title and re.search(_LOG_HEADING, text)))


def _about_the_past(note: Note, block: Block, paths: list[Mention]) -> Iterator[Span]:
    """The statements of a block that tell what was. An item's children go with it."""
    spans = [(one.start - block.start, one.end - block.start) for one in paths]  # A path's own words say nothing.
    masked = replaced(note.document.prose[block.start : block.end], spans, "\x1a", keep_offsets=True)
    past_indent = None
    for number, statement in enumerate(re.finditer(STATEMENT, masked)):
        text = statement[0]
        if block.start + statement.start() > paths[-1].start:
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
