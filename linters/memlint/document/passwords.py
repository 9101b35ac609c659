"""Find passwords, which have no shape of their own: by the name that they are given, and by looking random."""

import re
from collections.abc import Iterator

from memlint.document.edits import Span

# The patterns are tried only where one of these stands.
_ENGLISH = (b"pass", b"pwd", b"_pw", b"secret", b"token", b"_key", b"-key", b" key", b"apikey", b"identified by")
_OTHER = ("парол", "Парол", "ПАРОЛ", "токен", "Токен", "密码", "密碼", "口令", "密钥", "密鑰")
_NAME = (
    r"(?i)(?P<password>(?:pass(?:w(?:or)?d|phrase)?|pwd|_pw|identified by)(?![a-z])(?:_(?:prod|dev|staging|\d))?"
    r"|парол(?:ь|ем)|密[码碼]|口令)"
    r"|secret(?:[_-]?key)?|token|(?:(?<=api)[_ -]|api|(?<=app)_|(?<=tion)_)key|токен|密[钥鑰]"
)
# The words that say whose it is, as in "the password for the staging database".
_OWNER = r"(?: (?:for|of|to|on)\b|(?<=[ьмн]))(?: [\w.@`-]{1,40}+){1,3}"
_ASSIGNED = (
    r"""(?: ?[(（][^()（）\n]{1,30}[)）])?(?:\\?["'`]|\*\*|\]){0,2}"""
    r"(?P<sign>[ \t]*(?:=>|:=|[:=：＝>])|[ \t]*(?:[—–|是为為]|[改设設][为為成]|- |is:? |was |set to |это ))?"
    r"""(?:\*\*)?[ \t]*(?:\*\*)?(?:\\?(?P<quote>["'`])(?P<quoted>[!-~]{8,200}?)\\?(?P=quote)"""
    r"""|[«“「]?(?P<bare>(?:(?!&\w+=|\*\*|\\[n"])[!#-&(-+\--:=?-_a-~]){8,200}+))"""
)
# Commands and connection strings that give a password by its place.
_BY_PLACE = (
    ("mysql", r"""\bmysql\w*+ [^\n|;]{0,200}?(?<= )-p["']?([^\s"'`]{8,200}+)"""),
    ("sshpass", r"""sshpass -p ?["']?([^\s"'`]{8,200}+)"""),
    ("redis-cli", r"""redis-cli [^\n|;]{0,200}?(?<= )-a ["']?([^\s"'`]{8,200}+)"""),
    ("curl ", r"""curl [^\n|;]{0,200}?(?<= )(?:-u|--user) ["']?[\w.@-]{1,100}+:([^\s"'`]{8,200}+)"""),
    ("@tcp(", r"\w:([^\s:]{8,200})@tcp\("),
    ("jdbc:oracle", r"jdbc:oracle:\w++:\w++/([^\s@]{8,200}+)@"),
)
_SHORTEST_KEY = 20
_NOT_A_VALUE = (
    # A variable, a template, a path, an address, a call, or a hash of a password.
    r"^(?:\$[\w:.]++$|\$[{(]|\$\w++\$|%\w++%|[%#]?[{(\[<]|[~.]*+/|[A-Z]:\\|0x|\w++://|[a-z_.]{3,}+[(\[]|\w++\$\d++\$)"
    r"|^[\w.+-]++@[\w-]++\.[a-z.]++$|^(?:arn|vault|env|file|sha\d++|enc|pk)[:_]|\.(?:txt|env|json|ya?ml|pem|md|[jt]sx?|py)\b"
    r"|example|sample|dummy|fake|placeholder|redacted|change.?(?:me|it)|your|xxxx|\*\*\*|\.\.\.|^test|[_-]test"
    r"|p[a@4][s$5]{2}w[o0]?rd|s[e3]cr[e3]t|qwerty|1q2w3e|1qaz|a1b2c3|abc123|abcdef|12345|^\d{4}-\d\d-\d\d|^v?\d++\.\d"
)
_NOT_A_NAME = (
    r"(?i)(?:by|com|sur|page|next|public|publishable|csrf|sync|continuation|cursor|example|test|fake|dummy)[\W_]?$"
)
_TERMS = r"(?i:(?:sha|aes|rsa|[hre]s|base|utf|md|pbkdf|argon|oauth|ed|x)-?\d++(?:id)?|[bs]crypt|k8s|i18n|e2e|2fa)"
_WORD = (
    r"(?:(?:[bcfgps]l|[bcdfgpt]r|s[ckmnptw]r?|[cpstw]h|qu|[b-df-hj-npr-tvw])?(?:[aeiouy]|[aeo][aeiou]|i[aeo]|u[aei])"
    r"(?:[lnrs][cdgkpt]|c[hkt]|[st]h|xt?|[bdfgk-nprstw])?)+s?"
)


def find_passwords(text: str) -> Iterator[tuple[Span, str]]:
    """Each with what it is."""
    for position in _name_starts(text):
        # Most such words have nothing like a password after them, and the full pattern is slow to compile.
        if re.search(r"[\d!#$%&+@^][A-Za-z]|[a-z][A-Z]++[a-z]{0,2}[A-Z\d]", text[position : position + 120]):
            yield from _assigned_at(text, position)
    for needle, pattern in _BY_PLACE:
        for match in re.finditer(pattern, text) if needle in text else ():
            if _is_random(match[1]):
                yield match.span(1), "a password"


def _name_starts(text: str) -> Iterator[int]:
    lower = text.encode("latin-1", "replace").lower()  # One byte a character, so offsets hold.
    for needle in _ENGLISH:
        position = -1
        while (position := lower.find(needle, position + 1)) >= 0:
            yield position
    for word in () if text.isascii() else _OTHER:
        position = -1
        while (position := text.find(word, position + 1)) >= 0:
            yield position


def _assigned_at(text: str, position: int) -> Iterator[tuple[Span, str]]:
    name = re.compile(_NAME).match(text, position)
    lead = text[max(0, position - 30) : position]
    if name is None or re.search(_NOT_A_NAME, lead) or "PUBLIC_" in lead.rpartition(" ")[2]:
        return
    owner = re.compile(_OWNER).match(text, name.end())
    ends = [name.end(), *(name.end() + word.end() for word in re.finditer(r"\S+", owner[0] if owner else ""))]
    for end in ends:
        if match := re.compile(_ASSIGNED).match(text, end):
            start = match.start("quoted" if match["quoted"] else "bare")
            value, sign = match["quoted"] or match["bare"].rstrip(".:)"), (match["sign"] or "").strip()
            is_apart = start > end or not text[start - 1].isascii()
            if name[0].lower() == "pass" and not lead.endswith("_") and sign != "=":
                sign = ""  # As in "tests pass:".
            if is_apart and _is_secret(value, sign, bool(name["password"])):
                yield (start, start + len(value)), "a password" if name["password"] else "a key"
                return


def _is_secret(value: str, sign: str, is_password: bool) -> bool:
    """The less `sign` is an assignment, the less the value may look like a commit's id or a name."""
    if not (is_password or (sign and len(value) >= _SHORTEST_KEY)):
        return False
    if sign not in ("=", ":", "：", "＝", "=>", ":=", ">", "是", "为", "為"):
        return value not in (value.lower(), value.upper()) and not value.isalpha() and _is_random(value)
    return (sign == "=" or not re.fullmatch(r"[0-9a-f]{7,12}|[0-9a-f]{40}", value)) and _is_random(value)


def _is_random(value: str) -> bool:
    """It changes often between small letters, capitals, digits and signs, and little of it can be pronounced."""
    if len(value) < 8 or len(set(value)) < 6 or re.search(_NOT_A_VALUE, value, re.IGNORECASE):
        return False
    parts = re.split(r"[-_./:]", value)
    if len(parts) > 1 and max(map(len, parts)) < 8 and value in (value.lower(), value.upper()):
        return False  # A name such as `db-eu1-v2`.
    rest = re.sub(_TERMS, "-", value)
    pieces = re.findall(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++|[^\w./:-]++", rest)
    noise = [piece for piece in pieces if not _is_word(piece[:20].lower())]
    # Three pieces are enough only for a number between letters that spell nothing.
    changes_often = len(noise) >= 4 or (len(noise) == 3 and bool(re.fullmatch(r"[A-Za-z]+\d+[A-Za-z]+", value)))
    has_letters = sum(map(str.isalpha, value)) >= 3
    return has_letters and changes_often and 2 * sum(map(len, noise)) > sum(map(len, pieces))


def _is_word(letters: str) -> bool:
    """By English syllables, or for a long one by its share of vowels."""
    if len(letters) >= 6 and 3 * len(re.findall("[aeiou]", letters)) >= len(letters):
        return True
    return len(letters) >= 3 and bool(re.fullmatch(_WORD, letters))
