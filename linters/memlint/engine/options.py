"""What the caller asks of one run."""

from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

from memlint.rules.model import Tier
from memlint.store.store import OWN_FOLDER

BASELINE = f"{OWN_FOLDER}/baseline.json"  # its name in a store

Progress = Callable[[int, int], None]  # files done, of how many
Summarizer = Callable[[str], str | None]  # a section's text to a shorter one; None if that failed


class Policy(NamedTuple):
    """Which fixes to apply."""

    tier: Tier
    unattended: bool = False  # beyond `Tier.FIX`, only certain removals, and only in files over the size limit
    summarizer: Summarizer | None = None
    frozen: frozenset[str] = frozenset()  # names of the files that must not change


class Options(NamedTuple):
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    profile: str | None = None
    config: str | None = None
    today: date | None = None
    stores_only: bool = False
    pre_commit: bool = False  # the paths are a commit's files, so none means none; its deletions count too
    declare_mirror: bool = False
    cache: bool = True
    policy: Policy | None = None  # None: only check
    preview: bool = False  # plan the fixes, but write nothing
    progress: Progress | None = None
    since: str | None = None  # report only what this commit did not have; it takes the baseline's place
    no_baseline: bool = False

    @classmethod
    def from_flags(cls, values: dict[str, Any]) -> "Options":
        """From a command's values, by name; those that it does not have keep their defaults."""
        given = {field: values[field] for field in cls._fields if values.get(field) is not None}
        return cls(**given, cache=not values.get("no_cache"))
