"""Judge a new entry in its note, before it is written."""

from memlint.classify.claims import claim_of, clash
from memlint.classify.receipts import is_receipt
from memlint.classify.similarity import may_reverse, near_copies
from memlint.document.blocks import Block, Entry, wording
from memlint.engine.linter import Linter
from memlint.engine.options import Options
from memlint.rules.stale.contradictions import contradicted_entry
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.text.stamps import bare_text


def same_entry(entries: list[Entry], item: str) -> Entry | None:
    """The last of the entries that has this text, whatever its stamp. In several lines, each line counts."""
    lines = _lines(item)
    if len(lines) > 1:
        return next((entry for entry in reversed(entries) if _lines(entry.text) == lines), None)
    words = wording(bare_text(item))
    return next((one for one in reversed(entries) if not one.has_code and wording(one.body) == words), None)


def _lines(entry: str) -> list[str]:
    """Without the marker, the stamp and the item's own indent."""
    indent = "  " if entry.startswith(("- ", "* ", "+ ")) else ""
    return [line.removeprefix(indent).rstrip() for line in bare_text(entry).split("\n")]


def is_last_word(note: Note, entry: Entry) -> bool:
    """Whether nothing below the entry, or with a later date, may say otherwise."""
    for other in note.document.entries:
        is_later = other.start > entry.start or (entry.day and other.day and other.day > entry.day)
        if is_later and may_reverse(other.body, entry, is_near=other.heading is entry.heading):
            return False
    return True


def is_dump(note: Note, entry: Entry) -> bool:
    linter = Linter(note.store, Options(only=("changelog-dump",)))
    if is_receipt(entry):
        return linter.runs("changelog-dump", note)
    return any(problem.start == entry.start for _, problem in linter.problems(note))


def rival(note: Note, entry: Entry, among: list[Entry]) -> tuple[Entry, str] | None:
    """One of the note's entries `among`, and what the new one would do to it: `contradicts` or `nearly repeats`."""
    linter = Linter(note.store, Options())
    may_contradict = linter.runs("contradiction", note)
    other = contradicted_entry(note, entry.text, _heading_in(note, entry))
    if may_contradict and other and other in among:
        return other, "contradicts"
    others = [block for block in among if not (block.introduces or block.has_code)]
    # The rule does not read a notepad.
    if may_contradict and note.role is Role.NOTEPAD and (claim := claim_of(entry)):
        for block in reversed(others):
            if (old := claim_of(block)) and old.frame == claim.frame and clash(old, claim):
                return block, "contradicts"
    if entry.has_code or not others or not linter.runs("similar-entry", note):
        return None
    pairs = near_copies([*others, entry])
    return next(((others[first], "nearly repeats") for copy, first in pairs if copy == len(others)), None)


def _heading_in(note: Note, entry: Entry) -> Block | None:
    """The note's own block for the heading above the new entry; a heading that is new too stands for itself."""
    if (heading := entry.heading) is None:
        return None
    twins = (block for block in note.document.blocks if (block.text, block.section) == (heading.text, heading.section))
    return next(twins, heading)
