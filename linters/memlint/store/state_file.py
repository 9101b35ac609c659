"""JSON state files: their values and positions, artifact descriptors, and a tree's routes."""

import json
import ntpath
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memlint.document.secrets import redact
from memlint.document.source import parse_json, read_bytes, read_text
from memlint.document.yaml_reader import Path, dotted
from memlint.errors import Unreadable
from memlint.store.ages import days_since, moment_of
from memlint.store.note import Note, once_per_note
from memlint.store.snapshot import Snapshot
from memlint.system.paths import children, is_in_work_tree, is_within
from memlint.text.code import Span

_PUNCTUATION = r"[\s,:]*+"

INLINE_BYTES = 2048
_KEYS = ("descriptionArtifact", "resultArtifact", "contentArtifact", "promptArtifact", "responseArtifact")

_FALLBACK_SLUG = "_global"


class State:
    """A parsed state file. One that is not JSON has a `fault`, and no values."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._members: dict[Path, dict[str | int, tuple[int, int, int]]] = {}
        self.value: Any = None
        self.fault: tuple[int, str] | None = None  # the offset and the cause
        try:
            self.value = parse_json(text)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting") if text.strip() else "The file is empty"
            self.fault = (
                min(error.pos, max(0, len(text.rstrip()) - 1)),
                f"not valid JSON: {cause[0].lower()}{cause[1:]}",
            )
        except Unreadable as error:
            self.fault = 0, error.cause

    def walk(self) -> Iterator[tuple[Path, Any]]:
        """Every value, outermost first."""
        pending: list[tuple[Path, Any]] = [((), self.value)]
        while pending:
            path, value = pending.pop()
            yield path, value
            if isinstance(value, dict | list):
                members = value.items() if isinstance(value, dict) else enumerate(value)
                pending += reversed([((*path, key), member) for key, member in members])

    def span(self, path: Path) -> Span:
        """A value with its key; for one that is missing, what should hold it. The whole file is (0, 0)."""
        span, opening = (0, 0), len(self._text) - len(self._text.lstrip())
        for depth, key in enumerate(path):
            if path[:depth] not in self._members:
                self._members[path[:depth]] = self._scan(opening)
            if key not in self._members[path[:depth]]:
                break
            start, opening, end = self._members[path[:depth]][key]
            span = start, end
        return span

    def _scan(self, opening: int) -> dict[str | int, tuple[int, int, int]]:
        """For each member of the object or list at `opening`: where it starts, where its value does, and its end."""
        text, skip = self._text, re.compile(_PUNCTUATION).match
        decode = json.JSONDecoder(parse_int=len).raw_decode

        def after_punctuation(position: int) -> int:
            return found.end() if (found := skip(text, position)) else position

        members: dict[str | int, tuple[int, int, int]] = {}
        end = opening + 1
        while text[opening] in "{[" and text[start := after_punctuation(end)] not in "}]":
            key, end = decode(text, start) if text[opening] == "{" else (len(members), start)
            value_start = after_punctuation(end)
            end = decode(text, value_start)[1]
            members[key] = start, value_start, end
        return members


@once_per_note
def state_of(note: Note) -> State:
    return State(note.document.text)


def read_json(path: str) -> Any:
    """None for a file that is missing or damaged, which the hosts also pass over."""
    try:
        return State(read_text(path) or "").value
    except Unreadable:
        return None


def shown_path(path: Path) -> str:
    """A path for a message. Its keys are the user's text, so they are cut short and show no secret."""
    return dotted(tuple(step if isinstance(step, int) else redact(step)[:60] for step in path))


def descriptors(state: State) -> Iterator[tuple[Path, Any]]:
    """The artifact descriptors: the values of the host's keys for them, and any other object of that shape."""
    for path, value in state.walk():
        has_shape = isinstance(value, dict) and {"path", "retention"} <= value.keys() and "kind" in value
        if has_shape or (path and path[-1] in _KEYS and value is not None):
            yield path, value


def staleness(snapshot: Snapshot, descriptor: dict[str, Any]) -> tuple[str, str] | None:
    """The key that no longer holds, and how, as the end of a sentence about the artifact."""
    expiry = moment_of(descriptor.get("expiresAt"))
    if expiry is not None and days_since(expiry, snapshot.today) > 0:
        return "expiresAt", f"expired on {str(descriptor['expiresAt'])[:10]}"
    places = _places(snapshot, descriptor["path"])
    path = next(filter(os.path.exists, places), None)
    if path is None:
        return ("path", "is gone") if places else None
    if not os.path.isfile(path):
        return None
    size, recorded = os.path.getsize(path), descriptor.get("sizeBytes")
    if type(recorded) is int and size != recorded:
        return "sizeBytes", f"has {size:,} bytes, not the {recorded:,} recorded"
    digest = descriptor.get("contentHash")
    try:
        data = read_bytes(path) if isinstance(digest, str) and len(digest) == 64 else None
    except Unreadable:
        return None
    import hashlib  # Most checks save loading OpenSSL.

    if data is not None and hashlib.sha256(data).hexdigest() != str(digest).lower():
        return "contentHash", "has changed: its hash is not the one recorded"
    return None


def _places(snapshot: Snapshot, written: str) -> list[str]:
    """Where the artifact can be: only inside the repository or, without one, the folder that holds the store."""
    root = snapshot.store.root
    project, own_name = os.path.split(root)
    bounds = snapshot.repo or project
    path = written.replace("\\", "/")
    if "\0" in path or not path.isprintable() or path.startswith("~"):
        return []
    if not (path.startswith("/") or ntpath.splitdrive(path)[0]):
        guesses = [os.path.join(project, path), os.path.join(root, path)]
    elif os.path.isabs(path) and not path.startswith("//") and is_within(os.path.realpath(path), bounds):
        guesses = [path]
    else:  # From another machine, or from before the project moved.
        guesses = [os.path.join(root, inner) for inner in path.split(f"/{own_name}/")[1:][-1:]]
    real = [os.path.realpath(guess) for guess in guesses]
    allowed = [path for path in real if is_in_work_tree(path, bounds)]
    return allowed if real[:1] == allowed[:1] else []


class Route(NamedTuple):
    slug: str
    prefixes: dict[Path, str]  # by their place in the file
    place: Path


def routes_in(value: Any) -> Iterator[Route]:
    """The well-formed routes of a routing file."""
    listed = value.get("routes") if isinstance(value, dict) else None
    for number, route in enumerate(listed if isinstance(listed, list) else ()):
        if isinstance(route, dict) and isinstance(slug := route.get("slug"), str) and slug:
            given = route["cwd_prefixes"] if isinstance(route.get("cwd_prefixes"), list) else []
            places = ((("routes", number, "cwd_prefixes", n), prefix) for n, prefix in enumerate(given))
            prefixes: dict[Path, str] = {at: _as_prefix(text) for at, text in places if isinstance(text, str) and text}
            yield Route(slug, prefixes, ("routes", number, "slug"))


def fallback_slug(value: Any) -> str:
    slug = value.get("fallback_slug") if isinstance(value, dict) else None
    return slug if isinstance(slug, str) and slug else _FALLBACK_SLUG


def routed_slug(value: Any, folders: list[str]) -> str | None:
    """As the host routes: the longest prefix of whole folders wins, the first on a tie, and `~` is not expanded."""
    for folder in map(_as_prefix, folders):
        fitting = [
            (p, route.slug) for route in routes_in(value) for p in route.prefixes.values() if folder.startswith(p)
        ]
        if fitting:
            return max(fitting, key=lambda pair: len(pair[0]))[1]
    return None


def project_slugs(snapshot: Snapshot) -> set[str] | None:
    """The projects of the store's own tree, or of the one that its host's variable names. None without a tree."""
    inner = snapshot.store.profile.routed_folder or ""
    folders = [snapshot.store.path(name) for name in (inner, f"../{inner}") if snapshot.exists(name)]
    named = (os.environ.get(home.variable) for home in snapshot.store.profile.homes if home.variable)
    folders += [os.path.join(os.path.expanduser(root), inner) for root in named if root]
    folder = next(filter(os.path.isdir, folders), None)
    return None if folder is None else {entry.name for entry in children(folder) if os.path.isdir(entry.path)}


def _as_prefix(folder: str) -> str:
    return os.path.normcase(folder).replace("\\", "/").rstrip("/") + "/"
