"""The labelled entries, and the model-written stamped ones that the tests also use."""

import json
import re
from pathlib import Path
from typing import NamedTuple

LABELS = ("keep", "mixed", "changelog")
LANGUAGES = ("en", "ru", "zh")
_CASES = Path(__file__).parents[2] / "tests/classify/cases"


class Entry(NamedTuple):
    text: str
    context: tuple[str, ...]
    lang: str
    repo: str
    label: str
    metrics: bool | None


class Case(NamedTuple):
    text: str
    lang: str
    section: str
    """`dump`, `keep`, `closer`, or `title` for a phrase that may be either."""


def load(path: Path) -> list[Entry]:
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [Entry(r["text"], tuple(r["context"]), r["lang"], r["repo"], r["label"], r["metrics"]) for r in rows]


def _sections(name: str) -> dict[str, list[str]]:
    text = (_CASES / f"{name}.txt").read_text(encoding="utf-8")
    parts = re.split(r"(?m)^\[([a-z ]+)\]$", text)[1:]
    return {name: body.strip().splitlines() for name, body in zip(parts[::2], parts[1::2], strict=True)}


def written_cases() -> list[Case]:
    sections = [(lang, *section) for lang in LANGUAGES for section in _sections(f"stamped_{lang}").items()]
    return [Case(line, lang, name) for lang, name, lines in sections for line in lines]


def digest_parts(lang: str) -> tuple[list[str], list[str]]:
    """Verbs of work, and things that they may take."""
    parts = dict(line.split(": ", 1) for line in _sections("digests")[lang])
    return parts["verbs"].split("; "), parts["things"].split("; ")
