"""A project's instruction files, which its agent loads beside the memory. They are only read."""

import os

from memlint.document.document import Document
from memlint.document.source import read_bytes
from memlint.errors import Unreadable
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.paths import ancestors, is_within, name_in, path_in

_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")


def instruction_files(snapshot: Snapshot, repo: str | None) -> dict[str, Document]:
    """Those that load with the store's notes about the work tree `repo`, by their names in the project."""
    root = snapshot.store.root
    folders = project_folders(root, repo)
    found: dict[str, Document] = {}
    for path in (path_in(folder, name) for folder in folders for name in _NAMES):
        real = os.path.realpath(path)
        # It may be a link to a note, which would then repeat itself.
        is_note = is_within(real, root) and snapshot.store.role(name_in(root, real)) not in (None, Role.OTHER)
        if is_within(real, folders[-1]) and os.path.isfile(real) and not is_note:
            try:
                found[name_in(folders[-1], path)] = Document(read_bytes(real) or b"")
            except Unreadable:
                continue
    return found


def project_folders(root: str, repo: str | None) -> list[str]:
    """From the store up to the project's top. Without git, that is the folder with the store or its dot folder."""
    chain = ancestors(root)
    if repo:
        return chain[: chain.index(repo) + 1] if repo in chain else [repo]
    top = next((os.path.dirname(f) for f in chain[:3] if os.path.basename(f).startswith(".")), os.path.dirname(root))
    return [] if top == os.path.realpath(os.path.expanduser("~")) else [top]
