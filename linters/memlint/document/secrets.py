"""Find tokens, keys and passwords, and hide them in any text that leaves memlint."""

import contextlib
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from memlint.document.source import Span, decode
from memlint.errors import Unreadable

HIDDEN = "[secret]"

# What it is, text without which it cannot occur, and its pattern; group 1, if any, is the secret part.
_TOKENS = (
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}+"),
    ("a GitHub token", ("github_pat_",), r"github_pat_\w{40,}+"),
    ("a GitLab token", ("glpat-", "glrt-", "gldt-"), r"gl(?:pat|rt|dt)-[\w-]{20,}+"),
    ("an AWS access key", ("AKIA", "ASIA"), r"(?:AKIA|ASIA(?=[A-Z]{0,15}\d))[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("an API key", ("sk-",), r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{30,}+|[A-Za-z0-9]{32,}+)"),
    ("a Stripe key", ("k_live_", "whsec_"), r"(?:[sr]k_live|whsec)_[A-Za-z0-9]{20,}+"),
    ("a Slack token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{20,}+"),
    ("a Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/T\w{6,14}/B\w{6,14}/(\w{20,}+)"),
    ("a Discord webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d{15,22}/([\w-]{50,}+)"),
    ("a Google API key", ("AIza",), r"AIza[\w-]{35}"),
    ("a Google OAuth secret", ("GOCSPX-",), r"GOCSPX-[\w-]{24,}+"),
    ("a Telegram bot token", (":AA",), r"(?:bot)?(\d{8,12}:AA[\w-]{30,}+)"),
    ("an npm token", ("npm_",), r"npm_[A-Za-z0-9]{36,}+"),
    ("a PyPI token", ("pypi-Ag",), r"pypi-Ag[\w-]{50,}+"),
    ("a Hugging Face token", ("hf_",), r"hf_[A-Za-z0-9]{34,}+"),
    ("a Groq key", ("gsk_",), r"gsk_[A-Za-z0-9]{48,}+"),
    ("a SendGrid key", ("SG.",), r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("a DigitalOcean token", ("dop_v1_",), r"dop_v1_[a-f0-9]{64}"),
    ("a Docker token", ("dckr_pat_",), r"dckr_pat_[\w-]{27,}+"),
    ("a Yandex token", ("y0_", "AQVN"), r"y0_[\w-]{50,}+|AQVN[\w-]{35,}+"),
    ("an Alibaba Cloud key", ("LTAI",), r"LTAI[A-Za-z0-9]{16,22}(?![A-Za-z0-9])"),
    ("a Tencent Cloud key", ("AKID",), r"AKID[A-Za-z0-9]{32}(?![A-Za-z0-9])"),
    ("an API key", ("xai-", "pplx-", "tvly-", "r8_"), r"(?:xai-|pplx-|tvly-(?:dev-)?|r8_)[A-Za-z0-9]{32,}+"),
    ("an API key", ("lin_api_", "ntn_", "sbp_", "shpat_"), r"(?:lin_api|ntn|sbp|shpat)_[A-Za-z0-9]{32,}+"),
    ("a Google access token", ("ya29.",), r"ya29\.[\w.-]{50,}+"),
    ("a Vault token", ("hvs.",), r"hvs\.[\w-]{24,}+"),
    ("an Atlassian token", ("ATATT3",), r"ATATT3[\w=-]{100,}+"),
    ("a Grafana token", ("glsa_",), r"glsa_[A-Za-z0-9]{32}_[a-f0-9]{8}"),
    ("an Azure storage key", ("AccountKey=",), r"AccountKey=([A-Za-z0-9+/]{86}==)"),
    ("an age key", ("AGE-SECRET",), r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    ("a signed web token", (".eyJ",), r"(?<!-)eyJ[\w-]{10,999}+\.eyJ[\w-]{10,}+\.[\w-]{30,}+"),
)
# Each of those has this long a run of word characters, not far from its start.
_RUN = b"w" * 16
_LONGEST_LEAD = 64
_WORD_BYTES = bytes(ord("w" if byte < 128 and (chr(byte).isalnum() or byte in b"_-") else " ") for byte in range(256))
# Slashes can break this one's runs.
_AWS_SECRET = (
    "an AWS secret key",
    ("ccess_k", "CCESS_K", "ccess K", "ccess k", "ccessK"),
    r"(?i:(?:aws[_ ]?)?secret[_ ]?access[_ ]?key)\W{1,6}([A-Za-z0-9/+]{40})",
)
# Not inside a word, unless that is an escape such as `\n` or `%20`.
_TOKEN_START = r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_KEY_HEADER = r"-----BEGIN (?:[A-Z0-9]{2,12} ){0,2}PRIVATE KEY(?: BLOCK)?-----"
_KEY_GAP = r"(?:[\s>\"']|\\[rn])"
_PRIVATE_KEY = (
    rf"{_KEY_HEADER}(?:{_KEY_GAP}{{1,99}}+[A-Za-z-]{{4,12}}: [^\n\\]{{1,80}}+){{0,3}}{_KEY_GAP}{{0,99}}+"
    rf"([A-Za-z0-9+/=]{{20,}}+(?:{_KEY_GAP}{{1,99}}+(?:[A-Za-z0-9+/=]{{16,}}+|[\w+/=]++(?={_KEY_GAP}{{1,99}}+--)))*+)"
)
_URL_PASSWORD = r"://([^\s:/?#]{0,100}+):([^\s/]{1,200})@(\[[\w:]{2,45}\]|[\w.-]{1,255})"
_PLACEHOLDER = (
    r"(?i)example|sample|dummy|placeholder|redacted|change.?(?:me|it)|your[_-]|xxxx|\*\*\*|\.\.\.|…"
    r"|^[$%<{\[(]|[<>{}]|парол|密码|密碼"
)
_STOCK_PASSWORD = (
    r"(?i)(?:my|db|the|some|app|test|dev|super|top|api)?[_-]?"
    r"(?:pass(?:w(?:or)?d)?|p@ssw[o0]rd|pwd?|secret|token|key|pat)\d{0,3}"
)
_STOCK_WORDS = frozenset(
    {"x-oauth-basic", "postgres", "guest", "admin", "root", "test", "bar", "dev", "redis", "mysql"}
)
_DEMO_TOKEN_END = "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c"  # the signature in every tutorial on web tokens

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


class Credential(NamedTuple):
    start: int
    end: int
    kind: str


class Leak(NamedTuple):
    """A credential in a file that may have no text to point into."""

    line: int
    kind: str
    value: str


def find_credentials(text: str) -> list[Credential]:
    """The credentials in order, never overlapping. Placeholders and documentation samples are left out."""
    found = [*_tokens(text, _TOKENS, _around_long_words(text)), *_tokens(text, [_AWS_SECRET], text)]
    if "PRIVATE KEY" in text:
        keys = (key for key in re.finditer(_PRIVATE_KEY, text) if len(set(key[1])) > 8)
        found += [Credential(*key.span(1), "a private key") for key in keys]
    if "://" in text and "@" in text:
        urls = (url for url in re.finditer(_URL_PASSWORD, text) if _is_real_password(url[1], url[2], url[3]))
        found += [Credential(*url.span(2), "a password in a URL") for url in urls]
    shaped = sorted(found)
    found += [Credential(*span, kind) for span, kind in _find_passwords(text) if not _starts_in(span, shaped)]
    apart: list[Credential] = []
    for credential in sorted(found):
        if apart and credential.start < apart[-1].end:
            apart[-1] = apart[-1]._replace(end=max(apart[-1].end, credential.end))
        else:
            apart.append(credential)
    return apart


def credentials_in_bytes(data: bytes) -> list[Leak]:
    """The credentials of a file in any encoding, in a mix of several, or damaged."""
    # A credential is ASCII, so without the zero bytes of UTF-16 it shows in all of them.
    texts = [data.replace(b"\0", b"").decode("utf-8", "replace").replace("\r\n", "\n")]
    with contextlib.suppress(Unreadable):
        source = decode(data)
        texts = [source.text] if source.encoding == "utf-8" and "\0" not in source.text else [source.text, *texts]
    leaks: list[Leak] = []
    for text in texts:
        seen, line, position = {leak.value for leak in leaks}, 1, 0
        for start, end, kind in find_credentials(text):
            line, position = line + text.count("\n", position, start), start
            if text[start:end] not in seen:
                leaks.append(Leak(line, kind, text[start:end]))
    return leaks


def redact(text: str, credentials: list[Credential] | None = None) -> str:
    """`text` with each credential replaced, line by line, so that line numbers still hold."""
    parts, position = [], 0
    for start, end, _ in find_credentials(text) if credentials is None else credentials:
        parts += [text[position:start], "\n".join([HIDDEN] * (text.count("\n", start, end) + 1))]
        position = end
    return "".join([*parts, text[position:]]) if parts else text


def _starts_in(span: Span, credentials: list[Credential]) -> bool:
    """Whether one of the sorted `credentials` starts in the range. A match by shape wins over one by name."""
    index = bisect_left(credentials, span[0], key=lambda credential: credential.start)
    return index < len(credentials) and credentials[index].start < span[1]


def _tokens(text: str, shapes: Iterable[tuple[str, tuple[str, ...], str]], suspects: str) -> Iterator[Credential]:
    """A shape's pattern is tried only if one of its needles is in `suspects`."""
    for kind, needles, pattern in shapes if suspects else ():
        for needle in needles:
            if needle in suspects:
                for match in re.finditer(rf"{_TOKEN_START}(?:{pattern})", text):
                    if not _is_made_up(match[match.lastindex or 0]):
                        yield Credential(*match.span(match.lastindex or 0), kind)
                break


def _around_long_words(text: str) -> str:
    """The only parts that can hold the start of a token: far less to search than the whole."""
    marks = text.encode("latin-1", "replace").translate(_WORD_BYTES) + b" "
    parts, end = [], 0
    while (run := marks.find(_RUN, end)) >= 0:
        start, end = max(end, run - _LONGEST_LEAD), marks.find(b" ", run)
        parts.append(text[start:end])
    return "".join(parts)


def _is_made_up(token: str) -> bool:
    tail = token[-200:]
    repeats = sum(left == right for left, right in pairwise(tail))
    worded = re.search(r"(?i)example|placeholder|redacted|your[_-]|x{6}", tail) or re.fullmatch(
        r"(?:[a-z]{2,12}-){4,}+\w{1,12}", tail
    )
    return bool(worded) or repeats > len(tail) // 2 or len(set(tail)) < 8 or token.endswith(_DEMO_TOKEN_END)


def _is_real_password(user: str, password: str, host: str) -> bool:
    if password == user or len(password) < 4 or password.lower() in _STOCK_WORDS or len(set(password)) == 1:
        return False
    if re.match(r"\d{2,5}[?#,;)\]（，、。]", password) and ("." in user or user == "localhost" or "=" in password):
        return False  # A port, and an address further on.
    # `host:8080@…` is a port, `image:tag@sha256:…` a digest, and `DB_PASSWORD` a variable's name.
    if host == "sha256" or re.fullmatch(
        r"\d{2,5}|[A-Z]+(?:_[A-Z]+)+|PASSWORD|TOKEN|[a-z]+[_-](?:password|token)", password
    ):
        return False
    return not re.search(_PLACEHOLDER, password) and not re.fullmatch(_STOCK_PASSWORD, password)


def _find_passwords(text: str) -> Iterator[tuple[Span, str]]:
    """The passwords in the text, each with its description."""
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
    """Whether a value is a secret. Unless `sign` clearly assigns, one that looks like a commit id or a name is not."""
    if not (is_password or (sign and len(value) >= _SHORTEST_KEY)):
        return False
    if sign not in ("=", ":", "：", "＝", "=>", ":=", ">", "是", "为", "為"):
        return value not in (value.lower(), value.upper()) and not value.isalpha() and _is_random(value)
    return (sign == "=" or not re.fullmatch(r"[0-9a-f]{7,12}|[0-9a-f]{40}", value)) and _is_random(value)


def _is_random(value: str) -> bool:
    """Whether it often switches between small letters, capitals, digits and signs, and is hard to pronounce."""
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
    """Whether it looks like a word: by English syllables, or for a long one by its share of vowels."""
    if len(letters) >= 6 and 3 * len(re.findall("[aeiou]", letters)) >= len(letters):
        return True
    return len(letters) >= 3 and bool(re.fullmatch(_WORD, letters))
