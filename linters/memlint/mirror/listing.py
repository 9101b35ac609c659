"""Which names take part in a pair. The copy is never searched: what only it has is the user's own."""

import os
import re
from collections.abc import Iterator

from memlint.mirror.history import History
from memlint.mirror.pairs import Basis, Pair, is_gits
from memlint.store.ignores import Ignores
from memlint.store.paths import name_in, path_in
from memlint.store.recognition import children

_MADE_BY_OPENCODE = frozenset({"package.json", "package-lock.json", "bun.lock", "bun.lockb", ".gitignore"})
_MADE_BY_TOOLS = frozenset({"node_modules", "__pycache__", ".DS_Store", "Thumbs.db", ".memlint"})
_STAGED = re.compile(r"\.memlint-\d+\.tmp")


def source_names(pair: Pair, history: History) -> set[str]:
    """What git tracks, and whatever else is neither ignored nor generated. Links are listed, not entered."""
    if not os.path.isdir(pair.source):
        return {""}
    ignores = Ignores(pair.source)
    names = {name for name, tracked in history.index.items() if tracked.mode != "160000"}  # not submodules
    if pair.basis is Basis.CONFIG or not ignores.hides(pair.source, True):
        names.update(name for name in files_under(pair.source, "", ignores) if not is_generated(pair, name))
    return {name for name in names if takes_part(pair, name)}


def files_under(side: str, folder: str, ignores: Ignores | None = None) -> Iterator[str]:
    pending = [path_in(side, folder)]
    while pending:
        for entry in children(pending.pop()):
            is_folder = entry.is_dir(follow_symlinks=False)
            if (
                entry.name == ".git"
                or entry.name in _MADE_BY_TOOLS
                or _STAGED.match(entry.name)
                or (ignores and ignores.hides(entry.path, is_folder))
            ):
                continue
            if is_folder:
                pending.append(entry.path)
            else:
                yield name_in(side, entry.path)


def takes_part(pair: Pair, name: str) -> bool:
    """A commit can be crafted to hold any name, such as `../x`."""
    parts = set(name.split("/"))
    is_plain = parts.isdisjoint(("", ".", "..")) and not (os.name == "nt" and ("\\" in name or ":" in name))
    return is_plain and not is_gits(name) and not pair.excludes(name)


def is_generated(pair: Pair, name: str) -> bool:
    is_opencodes = "opencode" in {os.path.basename(side).lstrip(".") for side in (pair.source, pair.target)}
    return (is_opencodes and name in _MADE_BY_OPENCODE) or not _MADE_BY_TOOLS.isdisjoint(name.split("/"))
