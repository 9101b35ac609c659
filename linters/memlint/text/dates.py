"""Read dates as people spell them."""

import re
from datetime import date
from functools import lru_cache

from memlint.text.language import meanings, with_words

IN_DIGITS = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}"
# A whole date within a lower-case text. `read_date` tells whether it is a real one.
DATE = (
    r"(?<![\d.])(?:20\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]20\d\d"
    r"|\d\d? [^\W\d]{3,9} 20\d\d|\b[^\W\d]{3,9} \d\d?, 20\d\d|{date: whole})(?!\d)"
)
_IN_PART = (
    r"(?<!\d)(?:20\d\d-[01]\d|20\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[./][0-3]?\d[./]20\d\d)(?!\d)"
    "|{date: in part}"
)
_MONTH_AND_YEAR = r"\b([^\W\d]{3,9})\.? (?:\d\d?\w{0,2},? )?20\d\d"
_TIME = r"(?:,? ?[t ] ?\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d:?\d{0,2})?)$"
_YEAR_LAST = r"(?<![\d/-])(\d\d?)[-/](\d\d?)[-/]20\d\d(?!\d)"
_LONGEST = 80


class BadDate(ValueError):
    """The message completes the sentence "the date …"."""


def parse_date(text: str, file_text: str = "") -> date:
    """The date that the text spells. Raises `BadDate` if there is none, and never guesses.

    `04/02/2026` is read only if the other dates of `file_text` show which of day and month comes first.
    """
    import unicodedata

    words = re.sub(_TIME, "", unicodedata.normalize("NFKC", text[:_LONGEST]).strip().lower())
    numbers = re.findall(r"\d+", words)
    names = [name for name in re.findall(r"[^\W\d_]+", words) if not re.fullmatch(with_words("{date: filler}"), name)]
    months = list(filter(None, map(_month, names)))
    if len(names) != len(months) or len(text) > _LONGEST:  # Rewriting it would drop the other words.
        raise BadDate("is not a date")
    if re.fullmatch(r"\d{8}", words):
        numbers = [words[:4], words[4:6], words[6:]]
    if len(months) == 1 and sorted(len(number) == 4 for number in numbers) == [False, True]:
        day, year = sorted(map(int, numbers))
        month = months[0]
    elif len(numbers) != 3 or months:
        raise BadDate("is not a date")
    elif len(numbers[0]) == 4:
        year, month, day = map(int, numbers)
    elif len(numbers[2]) == 4:
        day, month, year = map(int, numbers)
        is_ambiguous = "." not in words and day != month and max(day, month) <= 12  # With dots, the day comes first.
        if month > 12 or (is_ambiguous and _puts_month_first(file_text)):
            day, month = month, day
    else:
        raise BadDate("is ambiguous: it has no four-digit year")
    try:
        return date(year, month, day)
    except (ValueError, OverflowError):
        raise BadDate("is impossible: there is no such date") from None


def read_date(text: str | None, file_text: str = "") -> date | None:
    """As `parse_date`, with None for what is no date."""
    try:
        return parse_date(text, file_text) if text else None
    except BadDate:
        return None


def dates_in(text: str, file_text: str = "", after: str = "") -> list[date]:
    """The dates that a text holds; with `after`, only those that follow this pattern."""
    found = re.findall(with_words(f"{after}({DATE})"), text.lower()) if "20" in text else []
    return list(filter(None, (read_date(spelt, file_text) for spelt in found)))


def names_a_time(text: str) -> bool:
    """Whether the text holds a date, or as much of one as a month with its year or day."""
    if not re.search(r"\d", text):
        return False
    if re.search(with_words(_IN_PART), text):
        return True
    return "20" in text and any(map(_month, re.findall(_MONTH_AND_YEAR, text.lower())))


def _month(name: str) -> int | None:
    return next((int(number) for start, number in meanings("date: months").items() if name.startswith(start)), None)


def _puts_month_first(file_text: str) -> bool:
    """Whether a file writes `03/25/2026`, and not `25/03/2026`. Raises `BadDate` if it has both or neither."""
    habits = _habits(file_text)
    if len(habits) != 1:
        raise BadDate("is ambiguous: day and month could be either way round")
    return True in habits


@lru_cache(maxsize=4)
def _habits(file_text: str) -> set[bool]:
    pairs = [(int(first), int(second)) for first, second in re.findall(_YEAR_LAST, file_text)]
    return {second > 12 for first, second in pairs if min(first, second) <= 12 < max(first, second)}
