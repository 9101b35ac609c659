"""`memlint hook git`. The memory plugin hides a failed commit from the agent, so only a secret may fail one."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from memlint.errors import MemlintError
from memlint.hosts.commits import records
from memlint.hosts.commits.healing import Healed, heal, staged_stores
from memlint.hosts.commits.index import Index
from memlint.hosts.commits.secrets import conflicts_in, secrets_in, staged_files
from memlint.store import git
from memlint.units import counted

_PLACES_SHOWN = 10
_FILES_NAMED = 3
_ARCHIVINGS_KEPT = 5


class Outcome(NamedTuple):
    messages: list[str]
    blocked: bool = False


def before_commit() -> Outcome:
    repo = git.repo_root(os.getcwd())
    if repo is None:
        return Outcome(["this is no git repository, so there is no commit to check"])
    messages: list[str] = []
    faults: list[str] = []
    secrets: list[str] = []
    with _surviving(faults):
        index = Index(repo)
        with _surviving(faults):
            files = staged_files(index)
            secrets = secrets_in(repo, files)
            if conflicts := conflicts_in(repo, files):
                places = ", ".join(conflicts[:_PLACES_SHOWN])
                messages.append(
                    f"the commit goes ahead with conflict markers in {places}; resolve them and commit again"
                )
        for snapshot in [] if secrets else staged_stores(index):
            with _surviving(faults):
                messages += _tell(repo, heal(index, snapshot))
    with _surviving([]):
        for kind, texts in ((records.BLOCKED, secrets), (records.FAILED, faults)):
            if texts:
                records.add(repo, kind, "; ".join(texts[:_FILES_NAMED]))
            else:
                records.clear(repo, kind)
    if secrets:
        places = "".join(f"  {place}\n" for place in secrets[:_PLACES_SHOWN])
        remedy = "Take it out, revoke it, and stage the file again. If it is none: <!-- memlint: ignore secret -->"
        return Outcome([f"the commit was stopped, since it holds a secret:\n{places}{remedy}"], blocked=True)
    return Outcome(messages + [f"the commit goes ahead without fixes: {fault}" for fault in faults])


@contextlib.contextmanager
def _surviving(faults: list[str]) -> Iterator[None]:
    """Only a bug's type is named, since its text may quote a secret."""
    try:
        yield
    except (MemlintError, OSError) as error:
        faults.append(str(error))
    except Exception as error:
        faults.append(f"memlint failed ({type(error).__name__}); please report it")


def _tell(repo: str, healed: Healed) -> list[str]:
    messages = []
    if healed.files:
        where = ", ".join(healed.files) if len(healed.files) <= _FILES_NAMED else counted(len(healed.files), "file")
        messages.append(f"fixed and staged {where} ({', '.join(sorted(healed.fixed))})")
    if healed.archived:
        source = ", ".join(healed.archived) if len(healed.archived) <= _FILES_NAMED else f"{len(healed.archived)} files"
        what = f"{counted(healed.archived.total(), 'piece')} from {source}"
        records.add(repo, records.ARCHIVED, what, keep=_ARCHIVINGS_KEPT)
        messages.append(f"archived {what}; `memlint recall` searches the archive")
    return messages + healed.notices
