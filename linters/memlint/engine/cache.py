"""Keep each note's findings, links and facts between runs.

The cache is one file per store in the user's cache folder: outside the store, so a check leaves the store
untouched and a git branch cannot supply one. A damaged or outdated cache is ignored.
"""

import contextlib
import hashlib
import json
import os
import zlib
from typing import Any

import memlint
from memlint.document.links import Link
from memlint.engine.linter import Checked, Finding
from memlint.engine.options import Selection
from memlint.rules.rule import OtherEntry
from memlint.store import schemas
from memlint.store.kept import read_kept
from memlint.store.snapshot import Snapshot
from memlint.system.paths import children, is_within, user_folder

FORMAT_VERSION = 3
_STORES_KEPT = 200


class Cache:
    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        store = snapshot.store
        self._folder = os.path.join(user_folder("XDG_CACHE_HOME", ".cache"), "memlint")
        self._path = os.path.join(self._folder, _digest(repr((store.root, selection.names)).encode()))
        own_schemas = [schemas.load(source) for source in store.settings.schema.values()]
        # The date matters to rules about age, which only stores with state files have.
        today = snapshot.today if store.profile.state_schemas else None
        inputs = FORMAT_VERSION, _build(), store.profile.name, store.settings, store.dedicated, own_schemas, today
        kept = sorted((name, sorted(digests)) for name, digests in read_kept(store).items())
        self._key = _digest(repr((inputs, kept)).encode())
        self._usable = os.path.isabs(self._folder) and not is_within(os.path.realpath(self._folder), store.root)
        self._rows: dict[str, Any] = self._load() if self._usable else {}
        self._changed = False
        self._facts_loaded = self._fact_count()

    def get(self, name: str, data: bytes) -> Checked | None:
        row = self._rows.get(name)
        if row is None or row[0] != _digest(data):
            return None
        findings = [_loaded(Finding(*fields)) for fields in row[1]]
        return Checked(findings, [Link(*fields) for fields in row[2]], row[3])

    def put(self, name: str, data: bytes, checked: Checked) -> None:
        if checked.cacheable:
            self._rows[name] = _digest(data), checked.findings, checked.links, checked.facts
            self._changed = True
        elif self._rows.pop(name, None):  # It may quote what has since turned out to be a secret.
            self._changed = True

    def save(self, names: list[str]) -> None:
        """Files that are no longer among `names` are forgotten."""
        if self._usable and (self._changed or self._fact_count() > self._facts_loaded):
            from memlint.disk import files

            rows = {name: self._rows[name] for name in names if name in self._rows}
            packed = zlib.compress(json.dumps([self._key, rows], separators=(",", ":")).encode(), 1)
            with contextlib.suppress(OSError):
                files.replace(self._path, packed, mode=0o600, durable=False)
                for stale in sorted(children(self._folder), key=lambda entry: -entry.stat().st_mtime)[_STORES_KEPT:]:
                    files.remove(stale.path)

    def _fact_count(self) -> int:
        """Store rules add to the facts that `get` has handed out."""
        return sum(len(row[3]) for row in self._rows.values())

    def _load(self) -> dict[str, Any]:
        """zlib's checksum turns any damage into an error here."""
        with contextlib.suppress(OSError, ValueError, TypeError, zlib.error), open(self._path, "rb") as file:
            key, rows = json.loads(zlib.decompress(file.read()))
            if key == self._key and isinstance(rows, dict):
                return rows
        return {}


def _loaded(finding: Finding) -> Finding:
    """JSON has made lists of its tuples."""
    before, marked, after = finding.quote
    return finding._replace(quote=(before, marked, after), other=finding.other and OtherEntry(*finding.other))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _build() -> tuple[str, int]:
    """Installs from git share a version across commits, so the age of the code counts too."""
    folders, newest = [os.path.dirname(memlint.__file__), schemas.folder()], 0
    for folder in folders:
        for entry in children(folder):
            if not entry.is_dir():
                newest = max(newest, entry.stat().st_mtime_ns)
            elif entry.name != "__pycache__":
                folders.append(entry.path)
    return memlint.__version__, newest
