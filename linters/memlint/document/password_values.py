"""Tell a password or a key from the placeholders, variables and names that stand in the same places."""

import re

from memlint.text.language import listed, with_words

_PLACEHOLDER = r"(?i){password: placeholder}|xxxx|\*\*\*|\.\.\.|…|^[$%<{\[(]|[<>{}]"
_STOCK_PASSWORD = (
    r"(?i)(?:my|db|the|some|app|test|dev|super|top|api)?[_-]?"
    r"(?:pass(?:w(?:or)?d)?|p@ssw[o0]rd|pwd?|secret|token|key|pat)\d{0,3}"
)
_STOCK_WORDS = frozenset(
    {"x-oauth-basic", "postgres", "guest", "admin", "root", "test", "bar", "dev", "redis", "mysql"}
)
_NOT_A_VALUE = (
    # A variable, a template, a path, an address, a call, or a hash of a password.
    r"^(?:\$[\w:.]++$|\$[{(]|\$\w++\$|%\w++%|[%#]?[{(\[<]|[~.]*+/|[A-Z]:\\|0x|\w++://|[a-z_.]{3,}+[(\[]|\w++\$\d++\$)"
    r"|^[\w.+-]++@[\w-]++\.[a-z.]++$|^(?:arn|vault|env|file|sha\d++|enc|pk)[:_]|\.(?:txt|env|json|ya?ml|pem|md|[jt]sx?|py)\b"
    r"|example|sample|dummy|fake|placeholder|redacted|change.?(?:me|it)|your|xxxx|\*\*\*|\.\.\.|^test|[_-]test"
    r"|p[a@4][s$5]{2}w[o0]?rd|s[e3]cr[e3]t|qwerty|1q2w3e|1qaz|a1b2c3|abc123|abcdef|12345|^\d{4}-\d\d-\d\d|^v?\d++\.\d"
)
_TERMS = r"(?i:(?:sha|aes|rsa|[hre]s|base|utf|md|pbkdf|argon|oauth|ed|x)-?\d++(?:id)?|[bs]crypt|k8s|i18n|e2e|2fa)"
_WORD = (
    r"(?:(?:[bcfgps]l|[bcdfgpt]r|s[ckmnptw]r?|[cpstw]h|qu|[b-df-hj-npr-tvw])?(?:[aeiouy]|[aeo][aeiou]|i[aeo]|u[aei])"
    r"(?:[lnrs][cdgkpt]|c[hkt]|[st]h|xt?|[bdfgk-nprstw])?)+s?"
)
_WORD_AND_NUMBER = (
    r"(?P<words>[^\W\d_]{3,24})(?P<inner>[!@#$%&*+_]?)(?P<number>\d{1,8})(?P<tail>[!@#$%&*+?]{0,3})"
    r"|(?=.*[a-z])(?=.*[A-Z])(?=.*[A-Za-z]\d[A-Za-z])[A-Za-z\d]++[!#%&*][A-Za-z\d!#%&*]*+"
)


def is_real_password(user: str, password: str, host: str) -> bool:
    """Whether what stands between a user and a host is a password, and no sample, port or variable."""
    if password == user or len(password) < 4 or password.lower() in _STOCK_WORDS or len(set(password)) == 1:
        return False
    if re.match(r"\d{2,5}[?#,;)\]（，、。]", password) and ("." in user or user == "localhost" or "=" in password):
        return False  # A port, and an address further on.
    # `host:8080@…` is a port, `image:tag@sha256:…` a digest, and `DB_PASSWORD` a variable's name.
    if host == "sha256" or re.fullmatch(
        r"\d{2,5}|[A-Z]+(?:_[A-Z]+)+|PASSWORD|TOKEN|[a-z]+[_-](?:password|token)", password
    ):
        return False
    return not re.search(with_words(_PLACEHOLDER), password) and not re.fullmatch(_STOCK_PASSWORD, password)


def is_handmade(value: str) -> bool:
    """Whether it is a password as people make them up: words with a number or a sign, such as a season and a year."""
    match = re.fullmatch(_WORD_AND_NUMBER, value)
    if match is None or _is_ruled_out(value):
        return False
    if match["words"] is None:  # Digits stand in for letters.
        return True
    has_sign = bool(match["inner"].strip("_") or match["tail"])
    is_name = match["words"].isupper() or (match["inner"] == "_" and match["words"].islower())
    if not has_sign and (is_name or len(match["number"]) < 2):
        return False
    words = [word.lower() for word in re.findall(r"[A-Z]?[^A-Z]++|[A-Z]+(?![a-z])", match["words"])]
    if words[-1] in listed("password: numbered") or re.search(f"(?:^|(?=[A-Z])){_TERMS}$", value):
        return False
    is_sample = re.fullmatch(with_words("(?i){password: sample}+"), match["words"]) and match["number"] in "1234567"
    return not is_sample


def _is_ruled_out(value: str) -> bool:
    return len(value) < 8 or len(set(value)) < 6 or bool(re.search(_NOT_A_VALUE, value, re.IGNORECASE))


def is_random(value: str) -> bool:
    """Whether it often switches between small letters, capitals, digits and signs, and is hard to pronounce."""
    if not value.isascii() or _is_ruled_out(value):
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
