"""Read the stamp that opens an entry, such as `[2026-03-04, PR#12]`."""

import re
from datetime import date
from functools import cached_property

from memlint.text.code import LIST_MARKER
from memlint.text.dates import IN_DIGITS, read_date

_MARKER = rf"\s*+(?:{LIST_MARKER}(?:\s++|$))?"
_PULL_REQUEST = r"[PM]R ?[#!-]?\d{1,9}"
# Either brackets that hold a date or a PR and little else, or a bare PR (dated or not) before a colon or dash.
_IN_BRACKETS = (
    rf"\**[\[(【（](?:(?:{IN_DIGITS}|{_PULL_REQUEST}|(?:issue )?#\d{{1,9}}|\d\d:\d\d)[ ,，;|/·—–-]{{0,3}}){{1,12}}"
    r"[\])】）](?!\()\**[:： ]*+"
)
_BARE = rf"\**(?:{IN_DIGITS}[ ,:—–-]{{1,3}})?{_PULL_REQUEST}(?: \({IN_DIGITS}\))?\**(?: ?[:：]\**| [—–-](?= )) *+"
_OPENERS = frozenset("[(【（*PM2")
_MOST_PARTS = 3  # `[date] [PR#12]` and `[date] PR#12:` are one stamp


class Stamp:
    """When an entry was written, and for which pull request."""

    def __init__(self, text: str, file_text: str = "") -> None:
        self.text = text
        self._file_text = file_text

    @cached_property
    def day(self) -> date | None:
        found = re.search(IN_DIGITS, self.text)
        return read_date(found[0], self._file_text) if found else None

    @cached_property
    def pull_request(self) -> str | None:
        """As it is written, such as `PR#12` or `MR !7`."""
        found = re.search(_PULL_REQUEST, self.text)
        return found[0] if found else None


def split_stamp(text: str, file_text: str = "") -> tuple[Stamp | None, str]:
    """An entry's stamp, and the text after it. The list marker is in neither."""
    is_usual = text.startswith("- ")
    body = text[2:].lstrip() if is_usual else re.sub(_MARKER, "", text, count=1)
    end = 0
    for _ in range(_MOST_PARTS):
        part = _part_at(body, end) if body[end : end + 1] in _OPENERS else None
        if part is None:
            break
        end = part.end()
    return (Stamp(body[:end].rstrip(), file_text), body[end:]) if end else (None, body)


def _part_at(body: str, at: int) -> re.Match[str] | None:
    opening = body[at : at + 4].lstrip("*")[:2]
    if len(opening) == 2 and opening[0] in "[(【（" and (opening[1].isdigit() or opening[1] in "PM"):
        return re.compile(_IN_BRACKETS).match(body, at)
    if opening in ("PR", "MR", "20") and "R" in body[at : at + 20]:
        return re.compile(_BARE).match(body, at)
    return None


def bare_text(text: str) -> str:
    """A text without its list marker and stamp. For an entry, that is `Entry.body`."""
    return split_stamp(text)[1].strip()
