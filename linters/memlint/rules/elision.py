"""Tell a placeholder for left-out text from a remark that some things stay the same."""

import re

_REST = (
    r"(?:the )?(?:all )?(?:rest|remainder|remaining|other|previous|existing|earlier|original|everything else|same"
    r"|content|sections?|entries|unchanged)\b"
)
_SAME = (
    r"(?:unchanged|as before|as above|as is|the same|omitted|truncated|preserved|not shown|(?:goes?|continues?) here"
    r"|remains?|kept)"
)
_PART = r"(?:file|contents?|document|notes?|list|sections?|entries|items|lines|memory|text|code)"
_REST_RU = r"(?:вс[её] )?(?:остальн|проч|предыдущ|существующ|содержим|далее|дальше)\w*"
_SAME_RU = r"(?:без изменени\w|как раньше|как прежде|как было|не измен\w+|не меня\w+|опущен\w*|прежни\w+|сохранен\w*)"
_PART_RU = r"(?:раздел|секци|запис|содерж|файл|документ|текст|пункт|заметк|част|строк)\w*"
_REST_ZH = r"(?:其[余餘他它]|以[下上]|[后後][续續面]|之前|前面|原有|[现現]有|剩[余餘]|此[处處])"
_SAME_ZH = r"(?:不[变變]|省略|同上|同前|未[变變改]|原[样樣])"
_PART_ZH = r"(?:[内內]容|部分|章[节節]|[条條]目|文[件档檔]|[记記][录錄])"

# Plain enough with no bracket at all, since it speaks of the text itself.
_NAMES_THE_TEXT = (
    rf"{_REST}(?: of)?(?: the| this)? {_PART}(?: is| are| stays?)?(?: {_SAME}){{1,2}}(?: for brevity)?"
    rf"|{_REST_RU}(?: {_PART_RU}){{1,2}}(?: оста\w+)? {_SAME_RU}"
    rf"|{_REST_ZH}的?{_PART_ZH}(?:保持|均|已)?{_SAME_ZH}"
)
# Round brackets also hold ordinary remarks, so the words must have no subject but the text.
_IN_ROUND_BRACKETS = (
    rf"{_NAMES_THE_TEXT}"
    rf"|{_REST}(?: (?:of|the|this|is|are|stays?|left|above|below|{_PART}))*+(?: {_SAME}){{1,2}}(?: for brevity)?"
    rf"|(?:the )?(?:rest|remainder) of (?:the )?{_PART}|(?:existing|previous|unchanged) {_PART}(?: here)?"
    r"|(?:omitted|truncated) for brevity"
    rf"|{_REST_RU}(?: оста\w+)? {_SAME_RU}|{_REST_ZH}(?:保持|均|已)?{_SAME_ZH}"
)
_CLEARLY_MARKED = (
    rf"{_IN_ROUND_BRACKETS}|(?:keep |\d+ )?{_REST}.{{0,60}}?\b{_SAME}(?: \w+){{0,3}}"
    rf"|(?:keep (?:the )?|no changes to (?:the )?)?(?:existing|previous|earlier|remaining|other) {_PART}"
    rf"|\d+ (?:more|other) {_PART}(?: {_SAME})?|unchanged|truncated|omitted|snip|без изменений|省略|不[变變]"
    rf"|{_REST_RU}.{{0,60}}?{_SAME_RU}|{_REST_ZH}.{{0,20}}?{_SAME_ZH}.{{0,8}}"
)


def is_elision(line: str) -> bool:
    if "](" in line:
        return False
    marked = line.lower().lstrip(" \t>*_#/-").rstrip(" \t*_")
    words = re.sub(r"[,:;()…]|\.\.\.", "", marked.lstrip("[{(（【<!-. ").rstrip(" ->]})）】.。"))
    if "..." in marked or "…" in marked or (marked[0] in "[{【<" and marked[-1] in "]}】>"):
        pattern = _CLEARLY_MARKED
    elif marked[0] in "(（":
        continues_an_entry = line[0] in " \t" and line.lstrip()[0] in "(（"
        pattern = _NAMES_THE_TEXT if continues_an_entry else _IN_ROUND_BRACKETS
    elif line.lstrip()[:2] in ("- ", "* "):
        return False
    else:
        pattern = _NAMES_THE_TEXT
    return bool(re.fullmatch(pattern, " ".join(words.split())))
