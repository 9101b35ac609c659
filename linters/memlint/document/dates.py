"""Dates as people spell them, in three languages."""

import re
from datetime import date

_MONTHS = (
    ("jan", "янв"), ("feb", "фев"), ("mar", "мар"), ("apr", "апр"), ("may", "мая", "май"), ("jun", "июн"),
    ("jul", "июл"), ("aug", "авг"), ("sep", "сен"), ("oct", "окт"), ("nov", "ноя"), ("dec", "дек"),
)  # fmt: skip
_TIME = r"(?:,? ?[t ] ?\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d:?\d{0,2})?)$"
_FILLER = (
    r"st|nd|rd|th|of|г|года?|го|[年月日号]|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|понедельник|вторник|среда|четверг|пятница|суббота|воскресенье|日?(?:星期|周)[一二三四五六日天]"
)
_LONGEST = 80


class BadDate(ValueError):
    """The message completes the sentence "the date …"."""


def parse_date(text: str) -> date:
    """Never guesses: raises `BadDate` if day and month could be swapped, or the date cannot exist."""
    import unicodedata

    words = re.sub(_TIME, "", unicodedata.normalize("NFKC", text[:_LONGEST]).strip().lower())
    numbers = re.findall(r"\d+", words)
    names = [name for name in re.findall(r"[^\W\d_]+", words) if not re.fullmatch(_FILLER, name)]
    months = [number for name in names for number, starts in enumerate(_MONTHS, 1) if name.startswith(starts)]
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
        if "." not in words and day != month and max(day, month) <= 12:  # With dots, the day is always first.
            raise BadDate("is ambiguous: day and month could be either way round")
        if month > 12:
            day, month = month, day
    else:
        raise BadDate("is ambiguous: it has no four-digit year")
    try:
        return date(year, month, day)
    except (ValueError, OverflowError):
        raise BadDate("is impossible: there is no such date") from None


def date_or_none(text: str | None) -> date | None:
    try:
        return parse_date(text) if text else None
    except BadDate:
        return None
