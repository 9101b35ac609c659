"""Find tokens, keys and passwords, and hide them in any text that leaves memlint."""

import contextlib
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from memlint.document.known_secrets import known_secrets, occurrences, telling_values
from memlint.document.password_values import is_real_password
from memlint.document.passwords import find_passwords
from memlint.document.source import decode
from memlint.errors import Unreadable
from memlint.text.code import Span

HIDDEN = "[secret]"
REPEAT = "a secret that the store has elsewhere"  # the kind of a value that is only known from another place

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
_DEMO_TOKEN_END = "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c"  # the signature in every tutorial on web tokens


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
    """All that must be hidden, in order and never overlapping: what is detected, and each repeat of a known value."""
    return with_repeats(text, detect_credentials(text))


def with_repeats(text: str, detected: list[Credential]) -> list[Credential]:
    values = known_secrets()
    if detected:
        own = telling_values(text[start:end] for start, end, _ in detected)
        values = values if own <= values else values | own
    if not values:
        return detected
    return _merged(detected + [Credential(*span, REPEAT) for span in occurrences(text, values)])


def detect_credentials(text: str) -> list[Credential]:
    """Those that a shape or a label gives away, in order. Placeholders and documentation samples are left out."""
    found = [*_tokens(text, _TOKENS, _around_long_words(text)), *_tokens(text, [_AWS_SECRET], text)]
    if "PRIVATE KEY" in text:
        keys = (key for key in re.finditer(_PRIVATE_KEY, text) if len(set(key[1])) > 8)
        found += [Credential(*key.span(1), "a private key") for key in keys]
    if "://" in text and "@" in text:
        urls = (url for url in re.finditer(_URL_PASSWORD, text) if is_real_password(url[1], url[2], url[3]))
        found += [Credential(*url.span(2), "a password in a URL") for url in urls]
    shaped = sorted(found)
    found += [Credential(*span, kind) for span, kind in find_passwords(text) if not _starts_in(span, shaped)]
    return _merged(found)


def _merged(credentials: list[Credential]) -> list[Credential]:
    """In order, with those that overlap joined. A detected one gives its kind to a repeat."""
    apart: list[Credential] = []
    for credential in sorted(credentials):
        if apart and credential.start < apart[-1].end:
            last = apart.pop()
            kind = credential.kind if last.kind == REPEAT else last.kind
            credential = Credential(last.start, max(last.end, credential.end), kind)
        apart.append(credential)
    return apart


def credentials_in_bytes(data: bytes) -> list[Leak]:
    """The credentials of a file in any encoding, in a mix of several, or damaged."""
    # Nearly every credential is ASCII, so without the zero bytes of UTF-16 it shows in all of them.
    texts = [data.replace(b"\0", b"").decode("utf-8", "replace").replace("\r\n", "\n")]
    with contextlib.suppress(Unreadable):
        source = decode(data)
        texts = [source.text] if source.encoding == "utf-8" and "\0" not in source.text else [source.text, *texts]
    leaks: list[Leak] = []
    for text in texts:
        seen, line, position = {leak.value for leak in leaks}, 1, 0
        for start, end, kind in detect_credentials(text):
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
