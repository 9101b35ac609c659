"""Remember which store a project's runs wrote to, so that `undo` in that project finds them without a path."""

import contextlib
import json
import os

from memlint.disk import files, journal
from memlint.disk.journal import Ledger
from memlint.system.git import repo_root
from memlint.system.paths import children

FORMAT_VERSION = 1


def remember(folder: str, ledger: Ledger, run: str) -> None:
    """Note that the run was started in `folder`. If that cannot be written, `undo PATH` still works."""
    pointers = _pointers_of(folder)
    with contextlib.suppress(OSError):
        files.make_folders(os.path.dirname(pointers), 0o700)
        data = json.dumps({"version": FORMAT_VERSION, "store": ledger.root}).encode()
        files.replace(os.path.join(pointers, run), data, durable=False)
        for entry in children(pointers)[: -journal.KEPT_RUNS]:
            files.remove(entry.path)


def latest(folder: str) -> tuple[Ledger, str] | None:
    """The last remembered run of the project at `folder` that can still be taken back, with its ledger."""
    for entry in reversed(children(_pointers_of(folder))):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            pointer = json.loads(files.current(entry.path) or b"")
            ledger = Ledger.of_store(pointer["store"])
            if pointer["version"] <= FORMAT_VERSION and entry.name in journal.runs(ledger, journal.DONE):
                return ledger, entry.name
    return None


def _pointers_of(folder: str) -> str:
    return os.path.join(Ledger.of_user(repo_root(folder) or folder).folder, "elsewhere")
