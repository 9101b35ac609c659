"""Text that is true only when it is written, and titles that call their note finished.

These patterns stand apart from the language files, whose words also decide how the fitted model splits text.
"""

import re
from datetime import date

from memlint.text.dates import dates_in

_MARKUP = r"[*_\ufe0f]"
_QUOTED = r'`[^`\n]*+`|"[^"\n]*+"|“[^”\n]*+”|«[^»\n]*+»|「[^」\n]*+」|(?<!\w)\'[^\'\n]*+\'|\[[^\[\]\n]*+\]\([^)\n]*+\)'
_START = r"(?:^[\W\d]{0,40}|[.;!|] |[。；])"
_END = r"(?= ?(?:$|[^\w\s/-]|- ))"
_ASIDE = r"(?: ?[(（][^()（）]{0,40}[)）])?"
_ONGOING = (
    r"(?:(?:work )?in[ -]progress|wip|in flight|в процессе(?: выполнения| разработки| реализации)?"
    r"|в работе|(?:正在)?[进進]行中)"
)
_FOCUS = (
    r"(?:current (?:work )?(?:focus|task|work)|currently working on"
    r"|(?:immediate )?next (?:steps?|actions?)|next session"
    r"|next up|текущ(?:ий фокус(?: работы)?|ая (?:задача|работа))|активная задача|следующи[йе] шаги?"
    r"|[当當]前(?:任务|任務|焦点|焦點|重点|工作|关注)|下一步(?:计划|行动|工作)?)"
)
_ONGOING_PHRASES = ("in progress", "in-progress", "wip", "in flight", "в процессе", "в работе", "行中")
_FOCUS_PHRASES = (
    "current focus", "current task", "current work", "currently", "next step", "next action", "next session", "next up",
    "текущий фокус", "текущая задача", "текущая работа", "активная задача", "следующий шаг", "следующие шаг",
    "前任", "前焦", "前重", "前工", "前关", "下一步",
)  # fmt: skip
# Each pattern is slow, so it is tried only on a line that holds one of its phrases.
_STATUSES = (
    (
        _ONGOING_PHRASES,
        rf"(?:status|state|статус|状态|狀態){_ASIDE} ?[:：]\W{{0,6}}(?:still )?{_ONGOING}(?! ?[/|,→] ?(?:done"
        r"|complete|blocked))"
        rf"|{_START}{_ONGOING}{_ASIDE} ?(?:[:：]|[—–] )"
        rf"|(?:[(\[（【]|[—–:：] ?| - ){_ONGOING}(?= ?(?:$|[)\]）】.;。；]| on (?:a |the )?branch))"
        rf"|\b(?:is|are|still|currently) in progress(?:{_END}| on\b)",
    ),
    (_FOCUS_PHRASES, rf"{_START}(?:{_FOCUS}{_ASIDE} ?(?:[:：]|[—–] )|(?:the )?next step is to\b)"),
    (
        ("currently",),
        rf"{_START}(?:(?:i am|i'm|we are|we're) )?currently (?:working on|implementing|debugging|investigating)\b",
    ),
    (
        (" yet",),
        r"(?:\bnot|n't) (?:yet (?:been )?(?:committed|pushed|merged|deployed)"
        r"|(?:been )?(?:committed|pushed|merged|deployed) yet)\b",
    ),
    (
        ("uncommitted", "unpushed"),
        rf"\b(?:still|currently) (?:uncommitted|unpushed)\b|{_START}uncommitted(?: changes| work)? ?:",
    ),
    (
        ("waiting", "pending review", "pending code", "pending merge"),
        rf"(?:{_START}|[,:(—] ?|\b(?:is|are|and) )(?:awaiting|pending"
        rf"|waiting (?:for|on)) (?:code )?(?:review|merge){_END}",
    ),
    (
        ("закоммич", "запуш", "мерж", "мёрж"),
        r"\b(?:ещ[её]|пока) не (?:закоммич|запуш|[сз]а?м[её]рж)ен|\bне (?:закоммич|запуш)ен[аоы]? (?:ещё|еще|пока)",
    ),
    (
        ("в работе", "сейчас работа", "т ревью"),
        rf"{_START}сейчас (?:в работе|работа(?:ю|ем) над)|\b(?:жд[её]т|ожидает) ревью{_END}",
    ),
    (
        ("未", "还没", "前正在"),
        r"(?:尚未|还未|还没有?|暂未) ?(?:提交|推送|合并|commit|push)(?![的时前])"
        r"|(?:目前|当前)正在(?:开发|实现|进行|修复|重构|迁移)",
    ),
)
_PHRASES = tuple(dict.fromkeys(phrase for phrases, _ in _STATUSES for phrase in phrases))
# A rule or a description of behaviour, which may name a status without having one.
_GENERAL = (
    r"\b(?:if|when|whenever|while|unless|once|always|never|every|each|means?|e\.g|если|когда|всегда|никогда|кажд\w+)\b"
    r"|如果|若|每次|总是|表示|时[，,]|→|->"
)
_SECTION = rf"[\W\d]*+(?:{_FOCUS}|{_ONGOING}){_ASIDE}[\W\d]*+"
_NOTHING = (
    r"\W*+(?:none|nothing|потенциально|optional(?:ly)?|potentially|n/a|no active|tbd|нет|пока нет|无"
    r"|暂无|無)\b|\W*+$|[-+\d.) ]*+(?:\[x\]|✅|~~)|[-* ]*+\[[^\]]*+\]$"
)
_FOCUS_FILE = (
    r"(?i)active[-_ ]?context|current[-_ ]?(?:focus|task|work)|текущ\w+[-_ ](?:фокус|задача)|当前(?:任务|焦点)"
)

_UPDATED = r"(?:updated?|as of|обновлено|обновление|по состоянию на|更新(?:时间|日期|于)?|截至)\W{0,6}"

_FINISHED_HINTS = (
    "done", "complete", "finished", "resolved", "shipped", "closed", "supersed", "obsolete", "deprecated", "outdated",
    "archived", "заверш", "выполнен", "закрыт", "сделано", "готово", "устарел", "неактуал", "замен",
    "完成", "废弃", "廢棄", "过时", "取代", "作废",
)  # fmt: skip
_REPLACED = (
    r"superseded|obsolete|deprecated|outdated|archived|устарел[ао]?|неактуальн[ао]|заменен[ао]"
    r"|已?(?:废弃|廢棄|过时|作废)"
)
_DONE = (
    r"done|completed?|finished|resolved|shipped|closed|заверш[её]н[аоы]?|выполнен[аоы]?|закрыт[аоы]?"
    r"|сделано|готово|已(?:全部)?完成"
)
_WHEN = r"(?: ?(?:on |in |as of )?\(?\d{2,4}[-./\d]*+\)?)?"
_SUCCESSOR = (
    r"^\W*+(?:this (?:note|plan|file|memory) (?:is|was) )?superseded by\b|[(\[—–] ?superseded by\b"
    r"|^\W*+заменен[ао]? на |^\W*+已被.{1,40}取代"
)
_LEFT_OVER = (
    r"\b(?:not|but|except|next|remain\w*|pending|open|todo|left|still|until|when|progress|awaiting|follow-?ups?"
    r"|lessons?|gotchas?|не|но|кроме|остал\w+|дал(?:ее|ьше)|следующ\w+|урок\w*)\b|未|待|下一步|剩|但|行中"
)
_PART = (
    r"(?:phase|step|stage|part|sprint|wave|milestone|этап|фаза|шаг)\W*\w{1,3}\b|阶段|definition|status(?:es|:.*[/|])"
)


def may_hold_status(text: str) -> bool:
    """Whether a line states a status or may head a list of them. Quick on text that has none."""
    text, starts = _plain(text), set[int]()
    for phrase in _PHRASES:
        at = text.find(phrase)
        while at >= 0:
            starts.add(text.rfind("\n", 0, at) + 1)
            at = text.find(phrase, end) if (end := text.find("\n", at)) >= 0 else -1
    lines = (text[start : start + 2000].partition("\n")[0] for start in starts)
    return any(heads_status(line) or states_status(line) for line in lines)


def _plain(text: str) -> str:
    """In lower case and without markup."""
    return text.replace("*", "").replace("_", "").replace("\ufe0f", "").lower()


def states_status(line: str) -> bool:
    line = _plain(re.sub(_QUOTED, "q", line[:2000])).strip()
    patterns = (pattern for phrases, pattern in _STATUSES if any(map(line.__contains__, phrases)))
    for found in (found for pattern in patterns for found in re.finditer(pattern, line)):
        before = re.split(r"[.;!] |[。；]", line[: found.start() + 2])[-1]
        after = re.split(r"[.;!] |[。；]", line[found.end() :])[0]
        is_empty = found[0].endswith((":", "：")) and re.match(_NOTHING, line[found.end() :])
        if not (is_empty or re.search(_GENERAL, f"{before}{found[0][2:]}{after}")):
            return True
    return False


def heads_status(title: str) -> bool:
    """Whether a heading or lead-in is one like "Next steps"."""
    plain = _plain(title) if len(title) < 120 else ""
    return any(map(plain.__contains__, _ONGOING_PHRASES + _FOCUS_PHRASES)) and bool(re.fullmatch(_SECTION, plain))


def says_nothing(entry: str) -> bool:
    """ "None", a mere idea, a ticked box, or a template's placeholder."""
    return bool(re.match(_NOTHING, _plain(entry)))


def is_procedure(opening: str) -> bool:
    """Whether the steps that open so are those of a guide: "After the install:"."""
    return bool(re.match(r"(?i)\W*+(?:after|once|when|if|после|когда|если)\b.*:\W*$|.*(?:之后|完成后)[:：]$", opening))


def is_focus_file(stem: str) -> bool:
    return stem.lower().startswith(("active", "current", "текущ", "当前")) and bool(re.fullmatch(_FOCUS_FILE, stem))


def dated(text: str, file_text: str, updates_only: bool = False) -> date | None:
    """The day on which a text says that it was written, as opposed to a day that it only mentions."""
    lead = _UPDATED if updates_only else rf"(?:^\W*+|[(\[（]|{_UPDATED}|(?:status|статус|状态)\W{{1,4}})"
    return max(dates_in(_plain(text), file_text, after=lead), default=None)


def finished_word(label: str, replaced_only: bool = False) -> str | None:
    """The word by which a title or description calls its own note done or superseded."""
    if not any(map(label.lower().__contains__, _FINISHED_HINTS)):
        return None
    text = re.sub(_MARKUP, " ", re.sub(r"`[^`]*+`", "q", label[:500])).lower().strip()
    if re.search(_SUCCESSOR, text):
        return "superseded"
    has_more = re.search(_LEFT_OVER, text)
    words = _REPLACED if replaced_only or has_more else f"{_REPLACED}|{_DONE}"
    # The word stands alone, as a label. In "deprecated APIs" or "complete guide" it describes something else.
    alone = (
        rf"^\W*+(?:(?:status|статус|状态)\W++)?({words}){_WHEN} ?(?:$|[.:!,;)\]—–。：，）】]|- |\()"
        rf"|(?:[(\[（【—–✅]| -|(?:status|статус|状态) ?[:：])\W{{0,3}}(?:all |fully )?({words})"
        rf"{_WHEN} ?(?:[)\]）】]|\W*+$)"
    )
    if found := re.search(alone, text):
        is_partial = found[2] and re.search(_PART, text[: found.start()]) and re.fullmatch(_DONE, found[2])
        return None if is_partial else found[1] or found[2]
    if replaced_only or has_more or re.search(_PART, text):
        return None
    # Or it ends the first clause, as in "The importer is done".
    clause = re.split(r"[.;] |[。；，]| [—–-] ", text)[0]
    said = rf"(?:(?:^|\s)(?:is|fully|all|now) |(?<=[а-я\d]) (?=[а-я])|(?=已))({_DONE}){_WHEN}{_ASIDE}\W*+$"
    shouted = re.search(rf"\s({_DONE}|{_REPLACED}){_WHEN}{_ASIDE}\W*+$", clause)
    if shouted and shouted[1].isascii() and (shouted[1].upper() in label or re.search(r"\d{4}", shouted[0])):
        found = shouted
    else:
        found = re.search(said, clause)
    is_general = re.search(rf"{_GENERAL}|\b(?:how|what|before|after|as|mark\w*|как|что)\b", clause)
    return found[1] if found and not is_general else None
