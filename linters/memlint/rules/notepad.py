"""The state family, first part: oh-my-claudecode's notepad."""

from collections.abc import Iterator

from memlint import units
from memlint.document.edits import CodeEdit, Edit
from memlint.repairs.fix import Fix, Piece
from memlint.rules.model import WARNING, Problem, Tier, excerpt, note_rule
from memlint.store.note import Note, overlaps
from memlint.store.profiles import Role

_NOTEPAD = frozenset({Role.NOTEPAD})
_SILENCING_NAMES = frozenset({"stale-note", "state", "all"})


@note_rule("state", WARNING, Tier.COMPACT, _NOTEPAD)
def notepad_size(note: Note) -> Iterator[Problem]:
    """A notepad's Priority Context is over 500 characters, or the whole notepad over 8,192 bytes.

    These are oh-my-claudecode's own limits, which it does not enforce. `compact` prunes Working Memory. Priority
    Context and MANUAL are yours to shorten: no fix touches them.
    """
    from memlint.store import notepad

    if (length := notepad.priority_characters(note)) > notepad.PRIORITY_CHARACTERS:
        blocks = notepad.section(note, notepad.PRIORITY_CONTEXT)
        message = f"Priority Context has {length:,} characters, over the limit of {notepad.PRIORITY_CHARACTERS}"
        remedy = "It loads in every session: keep what is critical, and move the rest to MANUAL."
        yield Problem(blocks[0].start, blocks[-1].end, message, remedy, key="priority", amount=length)
    if (size := len(note.document.data)) > notepad.NOTEPAD_BYTES:
        fixes = (problem.fix for problem in stale_note.check(note))
        edits = (edit for fix in fixes if isinstance(fix, Fix) for edit in fix.edits)
        left = len(note.document.source.edited(edits))
        message = f"the notepad has {units.size(size)}, over the limit of {units.size(notepad.NOTEPAD_BYTES)}"
        if left < size:
            message += f"; pruning Working Memory leaves {units.size(left)}"
        is_enough = left <= notepad.NOTEPAD_BYTES
        remedy = "Run `memlint compact`." if is_enough else "Move lasting notes to a plan's notepad or the wiki."
        yield Problem(0, 0, message, remedy, Fix() if left < size else None, key="", amount=size)


@note_rule("state", WARNING, Tier.COMPACT, _NOTEPAD)
def stale_note(note: Note) -> Iterator[Problem]:
    """A Working Memory entry is more than 7 days old, or is a copy that the notepad's writer left behind.

    `compact` moves it to the archive, under the host's lock. Undated text is not old, and stays unless it is a copy.
    So does an entry that holds `<!-- memlint: keep -->`, as one put back by `memlint recall --restore` does.
    """
    from memlint.store.notepad import WORKING_DAYS, working_entries

    document = note.document
    marks = [d for d in note.directives if d.verb == "keep" or not _SILENCING_NAMES.isdisjoint(d.names or ["all"])]
    marked = {line for d in marks if d.verb != "ignore-file" for line in range(d.first_line, d.last_line + 1)}
    for entry in working_entries(note):
        if entry.original is not None:
            message = f"the entry is a stale copy of line {document.line_of(entry.original)}"
        elif entry.day and entry.is_old(note.today):
            words = excerpt(document, entry.start + len(entry.text.partition("\n")[0]), entry.end, 40)
            age = f"{(note.today - entry.day).days:,} days old, past Working Memory's {WORKING_DAYS}"
            message = f"the entry is {age}: `{words}`" if words else f"the entry is empty and {age}"
        else:
            continue
        remedy = "Archive it, or move what still matters to MANUAL."
        lines = range(document.line_of(entry.start), document.line_of(entry.end) + 1) if marked else ()
        if mark := next((line for line in lines if line in marked), None):
            # Reported on the marked line, so that a mark anywhere in the entry silences it.
            yield Problem(document.line_starts[mark - 1], entry.end, message, remedy)
        else:
            piece = Piece("section", entry.text, ("## Working Memory",))
            # The host ends an entry at the next heading, even if the entry leaves a fence open.
            is_open = overlaps(document.code_blocks, entry.end, entry.end + 1)
            edit = (CodeEdit if is_open else Edit)(entry.gap, entry.end)
            fix = Fix(edits=(edit,), pieces=(piece,), certain=entry.original is not None)
            yield Problem(entry.start, entry.end, message, remedy, fix)
