"""What a note means by a path: this project's file as it is today, a ban, or something that cannot be told.

A wrong rewrite makes a true entry false, while a missed one is still reported. So any doubt counts.
"""

import re
from bisect import bisect_right
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from memlint.document.blocks import Block, Kind
from memlint.rules.stale.mentions import STATEMENT, Mention
from memlint.store.note import Note, field
from memlint.text.code import LIST_MARKER, replaced
from memlint.text.phrases import opens_with, says, without
from memlint.text.sentences import sentences

# fmt: off
_BAN = (
    "never", "do not", "don't", "dont", "must not", "mustn't", "should not", "shouldn't", "avoid", "stop using",
    "forbidden", "banned", "prohibited", "not allowed", "no new", "no more",
    "никогда", "нельзя", "запрещ", "избега", "не надо", "не нужно", "не следует", "не стоит", "не долж", "не должн",
    "не созда", "не создава", "не добавля", "не использ", "не использова", "не клади", "не класть", "не пиши",
    "не писать", "не импортир", "не возвраща", "не восстанавлива", "не заводи", "не коммит", "не запуска", "не трога",
    "не редактир", "не меняй", "не менять", "не правь", "не править", "не удаля",
    "不要", "禁止", "严禁", "切勿", "请勿", "不得", "不准", "不许", "不应",
    "别再", "别在", "别把", "别用", "避免", "绝不",
)
# With one of these, a ban needs the file: "Never deploy without running it".
_EXCEPTION = (
    "forget", "without", "unless", "except", "outside", "only", "but", "other than", "skip", "bypass", "before", "see",
    "забыва", "забуд", "без", "кроме", "вне", "только", "обход", "пропуска", "перед", "см",
    "忘", "除了", "除非", "之外", "以外", "只", "跳过", "绕过", "见",
)
# A ban on these guards a file, and so is about it under its new name too.
_CHANGE = (
    "edit", "modify", "change", "touch", "delete", "remove", "overwrite", "commit",
    "редактир", "меняй", "менять", "изменя", "правь", "правит", "трога", "удаля", "коммит",
    "编辑", "改", "动", "删", "提交",
)
_NEGATION = (
    "not", "no", "nor", "none", "nothing", "cannot", "can't", "won't", "isn't", "aren't", "doesn't", "didn't",
    "rather than", "wrong", "mistake", "typo",
    "не", "нет", "ни", "ошибочн", "неверн", "опечатк",
    "不", "没", "勿", "别", "无", "非", "错误的",
)
_THIS_PROJECT = (
    "in this repository", "in this repo", "in this project", "in our project", "in our repo", "this repository",
    "this repo", "this project", "our project", "our repo", "repo root", "project root", "project structure",
    "project layout", "project notes", "project memory", "project context", "project overview", "структур проект",
    "в этом репозитори", "в этом проект", "в нашем проект", "в нашем репозитори", "корне проект", "корне репозитори",
    "在本项目", "在本仓库", "本项目", "本仓库", "这个项目", "当前项目", "项目根目录", "项目结构", "项目概",
)
_OTHER_PROJECT = (
    "repo", "repos", "repository", "repositories", "monorepo", "project", "projects", "codebase", "service", "fork",
    "forks", "upstream", "downstream", "vendor", "vendored", "third-party", "library", "framework", "sdk", "package",
    "plugin", "dependency", "submodule", "template", "sibling", "external", "their", "theirs", "its own", "other",
    "another", "customer", "customers", "consumer", "consumers", "mobile app", "github", "gitlab",
    "репозитори", "репо", "репе", "репы", "проект", "сервис", "микросервис", "форк", "форке", "форка", "апстрим",
    "библиотек", "фреймворк", "пакет", "плагин", "зависимост", "сабмодул", "шаблон", "соседн", "сторонн", "внешн",
    "чужой", "чужом", "другой", "другом", "другого", "других", "их", "у них", "своем", "свой", "своей", "заказчик",
    "仓库", "项目", "代码库", "服务", "上游", "下游", "第三方", "依赖", "框架", "插件", "子模块", "模板",
    "库的", "库里", "库中", "另一", "其他", "他们", "对方", "自己的", "外部", "客户",
)
_OTHER_VERSION = (
    "branch", "branches", "tag", "tags", "tagged", "release", "releases", "version", "versions", "backport",
    "backports", "hotfix", "lts", "stable", "develop", "master", "on main", "revision", "checkout", "worktree", "stash",
    "history", "old", "older", "earlier", "until", "before", "still", "again", "back", "rename", "move", "name",
    "named", "called", "will", "planned", "if", "backup", "snapshot", "stay", "stays", "remain", "remains",
    "ветка", "ветке", "ветки", "ветку", "ветках", "веток", "тег", "теге", "тега", "тегу", "релиз", "верси", "бэкпорт",
    "хотфикс", "истори", "старый", "старой", "старом", "старых", "старая", "старое", "прежн", "до", "пока", "еще",
    "снова", "заново", "переимен", "переименова", "перенест", "имя", "называ", "будет", "если", "бэкап", "остает",
    "остают",
    "分支", "标签", "版本", "发布", "历史", "旧", "老", "仍", "还在", "再", "重新", "之前",
    "名为", "名字", "将", "如果", "备份",
)
_OTHER_MACHINE = (
    "prod", "production", "staging", "on the server", "on server", "servers", "host", "hosts", "machine", "laptop",
    "vm", "vps", "remote", "ssh", "container", "image", "pod", "bucket", "cdn", "home", "global", "globally",
    "installed", "deployed", "url", "tarball", "zip",
    "прод", "проде", "прода", "продакш", "стейдж", "стенд", "на сервер", "хост", "хосте", "машин", "ноутбук",
    "контейнер", "образ", "бакет", "домашн", "глобальн", "установлен",
    "生产", "线上", "预发", "主机", "机器", "远程", "容器", "镜像", "主目录", "家目录", "用户目录", "全局", "安装",
)
# These set the scene for all the text below them.
_OTHER_SETTING = (
    "repo", "repos", "repository", "codebase", "fork", "upstream", "third-party", "sibling", "other project",
    "another project", "service", "branch", "tag", "backport", "prod", "production", "staging", "on the server",
    "репозитори", "репо", "форк", "форке", "форка", "апстрим", "сторонн", "соседн", "другой проект", "другом проект",
    "сервис", "ветка", "ветке", "ветки", "ветку", "проде", "продакш", "на сервер",
    "仓库", "代码库", "上游", "第三方", "另一个项目", "其他项目", "服务", "分支", "生产", "线上",
)
# A program goes on using the name that it knows, whatever became of the project's file.
_PROGRAM_HABIT = (
    "expects", "looks for", "reads", "loads", "writes", "keeps", "stores", "creates", "generates", "ships", "requires",
    "by default", "convention", "hard-coded", "hardcoded", "error", "says", "prints", "example", "uses", "has",
    "ожида", "ищет", "читает", "загружает", "пишет", "хранит свои", "создает", "генерирует", "требует", "по умолчанию",
    "ошибка", "пример", "например", "использует",
    "期望", "查找", "读取", "加载", "生成", "默认", "约定", "硬编码", "报错", "例如", "示例",
)
# As a sentence's first word, it says where the rest holds: "In billing, …".
_SCOPE = ("in", "on", "at", "inside", "under", "within", "over", "в", "во", "на", "у", "внутри", "在")
_PLACE_PREPOSITION = ("in", "on", "at", "of", "from", "в", "на", "из", "у", "在")
# fmt: on

# These run or open a file of the folder that they are started in.
_LOCAL_PROGRAM = (
    r"(?:(?:uv|poetry|pipenv) run |npx |bundle exec )?"
    r"(?:python3?|pytest|node|tsx|ts-node|bun|deno|bash|sh|source|ruby|php|go|ruff|mypy|jest|vitest|eslint|uv run) "
)
_PATH_MARK = "\x1a"
_CLAUSE_END = rf"[;；—–]|[:：,，](?!\W*(?:\w+ )?{_PATH_MARK})| - "
# A version, a commit, a pull request, a URL, a path outside the project, or a name such as `acme/ledger`.
_FOREIGN_SIGN = (
    r"(?a)\bv\d|\d\.[\dx]|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b|#\d|://|(?:~|\.\.)[/\\]|(?<![^\s`])/\w|\$\w|%\w+%|\w@\w"
    r"|(?<![\w./-])(?!and/or|[A-Z]+/[A-Z]+\b)[\w.-]*+(?:/[\w-]++)++(?![./]\w|/)"
)
# An owner before the path, a capital among small letters, a subject such as `billing-api`, or a Latin name in Chinese
# or Russian text.
_NAME = (
    r"[A-Za-z]['’]s\W+(?:\w+ )?\x1a|\b[a-zа-я]++[ ,]+[A-ZА-Я][a-zа-я]|^(?:[Tt]he )?[a-z]++[-_][A-Za-z]"
    r"|[A-Za-z]{2} ?(?:的|把|里|中|上)|[а-я] [a-z]++-[a-z]"
)
_LONGEST_CONTEXT = 2000


class Stance(Enum):
    POINTS = "points"  # plainly at this project's file, as it is today
    UNCLEAR = "unclear"
    GUARDS = "guards"  # forbids changing the file
    BANS = "bans"  # forbids having or using it


class _Context(NamedTuple):
    """What the text above a statement does to it."""

    is_unclear: bool = False
    ban: Stance | None = None


def stances(note: Note, mentioned: list[Mention], dead: set[Mention]) -> dict[Mention, Stance]:
    """The stance on the dead paths, among all that the note mentions, which come in the order of the text."""
    paths = [one for one in mentioned if one in dead or not _may_name_a_place(one.path)]
    contexts = _block_contexts(note)
    found: dict[Mention, Stance] = {}
    for block, inside in groupby(paths, key=lambda path: note.document.block_at(path.start)):
        if block:
            found |= _stances_in(block, list(inside), contexts[block])
    # Many programs have a `settings.json`, so a bare name needs the note to give its folder too.
    in_full = {_file_name(one.path) for one in found if found[one] is Stance.POINTS and not _is_bare(one.path)}
    for one in paths:
        if found.get(one, Stance.POINTS) is Stance.POINTS and (one not in found or _file_name(one.path) not in in_full):
            found[one] = Stance.UNCLEAR
    return found


def _may_name_a_place(path: str) -> bool:
    """Whether it may be a repository, a branch or a folder outside the project, as `acme/ledger` may."""
    return path.startswith(("/", "../")) or not re.search(r"(?:\.[A-Za-z]{2,}|[^\W\d]\.\w|/)$", path)


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _is_bare(path: str) -> bool:
    return "/" not in path and "\\" not in path


def _block_contexts(note: Note) -> dict[Block, _Context]:
    """For each block, from the note's description, its headings and lead-in, and the paragraphs above it."""
    about = " ".join([note.stem, *(field(note, key) for key in ("name", "title", "description", "summary"))])
    elsewhere: dict[Block | None, bool] = {None: _sets_other_scene(about)}
    contexts: dict[Block, _Context] = {}
    opened: dict[Block, _Context] = {}
    for block in note.document.blocks:
        text = block.text[:_LONGEST_CONTEXT]
        above = [opened[one] for one in (block.heading, block.lead_in) if one in opened]
        contexts[block] = _joined([_Context(elsewhere.get(block.heading, False)), *above])
        if block.kind is Kind.HEADING:
            elsewhere[block] = elsewhere.get(block.heading, False)
            opened[block] = _joined([contexts[block], _opened_by(block.title[:_LONGEST_CONTEXT])])
        elif block.introduces:
            opened[block] = _opened_by(text)
        elif block.kind in (Kind.PARAGRAPH, Kind.QUOTE) and not elsewhere.get(block.heading):
            elsewhere[block.heading] = _sets_other_scene(text)
    return contexts


def _joined(contexts: list[_Context]) -> _Context:
    """The innermost ban counts."""
    bans = [context.ban for context in contexts if context.ban]
    return _Context(any(context.is_unclear for context in contexts), bans[-1] if bans else None)


def _opened_by(text: str) -> _Context:
    """What a heading, a lead-in, a parent item or a table's header does to the text below it."""
    is_unclear = _is_elsewhere(text) or says(text, _NEGATION) or says(text, _BAN) or opens_with(_opening(text), _SCOPE)
    return _Context(is_unclear, _ban_in(text))


def _sets_other_scene(text: str) -> bool:
    return says(without(text, _THIS_PROJECT), _OTHER_SETTING)


def _is_elsewhere(text: str) -> bool:
    text = without(text, _THIS_PROJECT)
    places = (_OTHER_PROJECT, _OTHER_VERSION, _OTHER_MACHINE)
    return any(says(text, phrases) for phrases in places) or bool(re.search(_FOREIGN_SIGN, text))


def _ban_in(clause: str) -> Stance | None:
    if not says(clause, _BAN) or says(clause, _EXCEPTION):
        return None
    return Stance.GUARDS if says(clause, _CHANGE) else Stance.BANS


def _opening(text: str) -> str:
    """The text from its first word or path on."""
    return re.sub(rf"^[\s>]*(?:{LIST_MARKER}\s)?[\s*_(\[|]*", "", text)


def _stances_in(block: Block, paths: list[Mention], context: _Context) -> dict[Mention, Stance]:
    """A path's own words say nothing, so each is masked."""
    spans = [(one.start - block.start, one.end - block.start) for one in paths]
    masked = replaced(block.text, spans, _PATH_MARK, keep_offsets=True)
    starts = [start for start, _ in spans]
    found: dict[Mention, Stance] = {}
    parents: list[tuple[int, _Context]] = [(-2, context)]
    for number, statement in enumerate(re.finditer(STATEMENT, masked)):
        text = statement[0]
        indent = -1 if number == 0 and block.kind is Kind.TABLE else len(text) - len(text.lstrip())
        while parents[-1][0] >= indent:
            parents.pop()
        above = parents[-1][1]
        inside = paths[bisect_right(starts, statement.start() - 1) : bisect_right(starts, statement.end())]
        if len(text) > _LONGEST_CONTEXT:
            parents.append((indent, _Context(is_unclear=True)))
            continue
        is_unclear = bool(inside) and (above.is_unclear or _is_unclear(text))
        for one in inside:
            at = one.start - block.start - statement.start()
            plain = Stance.UNCLEAR if is_unclear or not _is_plainly_written(text, at) else Stance.POINTS
            found[one] = _ban_on(text, at, above) or plain
        parents.append((indent, _joined([above, _opened_by(text)])))
    return found


def _ban_on(statement: str, at: int, above: _Context) -> Stance | None:
    """The ban in the path's own clause, or that over a list of paths."""
    start, end = next((span for span in sentences(statement) if span[0] <= at < span[1]), (0, len(statement)))
    for mark in re.compile(_CLAUSE_END).finditer(statement, start, end):
        if mark.start() > at:
            end = mark.start()
            break
        start = mark.end()
    is_listed = not _opening(statement[:at]).strip("`")
    return _ban_in(statement[start:end]) or (above.ban if is_listed else None)


def _is_unclear(statement: str) -> bool:
    text = re.sub(f"`?{_PATH_MARK}+`?", _PATH_MARK, without(statement, _THIS_PROJECT))
    if _is_elsewhere(text) or any(says(text, phrases) for phrases in (_BAN, _NEGATION, _PROGRAM_HABIT)):
        return True
    for start, end in sentences(text):
        sentence = _opening(text[start:end])
        is_scoped = opens_with(sentence, _SCOPE) and not re.match(rf"(?:\w+ |在){_PATH_MARK}", sentence)
        if is_scoped or re.search(_NAME, sentence):
            return True
    # "… in `ledger`" and "PATH on next" name a place that is no path.
    after_path = re.findall(rf"{_PATH_MARK} (\w+ )\w", text)
    before_code = re.findall(rf"(\w+ |在)`[^`{_PATH_MARK}]+`", text)
    return any(opens_with(word, _PLACE_PREPOSITION) for word in (*before_code, *after_path))


def _is_plainly_written(statement: str, at: int) -> bool:
    """Whether the path stands by itself or in a local command, and is not quoted or qualified, as by `HOST:`."""
    before = statement[:at]
    if re.search(r"(?:[A-Za-z0-9][:=]|[\"'“«「]`?)\Z", before):
        return False
    if before.count("`") % 2 == 0:
        return True
    command = before.rpartition("`")[2]
    is_one_command = not re.search(r"[;&|]|\s(?:-C|--cwd|--dir|--prefix|--project)", command)
    return not command.strip() or (is_one_command and bool(re.match(_LOCAL_PROGRAM, command)))
