"""Find the entries of a note's earlier version that neither the store nor its archive has."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Block, Kind, wording
from memlint.document.document import Document
from memlint.document.secrets import redact
from memlint.errors import Unreadable
from memlint.rules.content.changelog import changelog_entries
from memlint.store.finished import is_retired
from memlint.store.index_file import lines_of, linked_notes
from memlint.store.instructions import instruction_files
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.system.git import repo_root
from memlint.text.code import LIST_MARKER
from memlint.text.dates import dates_in
from memlint.text.stamps import bare_text
from memlint.text.terms import terms

_FEWEST_LOST = 5
_FEWEST_LOST_OF_A_DAY = 3  # A daily note is only ever added to.
_ROTATION_DAYS = 30  # An older daily note may be cleared away.
_SHARED_TERMS = 0.6
# New text may stand for old text up to this many times its length, as a summary does.
_CONDENSING = 3
_SHORT_NOTE = 1500  # Up to this many characters, a note is one fact.
_PART_BREAK = rf"\n(?= *+(?:{LIST_MARKER} |\|))|(?<=[.。])\n"


class Missing(NamedTuple):
    """What an earlier version of a note has, and the store has not."""

    old: Note
    gone: dict[str, Block]  # by statement
    total: int  # of the statements that count
    is_wiped: bool  # the note is deleted, or has no entry left

    def is_loss(self, at_any_size: bool) -> bool:
        """Whether most entries are gone. A short note counts only if it is wiped, and `at_any_size` is set."""
        fewest = _FEWEST_LOST_OF_A_DAY if _day_of(self.old) else _FEWEST_LOST
        if self.is_wiped and at_any_size and not is_retired(self.old):
            fewest = 1
        return len(self.gone) >= fewest and 2 * len(self.gone) > self.total


def missing_from(snapshot: Snapshot, name: str, earlier: bytes) -> Missing | None:
    """None if nothing is missing from the note that was not reworded in it."""
    if snapshot.data(name) == earlier:
        return None
    try:
        old = Note(snapshot.store, name, earlier, snapshot.today)
    except Unreadable:
        return None
    new = snapshot.note(name)
    if old.role not in (Role.NOTE, Role.PAGE, Role.INDEX) or (new is None and snapshot.content(name) is not None):
        return None
    now = _statements(new.document) if new else {}
    before = _statements(old.document)
    entries = {words: block for words, block in before.items() if not block.introduces}
    day = _day_of(old)
    if day is None or (not now and (snapshot.today - day).days > _ROTATION_DAYS):
        entries = {words: block for words, block in entries.items() if not old.in_log(block)}
    # After a compaction the archive explains it all, and nothing needs to be classified.
    if all(entries[words].text in _archived(snapshot) for words in entries.keys() - now):
        return None
    changelog, pointers = changelog_entries(old), _settled_pointers(snapshot, old)
    knowledge = {w: e for w, e in entries.items() if e not in changelog and not is_receipt(e) and w not in pointers}
    added = [words for block in new.document.blocks for words in _parts(block) if words not in before] if new else []
    gone = _not_reworded([words for words in knowledge if words not in now], "\n".join(added))
    return Missing(old, {words: knowledge[words] for words in gone}, len(knowledge), not now) if gone else None


def not_elsewhere(snapshot: Snapshot, missing: Missing, newer: Iterable[str] = ()) -> Missing:
    """Without what was moved or archived, or merged in other words into one of the `newer` notes."""
    elsewhere = _statements_in_store(snapshot)
    gone = [words for words in missing.gone if words not in elsewhere]
    facts = _facts_by_name(snapshot)
    for name in newer:
        if gone and name != missing.old.name:
            for text in facts(name):
                gone = _not_reworded(gone, text)
    return missing._replace(gone={words: missing.gone[words] for words in gone})


def _day_of(note: Note) -> date | None:
    """The day that a daily note is named after."""
    return next(iter(dates_in(note.stem[:10])), None) if note.is_log else None


def _settled_pointers(snapshot: Snapshot, old: Note) -> set[str]:
    """An index's lines about notes that are still listed, or are gone and so are judged by themselves."""
    if old.role is not Role.INDEX:
        return set()
    indexes = filter(None, map(snapshot.note, snapshot.with_role(Role.INDEX, Role.COLD_INDEX)))
    listed = {name for index in indexes for names in linked_notes(snapshot, index).values() for name in names}
    targets = linked_notes(snapshot, old)
    pointers = (line for line in lines_of(old.document) if re.search(r"\.md[)`#>]|\]\]", line.text))
    return {words for line in pointers if listed.issuperset(targets.get(line, ())) for words in _parts(line)}


def _facts(snapshot: Snapshot, name: str) -> Iterator[str]:
    """A short note whole, or a long one's entries. An index line only describes a fact."""
    note = snapshot.note(name)
    if note and note.role in (Role.NOTE, Role.PAGE):
        body = note.document.text[note.document.body_start :]
        yield from [body] if len(body) <= _SHORT_NOTE else (entry.text for entry in note.document.entries)


@lru_cache(maxsize=1)
def _facts_by_name(snapshot: Snapshot) -> Callable[[str], list[str]]:
    """Each lost note asks about each newer one, which is parsed only once."""
    return cache(lambda name: list(_facts(snapshot, name)))


def _parts(block: Block) -> list[str]:
    """A child item, a table row and a sentence on a line of its own each count as an entry."""
    parts = [block.text] if block.has_code else re.split(_PART_BREAK, block.text)
    return [wording(bare_text(part.strip("| "))) for part in parts if re.search(r"\w", part)]


def _statements(document: Document) -> dict[str, Block]:
    blocks = (block for block in document.blocks if block.is_entry or block.kind is Kind.TABLE)
    return {words: block for block in blocks for words in _parts(block)}


def _not_reworded(gone: list[str], added: str) -> list[str]:
    vocabulary, room = _vocabulary(added), len(added) * _CONDENSING
    rest = []
    for words in gone:
        own = _vocabulary(words)
        if len(words) <= room and len(own & vocabulary) >= _SHARED_TERMS * len(own):
            room -= len(words)
        else:
            rest.append(words)
    return rest


@lru_cache(maxsize=8192)
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(terms(text))


@lru_cache(maxsize=1)
def _archived(snapshot: Snapshot) -> set[str]:
    from memlint.store.archive import read_archive

    return {record.text for record in read_archive(snapshot)[0]}


@lru_cache(maxsize=1)
def _statements_in_store(snapshot: Snapshot) -> set[str]:
    """The statements of the store's notes, its archive and the project's instructions."""
    notes = (snapshot.note(name) for name in snapshot.names if name.lower().endswith(".md"))
    found, texts = set[str](), list(_archived(snapshot))
    for note in filter(None, notes):
        found.update(_statements(note.document))
        if note.document.credentials:  # The safety net has the note only in this form.
            texts.append(redact(note.document.text))
    for document in instruction_files(snapshot, snapshot.repo or repo_root(os.getcwd())).values():
        found.update(_statements(document))
    for text in texts:
        try:
            found.update(_statements(Document.from_text(text)))
        except (Unreadable, UnicodeError):
            continue
    return found
