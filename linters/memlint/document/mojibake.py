"""Find text that some program read in the wrong code page and then saved, and undo that where no byte was lost."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from memlint.document.source import line_end, line_start
from memlint.text.language import with_words

# UTF-8 that ordinary text in a one-byte code page does not spell by chance.
_CYRILLIC = (
    rb"\xd0[\x90-\xbf](?:\xd0[\x81\x90-\xbf]|\xd1[\x80-\x91])|\xd1[\x80-\x91](?:\xd0[\xb0-\xbf]|\xd1[\x80-\x91])"
)
_SIGNS = rb"\xe2\x80[\x93\x94\x98\x99\x9c\x9d\xa2\xa6]|\xe2\x86[\x90-\x93]|\xe2\x9c[\x85\x93\x94]|\xf0\x9f[\x8c-\xa7]"
_ACCENT = rb"[\xc3\xc5](?:(?<=[a-z].)[\x80-\xbf]|[\x80-\x91\x93-\x9f\xa1-\xbf][a-z]{2})"
_CHINESE = rb"[\xe4-\xe9][\x80-\xbf]{2}[\xe3-\xe9\xef][\x80-\xbf]{2}"
_WESTERN = (_CYRILLIC, _SIGNS, _ACCENT, _CHINESE, rb"\xc2[\xa0\xa3\xa7\xa9\xab\xae\xb0\xb1\xb7]|\xef\xbb\xbf")
# A code page, text without which it is not tried, and what gives it away.
_CODE_PAGES = (
    ("Windows-1252", "ÂÃÅÐÑâðäåæçèéï", _WESTERN),
    ("Latin-1", "ÂÃÅÐÑâðäåæçèéï", _WESTERN),
    ("Windows-1251", "РСГвреж", (_CYRILLIC, _SIGNS, _ACCENT, _CHINESE)),
    ("CP866", ("╨", "╤", "тА", "тЖ"), (_CYRILLIC, _SIGNS)),
    ("KOI8-R", ("п╟", "п╣", "п╦", "п╬"), (_CYRILLIC,)),
    ("CP437", ("╨", "╤", "Γ", "├⌐", "├╝", "├ñ", "├╢", "σ", "µ"), (_CYRILLIC, _SIGNS, _ACCENT, _CHINESE)),
    ("MacRoman", ("‚Ä", "√©", "√º", "√§", "√∂", "–∞", "–æ", "–µ"), (_CYRILLIC, _SIGNS, _ACCENT)),
)
# In UTF-8, a character's lead byte (of those above) and its continuation bytes.
_LEADS = b"\xc2\xc3\xc5\xd0\xd1\xe2\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef\xf0"
_BYTE_KINDS = bytes(ord("L" if byte in _LEADS else "C" if 0x80 <= byte < 0xC0 else " ") for byte in range(256))
_LOST = r"\ufffd(?:(?<=\w.)|\w|\ufffd)|锟斤拷|ï¿½|пїЅ"
_QUESTION_MARKS = r"\?{3,}+(?:[ ,.:-]{1,3}+\?++){1,9}?[ ,.:-]{1,3}+\?{4}|\?{8}"
# A line about encodings may show garbled text on purpose.
_ABOUT_ENCODINGS = r"(?i){encoding: topic}|utf-?8|latin-?1|125[0-2]|\bgbk|u\+fffd"

_Encode = Callable[[str, str], bytes]  # text and how to treat errors


class Garbled(NamedTuple):
    """A garbled line."""

    start: int
    end: int
    cause: str
    restored: str | None = None
    encode: _Encode | None = None  # gives the bytes that were misread


def find_garbled(text: str) -> list[Garbled]:
    """The garbled lines, in order."""
    if text.isascii() and "????" not in text:
        return []
    found: dict[int, Garbled] = {}
    data = text.encode()
    misread = *_misread_utf8(text), *_misread_as_gbk(text, data), *_misread_as_utf16(text, data)
    for line in (*misread, *_beyond_repair(text)):
        known = found.get(line.start)
        if known is None or (line.restored and not known.restored):
            found[line.start] = line
    on_purpose = with_words(_ABOUT_ENCODINGS)
    lines = sorted(line for line in found.values() if not re.search(on_purpose, text[line.start : line.end]))
    # If the whole text can be restored, also restore the lines that are too short to judge alone.
    if lines and (encode := lines[0].encode) and _restored(text, encode):
        spans = _lines_at(text, _matches(r"[^\x00-\x7f]++", text))
        return [Garbled(start, end, lines[0].cause, _restored(text[start:end], encode)) for start, end in spans]
    return lines


def _lines_at(text: str, offsets: Iterator[int]) -> Iterator[tuple[int, int]]:
    end = -1
    for offset in offsets:
        if offset > end:
            yield line_start(text, offset), (end := line_end(text, offset))


def _matches(pattern: str, text: str) -> Iterator[int]:
    return (match.start() for match in re.finditer(pattern, text))


def _misread_utf8(text: str) -> Iterator[Garbled]:
    for name, needles, signs in _CODE_PAGES:
        if any(needle[-1] in text and needle in text for needle in needles):  # One letter is found far faster.
            encode = _encoder(name)
            data = encode(text, "replace")  # One byte a character, so offsets hold.
            for start, end in _lines_at(text, _sequences(data, b"|".join(signs))):
                yield Garbled(start, end, f"UTF-8 was read as {name}", _restored(text[start:end], encode), encode)


def _sequences(data: bytes, pattern: bytes) -> Iterator[int]:
    """Where `pattern` matches. It is tried only where a byte is followed as in UTF-8, which is far quicker."""
    kinds, position = data.translate(_BYTE_KINDS), -1
    while (position := kinds.find(b"LC", position + 1)) >= 0:
        if re.compile(pattern).match(data, position):
            yield position


@cache
def _encoder(name: str) -> _Encode:
    """Windows reads a byte that the code page lacks as the control character of that number."""
    letters = enumerate(bytes(range(256)).decode(name, "replace"))
    table = codecs.charmap_build("".join([chr(byte) if letter == "\ufffd" else letter for byte, letter in letters]))
    return lambda text, errors: codecs.charmap_encode(text, errors, table)[0]


def _restored(line: str, encode: _Encode) -> str | None:
    """The line as it was written, or None unless every character can be restored."""
    try:
        restored = encode(line, "strict").decode().replace("\ufeff", "")
    except UnicodeError:
        return None
    return None if "\ufffd" in restored else restored


def _misread_as_gbk(text: str, data: bytes) -> Iterator[Garbled]:
    """Chinese Windows pairs the bytes up, so a letter is often lost before a space."""
    if not any(lead in data for lead in (b"\xe6", b"\xe7", b"\xe8", b"\xe9")):
        return
    signs = rb"[\xe4-\xe9][\x80-\xbf]{2}(?:[\xe3-\xe9\xef][\x80-\xbf]{2}){2}|\xe2\x80[\x93-\x9d?]"
    signs += rb"|\xd0[\xb0-\xbf](?:\xd0[\xb0-\xbf]|\xd1[\x80-\x8f]){4}"
    data = text.encode("gbk", "replace")
    has_signs = b"\xe2\x80" in data or re.search(rb"\xd0[\xb0-\xbf][\xd0\xd1].[\xd0\xd1]", data)
    if not (has_signs or b"LCCLCCLCC" in data.translate(_BYTE_KINDS)):
        return
    start = 0
    for line, encoded in zip(text.split("\n"), data.split(b"\n"), strict=True):
        # Rare characters can spell UTF-8 by chance, but then not of common ones.
        spelt = (run.decode("utf-8", "ignore") for run in re.findall(signs, encoded))
        if any(_is_common(letters) for letters in spelt):
            yield Garbled(start, start + len(line), "UTF-8 was read as GBK", _restored(line, _as_gbk), _as_gbk)
        start += len(line) + 1


def _as_gbk(text: str, errors: str) -> bytes:
    return b"\x80".join(part.encode("gb18030", errors) for part in text.split("€"))


def _is_common(letters: str) -> bool:
    return any(b"?" not in letters.encode(codec, "replace") for codec in ("gb2312", "big5", "cp1252"))


def _misread_as_utf16(text: str, data: bytes) -> Iterator[Garbled]:
    """UTF-8 that was appended to a UTF-16 file. Its last line end has become half of a Gurmukhi or Gujarati letter."""
    if b"\xe0" not in data or not any(lead in data for lead in (b"\xe0\xa8", b"\xe0\xa9", b"\xe0\xaa")):
        return
    for run in re.finditer(r"(?m)^[^\x00-\xff]{4,}+", text):
        restored = _restored(run[0], lambda line, errors: line.encode("utf-16-le", errors))
        if restored and restored.endswith("\n") and " " in restored and "".join(restored.split()).isprintable():
            yield Garbled(*run.span(), "UTF-8 was read as UTF-16", restored.replace("\r\n", "\n"))


def _beyond_repair(text: str) -> Iterator[Garbled]:
    if any(needle in text for needle in ("\ufffd", "锟", "ï¿", "пї")):
        for start, end in _lines_at(text, _matches(_LOST, text)):
            yield Garbled(start, end, "letters were replaced by a stand-in")
    if "????" in text:
        for start, end in _lines_at(text, _matches(_QUESTION_MARKS, text)):
            if re.search(r"(?<![\w?])\?{4}", text[start:end]):
                yield Garbled(start, end, "letters were replaced by question marks")
    if any(letter in text for letter in "àåîèµÄÊÇÒÐ"):
        for start, end in _lines_at(text, _matches(r"[¡-ÿ]{4}", text)):
            if name := _legacy_page(text[start:end].encode("cp1252", "replace")):
                yield Garbled(start, end, f"{name} was probably read as Windows-1252")


def _legacy_page(line: bytes) -> str | None:
    """The code page in which these runs of accented letters are words."""
    for run in re.findall(rb"[\xa1-\xfe]{8,}+", line):
        if re.fullmatch(rb"(?:[\xa1\xa3\xb0-\xd7].)+", run) and len(set(run)) > 5 and min(run) < 0xC0:
            return "GBK"
    words = re.findall(r"\b[А-Яа-я][а-я]{3,}\b", line.decode("cp1251", "replace"))
    spoken = [word for word in words if 0.25 <= len(re.findall("(?i)[аеиоуыэюя]", word)) / len(word) <= 0.6]
    return "Windows-1251" if len(spoken) > 1 else None
