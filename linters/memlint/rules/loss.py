"""Count the knowledge that a file had at the last commit and that is now nowhere."""

from memlint.classify.stamps import bare_text, is_receipt
from memlint.classify.terms import terms
from memlint.document.blocks import Block, wording
from memlint.document.document import Document
from memlint.errors import Unreadable
from memlint.rules.changelog import changelog_entries
from memlint.store.archive import read_archive
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

_FEWEST_LOST = 5
_SHARED_TERMS = 0.6
# New text may stand for old text up to this many times its length, as a summary does.
_CONDENSING = 3


def lost_entries(snapshot: Snapshot, name: str, committed: bytes) -> tuple[int, int]:
    """How many entries are lost, of how many; the first is 0 unless that is most of them."""
    try:
        old = Note(snapshot.store, name, committed, snapshot.today)
    except Unreadable:
        return 0, 0
    new = snapshot.note(name)
    if old.role not in (Role.NOTE, Role.PAGE, Role.INDEX) or (new is None and snapshot.content(name) is not None):
        return 0, 0
    now = {_words(entry) for entry in new.document.entries} if new else set()
    entries = {_words(entry): entry for entry in old.document.entries if not (old.in_log(entry) or entry.introduces)}
    if len(entries.keys() - now) < _FEWEST_LOST:
        return 0, 0
    changelog = changelog_entries(old)
    knowledge = [words for words, entry in entries.items() if entry not in changelog and not is_receipt(entry.text)]

    def is_most(gone: list[str]) -> bool:
        return len(gone) >= _FEWEST_LOST and 2 * len(gone) > len(knowledge)

    added = [block.text for block in new.document.blocks if _words(block) not in entries] if new else []
    gone = _not_reworded([words for words in knowledge if words not in now], "\n".join(added))
    if is_most(gone):
        elsewhere = _everything_else(snapshot, name)
        gone = [words for words in gone if words not in elsewhere]
    return len(gone) if is_most(gone) else 0, len(knowledge)


def _words(block: Block) -> str:
    return wording(bare_text(block.text))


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


def _everything_else(snapshot: Snapshot, name: str) -> set[str]:
    notes = (snapshot.note(other) for other in snapshot.names if other != name and other.lower().endswith(".md"))
    found = {_words(entry) for note in notes if note for entry in note.document.entries}
    for record in read_archive(snapshot)[0]:
        try:
            found.update(map(_words, Document.from_text(record.text).entries))
        except (Unreadable, UnicodeError):
            continue
    return found
