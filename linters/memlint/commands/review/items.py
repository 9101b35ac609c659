"""The worksheet as JSON data, and the ways to divide it."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NotRequired, TypedDict

from memlint.text.stamps import split_stamp

REVIEW, DEEP, RATE, RANK = "review", "deep", "rate", "rank"  # the kinds of round


class Item(TypedDict):
    id: str | None  # None: shown only for context
    line: int
    end_line: int
    section: list[str]
    text: str
    why: str | None
    evidence: NotRequired[str]  # what git shows, and the judge cannot see
    refused: NotRequired[str]  # why its last verdict was not taken


class FileSheet(TypedDict):
    path: str
    age_days: int
    target_bytes: NotRequired[int]
    items: list[Item]


class Context(TypedDict):
    """Text that is shown beside the notes, and never changed."""

    kind: str
    path: str
    text: str


class Worksheet(TypedDict):
    version: int
    round: str
    instructions: str
    today: str
    context: list[Context]
    files: list[FileSheet]


def as_json(value: Any) -> str:
    return without_mentions(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def without_mentions(json_text: str) -> str:
    """The same JSON with each `@` escaped. Claude Code would send the file of an `@path` to the model, `.env` too."""
    return json_text.replace("@", r"\u0040")


def json_bytes(value: Any) -> int:
    return len(as_json(value).encode("utf-8", "replace"))


def questions_in(files: Iterable[FileSheet]) -> dict[str, Item]:
    return {item["id"]: item for file in files for item in file["items"] if item["id"]}


def only_asking(files: Iterable[FileSheet], is_asked: Callable[[str], bool]) -> list[FileSheet]:
    """The other questions become context, and a file with none left goes."""
    narrowed: list[FileSheet] = []
    for file in files:
        items: list[Item] = []
        for item in file["items"]:
            items.append(item if item["id"] and is_asked(item["id"]) else {**item, "id": None, "why": None})
        if any(item["id"] for item in items):
            narrowed.append({**file, "items": items})
    return narrowed


def by_section(items: Sequence[Item]) -> list[list[Item]]:
    return [list(run) for _, run in groupby(items, key=lambda item: item["section"])]


def by_stamp(items: Sequence[Item]) -> list[list[Item]]:
    """The runs of one pull request, or else of one day. An entry without a stamp goes with the one above it."""
    runs: list[list[Item]] = []
    current = None
    for item in items:
        stamp, _ = split_stamp(item["text"])
        occasion = (stamp.pull_request or stamp.day) if stamp else current
        if not runs or occasion != current:
            runs.append([])
        runs[-1].append(item)
        current = occasion
    return runs


def batches(files: Sequence[FileSheet], room: int) -> Iterator[list[FileSheet]]:
    """The files in batches of at most `room` bytes. A file is cut only if it does not fit in one."""
    batch: list[FileSheet] = []
    used = 0
    for file in files:
        for items in _cut(file["items"], room):
            part: FileSheet = {**file, "items": items}
            if not questions_in([part]):
                continue
            size = json_bytes(items)
            if batch and used + size > room:
                yield batch
                batch, used = [], 0
            batch.append(part)
            used += size
    if batch:
        yield batch


def _cut(items: list[Item], room: int) -> Iterator[list[Item]]:
    part: list[Item] = []
    used = 0
    for run in _runs_that_fit(items, room):
        size = json_bytes(run)
        if part and used + size > room:
            yield part
            part, used = [], 0
        part += run
        used += size
    yield part


def _runs_that_fit(items: list[Item], room: int) -> Iterator[list[Item]]:
    """Sections, or where one is too big its pull requests, or where one of those is too big its entries."""
    for section in by_section(items):
        for run in [section] if json_bytes(section) <= room else by_stamp(section):
            yield from [run] if json_bytes(run) <= room else ([item] for item in run)
