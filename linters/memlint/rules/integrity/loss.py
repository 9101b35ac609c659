"""Text that a rewrite lost: placeholders in its place, and entries gone since the last commit."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memlint.classify.receipts import is_receipt
from memlint.document.blocks import Block, Kind, wording
from memlint.document.document import Document
from memlint.errors import Unreadable
from memlint.rules.content.changelog import changelog_entries
from memlint.rules.rule import ERROR, WARNING, Problem, note_rule, store_rule
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.text.code import LIST_MARKER
from memlint.text.language import with_words
from memlint.text.stamps import bare_text
from memlint.text.terms import terms

# A short line that opens as a placeholder does. A stamped entry or a task opens with a bracket too.
_ASIDE = r"\n[ \t>*_#/-]{0,12}+(?:\[(?![ x]\]|\d{4})|[{(（【<…]|\.\.\.|{elision: opening})[^\n]{3,140}+(?![^\n])"
# The more clearly a line is marked, the more wordings count.
_NAMES_THE_TEXT = "{elision: bare}"
_IN_ROUND_BRACKETS = _NAMES_THE_TEXT + "|{elision: in round brackets}"
_CLEARLY_MARKED = _IN_ROUND_BRACKETS + "|{elision: marked}"

_FEWEST_LOST = 5
_SHARED_TERMS = 0.6
# New text may stand for old text up to this many times its length, as a summary does.
_CONDENSING = 3
_PART_BREAK = rf"\n(?= *+(?:{LIST_MARKER} |\|))|(?<=[.。])\n"


@note_rule("integrity", ERROR)
def elided_content(note: Note) -> Iterator[Problem]:
    """The agent rewrote the file and left a placeholder line instead of some text.

    Bring the text back from git.

    ## Flagged
    ```markdown
    [... remaining entries unchanged ...]
    ```
    """
    # A remark such as `(existing users are kept)` is not about the text itself, so it is no placeholder.
    document = note.document
    for match in re.finditer(with_words(_ASIDE), f"\n{document.text}"):
        start, end = match.start(), match.end() - 1
        if _is_elision(match[0][1:]) and document.prose[start:end].strip(" \x1a"):
            yield Problem(start, end, "a placeholder stands for text that was left out", "Bring it back from git.")


@store_rule("integrity", WARNING, compares_with_head=True)
def lost_content(snapshot: Snapshot) -> Iterator[Problem]:
    """A file has lost more than half of its entries since the last commit.

    Agents sometimes overwrite a file that they meant to extend. At least five entries, child items or table rows must
    be gone. Changelog does not count, nor does text that was reworded, moved or archived.
    """
    judged = set(snapshot.focus)
    for name, before in sorted(snapshot.committed.items()):
        if snapshot.data(name) != before and (name in judged or snapshot.was_deleted(name)):
            lost, total = _lost_entries(snapshot, name, before)
            if lost:
                message = f"{lost} of the {total} entries that the last commit has are gone, and are nowhere else"
                remedy = "If that was not meant, see `git diff HEAD` for this file and bring them back."
                yield Problem(0, 0, message, remedy, name=name, key="")


def _is_elision(line: str) -> bool:
    if "](" in line:
        return False
    marked = line.lower().lstrip(" \t>*_#/-").rstrip(" \t*_")
    words = re.sub(r"[,:;()…]|\.\.\.", "", marked.lstrip("[{(（【<!-. ").rstrip(" ->]})）】.。"))
    if "..." in marked or "…" in marked or (marked[0] in "[{【<" and marked[-1] in "]}】>"):
        pattern = _CLEARLY_MARKED
    elif marked[0] in "(（":
        continues_an_entry = line[0] in " \t" and line.lstrip()[0] in "(（"
        pattern = _NAMES_THE_TEXT if continues_an_entry else _IN_ROUND_BRACKETS
    elif line.lstrip()[:2] in ("- ", "* "):
        return False
    else:
        pattern = _NAMES_THE_TEXT
    return bool(re.fullmatch(with_words(pattern), " ".join(words.split())))


def _lost_entries(snapshot: Snapshot, name: str, committed: bytes) -> tuple[int, int]:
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
    knowledge = [words for words, entry in entries.items() if entry not in changelog and not is_receipt(entry)]

    def is_most(gone: list[str]) -> bool:
        return len(gone) >= _FEWEST_LOST and 2 * len(gone) > len(knowledge)

    added = [words for block in new.document.blocks for words in _parts(block) if words not in entries] if new else []
    gone = _not_reworded([words for words in knowledge if words not in now], "\n".join(added))
    if is_most(gone):
        elsewhere = _statements_in_store(snapshot)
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
    from memlint.store.archive import read_archive

    return {record.text for record in read_archive(snapshot)[0]}


@lru_cache(maxsize=1)
def _statements_in_store(snapshot: Snapshot) -> set[str]:
    """The statements of all the store's notes and of its archive."""
    notes = (snapshot.note(name) for name in snapshot.names if name.lower().endswith(".md"))
    found = {words for note in notes if note for words in _statements(note.document)}
    for text in _archived(snapshot):
        try:
            found.update(_statements(Document.from_text(text)))
        except (Unreadable, UnicodeError):
            continue
    return found
