"""What a reviewer is shown and what it answers, in the shape of their JSON."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any, NamedTuple

Worksheet = Mapping[str, Any]  # The object that `--format json` prints.


class Item(NamedTuple):
    id: str | None  # None: shown only for context
    line: int
    end_line: int
    section: list[str]
    text: str
    why: str | None


class Verdict(NamedTuple):
    id: str
    action: str
    text: str = ""


Row = tuple[str, Item]  # A file's path, and one of its items.


def rows_of(worksheet: Worksheet) -> list[Row]:
    return [(file["path"], Item(*map(item.get, Item._fields))) for file in worksheet["files"] for item in file["items"]]


def sections_of(rows: list[Row]) -> list[list[Row]]:
    return [list(run) for _, run in groupby(rows, key=lambda row: (row[0], row[1].section))]
