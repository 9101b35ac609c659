"""What the classifier makes of a note's entries, worked out once for all the rules that ask."""

from memlint.classify.changelog import Kind, Score, Verdict, judge_entries, leads, score_entries, units
from memlint.classify.features import Context, contexts
from memlint.classify.model import shipped
from memlint.document.blocks import Block
from memlint.store.note import Note, once_per_note
from memlint.store.profiles import Role


@once_per_note
def contexts_of(note: Note) -> dict[Block, Context]:
    """Each entry outside the logs, with the headings and lead-in line above it."""
    return contexts([entry for entry in note.document.entries if not (note.logs and note.in_log(entry))])


@once_per_note
def entry_scores(note: Note) -> dict[Block, Score]:
    """The score of every entry outside the logs."""
    return score_entries(contexts_of(note), shipped()) if contexts_of(note) else {}


@once_per_note
def changelog_entries(note: Note) -> dict[Block, Verdict]:
    """The entries that are, or may be, changelog."""
    entries = contexts_of(note)
    pinned = {entry for entry in entries if _lists_a_note(note, entry)}
    return judge_entries(entries, entry_scores(note), shipped(), pinned) if entries else {}


def is_removable(note: Note, entry: Block) -> bool:
    """Whether the entry can go without harm to what stays."""
    if verdict := changelog_entries(note).get(entry):
        return verdict.kind is Kind.DUMP or len(verdict.removes) == 1
    return not (entry.has_code or _lists_a_note(note, entry) or leads(entry) or entry in _steps(note))


@once_per_note
def _steps(note: Note) -> set[Block]:
    return {entry for unit in units(note.document.entries) if len(unit) > 1 for entry in unit}


def _lists_a_note(note: Note, entry: Block) -> bool:
    return note.role in (Role.INDEX, Role.COLD_INDEX) and (".md" in entry.text or "[[" in entry.text)
