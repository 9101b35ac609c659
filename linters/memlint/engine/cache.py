"""Keep each note's findings, links and facts between runs, in one cache file for each store."""

import os
from typing import Any

from memlint.disk.cache import CacheFile, build, digest
from memlint.document.links import Link
from memlint.engine.linter import Checked, Finding
from memlint.engine.options import Selection
from memlint.rules.rule import OtherEntry
from memlint.store import schemas
from memlint.store.kept import read_kept
from memlint.store.leftovers import depends_on_neighbours
from memlint.store.snapshot import Snapshot

FORMAT_VERSION = 7


class Cache:
    def __init__(self, snapshot: Snapshot, selection: Selection) -> None:
        self._snapshot, store = snapshot, snapshot.store
        own_schemas = [schemas.load(source) for source in store.settings.schema.values()]
        # The date matters to rules about age, which only stores with state files have.
        today = snapshot.today if store.profile.state_schemas else None
        kept = sorted((name, sorted(digests)) for name, digests in read_kept(store).items())
        home = os.path.expanduser("~")  # A note may spell the store's path from there.
        place = store.profile.name, store.dedicated, store.loose, home
        version = FORMAT_VERSION, build(), place, store.settings, own_schemas, today, kept
        self._file = CacheFile("store", (store.root, selection.names), version, outside=store.root)
        self._rows: dict[str, Any] = self._file.load() or {}
        self._changed = False
        self._facts_loaded = self._fact_count()

    def get(self, name: str, data: bytes) -> Checked | None:
        row = self._rows.get(name)
        if row is None or row[0] != self._digest(name, data):
            return None
        findings = [_loaded(fields) for fields in row[1]]
        return Checked(findings, [Link(*fields) for fields in row[2]], row[3])

    def put(self, name: str, data: bytes, checked: Checked) -> None:
        if checked.cacheable:
            self._rows[name] = self._digest(name, data), checked.findings, checked.links, checked.facts
            self._changed = True
        elif self._rows.pop(name, None):  # It may quote what has since turned out to be a secret.
            self._changed = True

    def save(self, names: list[str]) -> None:
        """Files that are no longer among `names` are forgotten."""
        if self._changed or self._fact_count() > self._facts_loaded:
            self._file.save({name: self._rows[name] for name in names if name in self._rows})

    def _digest(self, name: str, data: bytes) -> str:
        """Of all that a note rule sees of a file: its bytes, and whether the files beside it make it a leftover."""
        note = self._snapshot.note(name) if depends_on_neighbours(name, data) else None
        return digest(data + b"\0leftover" if note and note.leftover else data)

    def _fact_count(self) -> int:
        """Store rules add to the facts that `get` has handed out."""
        return sum(len(row[3]) for row in self._rows.values())


def _loaded(fields: list[Any]) -> Finding:
    """JSON has made lists of its tuples."""
    *public, quote, key, twin_key, amount, command, list_start, other = fields
    details = tuple(quote), key, twin_key, amount, command, list_start, other and OtherEntry(*other)
    return Finding._make((*public, *details))
