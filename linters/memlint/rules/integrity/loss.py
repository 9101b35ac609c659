"""Count the knowledge that a file had at the last commit and that is now nowhere."""

import re
from functools import lru_cache

from memlint.classify.stamps import bare_text, is_receipt
from memlint.classify.terms import terms
from memlint.document.blocks import Block, Kind, wording
from memlint.document.document import Document
from memlint.errors import Unreadable
from memlint.rules.content.changelog import changelog_entries
from memlint.store.archive import read_archive
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

_FEWEST_LOST = 5
_SHARED_TERMS = 0.6
# New text may stand for old text up to this many times its length, as a summary does.
_CONDENSING = 3
_PART_BREAK = r"\n(?= *+(?:[-*+] |\d{1,9}[.)] |\|))|(?<=[.。])\n"


def lost_entries(snapshot: Snapshot, name: str, committed: bytes) -> tuple[int, int]:
    """How many entries are lost, of how many; the first is 0 unless that is most of them."""
    try:
        old = Note(snapshot.store, name, committed, snapshot.today)
    except Unreadable:
        return 0, 0
    new = snapshot.note(name)
    if old.role not in (Role.NOTE, Role.PAGE, Role.INDEX) or (new is None and snapshot.content(name) is not None):
        return 0, 0
    now = _statements(new.document) if new else {}
    entries = {words: block for words, block in _statements(old.document).items() if not old.in_log(block)}
    entries = {words: block for words, block in entries.items() if not block.introduces}
    missing = entries.keys() - now
    # After a compaction the archive explains it all, and nothing needs to be classified.
    if len(missing) < _FEWEST_LOST or sum(entries[w].text not in _archived(snapshot) for w in missing) < _FEWEST_LOST:
        return 0, 0
    changelog = changelog_entries(old)
    knowledge = [words for words, entry in entries.items() if entry not in changelog and not is_receipt(entry.text)]

    def is_most(gone: list[str]) -> bool:
        return len(gone) >= _FEWEST_LOST and 2 * len(gone) > len(knowledge)

    added = [words for block in new.document.blocks for words in _parts(block) if words not in entries] if new else []
    gone = _not_reworded([words for words in knowledge if words not in now], "\n".join(added))
    if is_most(gone):
        elsewhere = _everywhere(snapshot)
        gone = [words for words in gone if words not in elsewhere]
    return len(gone) if is_most(gone) else 0, len(knowledge)


def _parts(block: Block) -> list[str]:
    """A child item, a table row and a sentence on a line of its own each count as an entry."""
    parts = [block.text] if block.has_code else re.split(_PART_BREAK, block.text)
    return [wording(bare_text(part.strip("| "))) for part in parts if re.search(r"\w", part)]


def _statements(document: Document) -> dict[str, Block]:
    blocks = (block for block in document.blocks if block.is_entry or block.kind is Kind.TABLE)
    return {words: block for block in blocks for words in _parts(block)}


def _not_reworded(gone: list[str], added: str) -> list[str]:
    vocabulary, room = set(terms(added)), len(added) * _CONDENSING
    rest = []
    for words in gone:
        own = set(terms(words))
        if len(words) <= room and len(own & vocabulary) >= _SHARED_TERMS * len(own):
            room -= len(words)
        else:
            rest.append(words)
    return rest


@lru_cache(maxsize=1)
def _archived(snapshot: Snapshot) -> set[str]:
    return {record.text for record in read_archive(snapshot)[0]}


@lru_cache(maxsize=1)
def _everywhere(snapshot: Snapshot) -> set[str]:
    """What the store's notes and its archive say."""
    notes = (snapshot.note(name) for name in snapshot.names if name.lower().endswith(".md"))
    found = {words for note in notes if note for words in _statements(note.document)}
    for text in _archived(snapshot):
        try:
            found.update(_statements(Document.from_text(text)))
        except (Unreadable, UnicodeError):
            continue
    return found
