"""A memory tree's routing file, which says whose project a working folder is."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from memlint.document.fields import Path
from memlint.store.recognition import children
from memlint.store.snapshot import Snapshot

FILE = "projects.json"
TOOL_HOME = ".claude-memory-compiler"
_FALLBACK_SLUG = "_global"


class Route(NamedTuple):
    slug: str
    prefixes: dict[Path, str]  # by their place in the file
    place: Path


def routes_in(value: Any) -> Iterator[Route]:
    """Those that are well formed."""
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
    """The projects of the store's own tree, or of the one in `$VAULT_DIR`. None if there is no tree to look at."""
    inner = snapshot.store.profile.routed_folder or ""
    folders = [snapshot.store.path(name) for name in (inner, f"../{inner}") if snapshot.exists(name)]
    if vault := os.environ.get("VAULT_DIR"):
        folders.append(os.path.join(os.path.expanduser(vault), inner))
    folder = next(filter(os.path.isdir, folders), None)
    return None if folder is None else {entry.name for entry in children(folder) if os.path.isdir(entry.path)}


def _as_prefix(folder: str) -> str:
    return os.path.normcase(folder).replace("\\", "/").rstrip("/") + "/"
