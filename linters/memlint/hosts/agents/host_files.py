"""Read and change a file in an agent's config folder."""

import os

from memlint.disk import transaction
from memlint.disk.journal import Change
from memlint.disk.ledger import Ledger
from memlint.errors import MemlintError, Unreadable
from memlint.store.git import repo_root
from memlint.store.paths import is_within, path_in, shown
from memlint.store.reading import read_bytes


def in_project(name: str) -> str:
    """The path of a file in the current project, which a link from a stranger's branch cannot lead elsewhere."""
    here = os.path.realpath(os.getcwd())
    path = path_in(root := repo_root(here) or here, name)
    if not is_within(os.path.realpath(path), root):
        raise MemlintError(f"{shown(path)}: a link that leads out of the project; nothing was changed")
    return path


def read(path: str) -> bytes | None:
    try:
        return read_bytes(path)
    except Unreadable as error:
        raise MemlintError(f"{shown(path)}: {error.cause}. {error.remedy}") from None


def write(path: str, before: bytes | None, after: bytes | None) -> None:
    """A link stays a link, and a write by the agent in the meantime is not overwritten."""
    real = os.path.realpath(path)
    transaction.write(Ledger.of_user(real), [Change(real, before, after)], "memlint hook install")
