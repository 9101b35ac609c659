"""What a frontmatter block holds, and where."""

import re
from typing import Any, NamedTuple

Path = tuple[str | int, ...]

_TYPED = re.compile(r"~|null|Null|NULL|true|True|TRUE|false|False|FALSE|-?\d{1,18}(?:\.\d{1,18})?")


class Bare(str):
    """Unquoted text that YAML 1.2 reads as a number, a boolean or null. It stays text unless a schema needs more."""

    def typed(self) -> Any:
        if self[-1:].isdigit():
            return float(self) if "." in self else int(self)
        return {"true": True, "false": False}.get(self.lower())


def plain_scalar(text: str) -> str:
    return Bare(text) if not text or (len(text) < 40 and _TYPED.fullmatch(text)) else text


class Place(NamedTuple):
    """A key or list item in the file. `start` and `end` enclose the value as written, quotes and brackets too."""

    key_start: int
    start: int
    end: int
    tag: str | None = None  # one that is not YAML's own, as in `!Ref name`


class Fault(NamedTuple):
    offset: int
    cause: str


class Fields(NamedTuple):
    values: dict[str, Any]
    places: dict[Path, Place]
    fault: Fault | None = None


def dotted(path: Path) -> str:
    """As messages write it: `routes[1].slug`."""
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
