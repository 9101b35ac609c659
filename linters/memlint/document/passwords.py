"""Find the passwords and keys that have no shape of their own, by the label or the command that they follow."""

import binascii
import re
from collections.abc import Iterator
from functools import cache

from memlint.document.password_values import is_handmade, is_random, is_real_password
from memlint.text.code import Span
from memlint.text.language import listed, with_words

# The patterns are tried only where one of these, or a language's label, stands.
_NEEDLES_IN_CODE = (b"pass", b"pwd", b"_pw", b"_key", b"-key", b" key", b"apikey", b"identified by")
_VALUE_HINT = r"[\d!#$%&+@^][A-Za-z]|[a-z][A-Z]++[a-z]{0,2}[A-Z\d]|[^\W\d]{3}[!@#$%&*+]?\d"

_NAME = (
    r"(?i)(?P<password>(?![a-z]){password: label}"  # In another script, Latin letters may follow it.
    r"|(?:{password: label}|pass|pwd|_pw|identified by)(?![a-z])(?:_(?:prod|dev|staging|\d))?)"
    r"|secret[_-]?key|{password: key label}|(?:(?<=api)[_ -]|api|(?<=app)_|(?<=tion)_)key"
)
_NOT_A_NAME = r"(?i){password: other name}[\W_]?$"
_OWNER = r"(?: {password: owner}\b|{password: before owner})(?: [\w.@`-]{1,40}+){1,5}"
_CLEAR_SIGNS = ("=", ":", "：", "＝", "=>", ":=", ">")
_LABEL_END = (
    r"""(?: ?[(（][^()（）\n]{1,30}[)）])?(?:\\?["'`]|\*\*|\]){0,2}[ \t]*+"""
    r"(?P<sign>=>|:=|[:=：＝>—–|]|- |(?:{password: is}|{password: equals})(?!(?<=[{letters}])\w)[:：]?)?"
    r"(?:\*\*)?[ \t]*+"
)
_VALUE = (
    r"""(?:\*\*)?(?:\\?(?P<quote>["'`])(?P<quoted>[!-~{letters}{capitals}]{8,200}?)\\?(?P=quote)"""
    r"""|[«“「]?(?P<bare>(?:(?!&\w+=|\*\*|\\[n"])[!#-&(-+\--:=?-_a-~{letters}{capitals}]){8,200}+))"""
)
# Blank lines, a code fence, and the marks of a quote or a list.
_TO_NEXT_LINE = r"(?:[|>]-?)?\r?\n[\s>]{0,40}+(?:(?:```|~~~)\w{0,12}\r?\n[\s>]{0,40}+)?(?:[-*+] )?"
_LINE_END = r"(?m)[*»”」]{0,2}[.。]?[ \t]*+(?:\r?$|[(（#]|<!--)"
_CLAUSE_END = r"(?m)[*»”」]{0,2}[ \t]*+(?:\r?$|[.,;)|（），。；、])"

_ARGUMENTS = r" (?:[^\n|;`]|(?<=\\)\n|(?<=\\\r)\n){0,200}?(?<=\s)"
_ARGUMENT = r"""["']?([^\s"'`，。；）]{8,200}+)"""
# Commands and connection strings that give a password by its place: text that must be there, and the pattern.
_BY_PLACE = (
    ("mysql", " -p", rf"\bmysql\w*+{_ARGUMENTS}-p{_ARGUMENT}"),
    ("mariadb", " -p", rf"\bmariadb[\w-]*+{_ARGUMENTS}-p{_ARGUMENT}"),
    ("login ", " -p", rf"\blogin{_ARGUMENTS}-p[ =]?{_ARGUMENT}"),
    ("mongo", " -p", rf"(?<![\w-])mongo(?:sh|dump|restore|export|import)?{_ARGUMENTS}-p ?{_ARGUMENT}"),
    ("sqlcmd", " -P", rf"sqlcmd{_ARGUMENTS}-P ?{_ARGUMENT}"),
    ("sshpass", " -p", rf"sshpass -p ?{_ARGUMENT}"),
    ("redis-cli", " -a", rf"redis-cli{_ARGUMENTS}-a {_ARGUMENT}"),
    ("curl ", "-u", rf"""curl{_ARGUMENTS}(?:-u|--user) ["']?[\w.@-]{{1,100}}+:{_ARGUMENT}"""),
    ("@tcp(", ":", r"\w:([^\s:]{8,200})@tcp\("),
    ("jdbc:oracle", "@", r"jdbc:oracle:\w++:\w++/([^\s@]{8,200}+)@"),
)
_AUTHORIZATION = (
    r"""(?ai)(?:bearer|authorization[\]"'`*]{0,3} ?[:=：,|]?[ "'`*]{0,4}(?:(?P<basic>basic)|token|api-?key))"""
    r"""[ \t]++[`"']?(?P<value>[\w.~+/|-]{12,2000}+={0,2})(?!…)"""
)
_TABLE_RULE = r"(?m)^[ \t>]*+\|?[ :]*+-++[ :]*+\|[-|: \t]*+\r?\n((?:[^\n|]*+\|.*+\n?)++)"
_CELL = r"(?:\\\||[^|\n])*+[|\n]?"
_SHORTEST_KEY, _SHORTEST_BEARER = 20, 16
_PASSWORD, _KEY = "a password", "a key"

Found = tuple[Span, str]  # where the value is, and what it is


def find_passwords(text: str) -> Iterator[Found]:
    """The passwords and keys in the text, in no order. They may overlap."""
    lower = text.encode("latin-1", "replace").lower()  # One byte a character, so offsets hold.
    labels = list(_label_starts(text, lower))
    for position in labels:
        # Most such words have nothing like a password after them, and the full pattern is slow to compile.
        if re.search(_VALUE_HINT, text[position : position + 160]):
            yield from _after_label(text, position)
    if labels and "|" in text:
        yield from _in_tables(text)
    if b"bearer" in lower or b"authorization" in lower:
        yield from _in_headers(text)
    for command, option, pattern in _BY_PLACE:
        if command in text and option in text:
            for match in re.finditer(pattern, text):
                value = match[1].rstrip(".,:;)")
                if is_random(value) or is_handmade(value):
                    yield (match.start(1), match.start(1) + len(value)), _PASSWORD


@cache
def _needles() -> tuple[set[bytes], set[str]]:
    """How labels start: those in ASCII, in lower case, and the others in each letter case."""
    in_ascii, others = set(_NEEDLES_IN_CODE), set[str]()
    for label in listed("password: label") + listed("password: key label"):
        if not label.isascii():
            others.update(form[:5] for form in (label, label.title(), label.upper()))
        elif not label.encode().startswith(_NEEDLES_IN_CODE):
            in_ascii.add(label.encode())
    return in_ascii, others


def _label_starts(text: str, lower: bytes) -> Iterator[int]:
    in_ascii, others = _needles()
    for needle in sorted(in_ascii):
        position = -1
        while (position := lower.find(needle, position + 1)) >= 0:
            yield position
    if not text.isascii():
        for word in sorted(others):
            position = -1
            while (position := text.find(word, position + 1)) >= 0:
                yield position


def _label_at(text: str, position: int) -> re.Match[str] | None:
    """The name of a password or a key that starts here. None for one such as `bypass` or `next_page_token`."""
    name = re.compile(with_words(_NAME)).match(text, position)
    lead = text[max(0, position - 30) : position]
    if name is None or re.search(with_words(_NOT_A_NAME), lead) or "PUBLIC_" in lead.rpartition(" ")[2]:
        return None
    return name


def _after_label(text: str, position: int) -> Iterator[Found]:
    """The value after the label that starts here, or after the words that say whose it is."""
    name = _label_at(text, position)
    if name is None:
        return
    ends = [name.end()]
    if owner := re.compile(with_words(_OWNER)).match(text, name.end()):
        ends += [name.end() + word.end() for word in re.finditer(r"\S+", owner[0])]
    for end in ends:
        if span := _assigned_value(text, name, end):
            yield span, _PASSWORD if name["password"] else _KEY
            return


def _assigned_value(text: str, name: re.Match[str], label_end: int) -> Span | None:
    """The secret that follows a label, on its line or alone on the next."""
    gap = re.compile(with_words(_LABEL_END)).match(text, label_end)
    assert gap  # All its parts are optional.
    sign = (gap["sign"] or "").strip()
    line_break = re.compile(_TO_NEXT_LINE).match(text, gap.end())
    match = re.compile(with_words(_VALUE)).match(text, (line_break or gap).end())
    if match is None:
        return None
    start = match.start("quoted" if match["quoted"] else "bare")
    value = match["quoted"] or match["bare"].rstrip(".:)")
    if start == label_end and text[start - 1].isascii():
        return None  # The rest of a longer name.
    if line_break:
        is_label = sign not in ("", "|", "=", ">") or _is_title(text, name.start(), label_end)
        if not is_label or not re.compile(_LINE_END).match(text, match.end()):
            return None
        sign = sign or ":"

    # As in "tests pass:", and the command that prints a folder.
    is_other_word = name[0].lower() in ("pass", "pwd") and text[name.start() - 1 : name.start()] != "_" and sign != "="
    if is_other_word and name[0].lower() == "pass":
        sign = ""
    is_option = text.endswith("--", 0, name.start())
    stands_alone = bool(match["quoted"] or is_option or re.compile(_CLAUSE_END).match(text, match.end()))
    is_given = bool(sign) or (label_end == name.end() and stands_alone)
    if name["password"] and is_given and is_handmade(value) and not (is_other_word and value.isalnum()):
        return start, start + len(value)
    return (start, start + len(value)) if _is_random_secret(value, sign, bool(name["password"])) else None


def _is_title(text: str, start: int, end: int) -> bool:
    """Whether the label is in a heading, in bold, or all that its line holds."""
    lead = text[max(0, start - 60) : start].rpartition("\n")[2]
    return lead.startswith("#") or text.startswith("**", end) or not lead.strip("-* ")


def _is_random_secret(value: str, sign: str, is_password: bool) -> bool:
    """Whether a value is a secret. Unless `sign` clearly assigns, one that looks like a commit id or a name is not."""
    if not (is_password or (sign and len(value) >= _SHORTEST_KEY)):
        return False
    if sign not in _CLEAR_SIGNS + listed("password: equals"):
        return value not in (value.lower(), value.upper()) and not value.isalpha() and is_random(value)
    return (sign == "=" or not re.fullmatch(r"[0-9a-f]{7,12}|[0-9a-f]{40}", value)) and is_random(value)


def _in_tables(text: str) -> Iterator[Found]:
    """The values in the columns that are headed by a label."""
    for table in re.finditer(_TABLE_RULE, text):
        header_start = text.rfind("\n", 0, max(0, table.start() - 1)) + 1
        kinds = [_column_kind(cell[0]) for cell in _cells(text, header_start, table.start())]
        if not any(kinds):
            continue
        for row in re.compile(".+").finditer(text, *table.span(1)):
            for kind, cell in zip(kinds, _cells(text, *row.span()), strict=False):
                if kind:
                    yield from _in_cell(cell, kind)


def _cells(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    opening = re.compile(r"[ \t>]*+\|").match(text, start, end)
    return re.compile(_CELL).finditer(text, opening.end() if opening else start, end)


def _column_kind(title: str) -> str | None:
    """What a column holds, by its title. "Password hash" and "Token id" hold no secret."""
    title = title[:80].strip("|*` \t\r\n")
    for position in sorted(_label_starts(title, title.encode("latin-1", "replace").lower())):
        name = _label_at(title, position)
        if name is None or title.lower() == "pass":
            continue
        if re.fullmatch(rf"s?(?:{with_words(_OWNER)})?(?: ?[(（/].*)?", title[name.end() :]) or not name[0].isascii():
            return _PASSWORD if name["password"] else _KEY
    return None


def _in_cell(cell: re.Match[str], kind: str) -> Iterator[Found]:
    """A cell's value stands alone, before a remark in brackets, or after a user's name and a slash."""
    match = re.match(rf"\s*+(?:\S++ / )?{with_words(_VALUE)}[*»”」]{{0,2}}\s*+(?:\|?$|[(（]|<!--)", cell[0])
    if match is None:
        return
    part = "quoted" if match["quoted"] else "bare"
    is_password = kind == _PASSWORD
    if _is_random_secret(match[part], ":", is_password) or (is_password and is_handmade(match[part])):
        yield (cell.start() + match.start(part), cell.start() + match.end(part)), kind


def _in_headers(text: str) -> Iterator[Found]:
    """The values of HTTP's `Authorization` header."""
    for match in re.finditer(_AUTHORIZATION, text):
        value = match["value"].rstrip(".|")
        if match["value"].endswith("..."):
            continue
        span = match.start("value"), match.start("value") + len(value)
        if match["basic"]:
            if _is_basic_login(value):
                yield span, _PASSWORD
        # A signed web token is known by its shape, which tells a whole one from a sample.
        elif len(value) >= _SHORTEST_BEARER and not value.startswith("eyJ") and is_random(value):
            yield span, "a bearer token"


def _is_basic_login(value: str) -> bool:
    try:
        user, _, password = binascii.a2b_base64(value, strict_mode=True).decode().partition(":")
    except ValueError:
        return False
    return " " not in password and is_real_password(user, password, "")
