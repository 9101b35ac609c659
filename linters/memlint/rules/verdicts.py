"""What the classifier makes of a note's entries, worked out once for all the rules that ask."""

from memlint.classify.changelog import Kind, Verdict, judge
from memlint.classify.stamps import is_stamped
from memlint.document.blocks import Block, without_directives
from memlint.store.note import Note, once_per_note
from memlint.store.profiles import Role


@once_per_note
def changelog_entries(note: Note) -> dict[Block, Verdict]:
    """The entries that are, or may be, changelog. One that introduces something stands or falls with that."""
    found, known = {}, note.lasting_memo.setdefault("verdicts", {})
    for entry, context in contexts_of(note).items():
        if not _leads(entry):
            key = without_directives(entry.text), context
            verdict = known[key] = known.get(key) or judge(*key)
            if verdict.kind is not Kind.KEEP:
                found[entry] = verdict
    return found


@once_per_note
def contexts_of(note: Note) -> dict[Block, tuple[str, ...]]:
    """Each entry outside the logs, with the headings and lead-in line above it."""
    found, above, context = {}, None, tuple[str, ...]()
    for entry in note.document.entries:
        if not (note.logs and note.in_log(entry)):
            if above != (entry.heading, entry.lead_in):
                above = entry.heading, entry.lead_in
                lines = (*entry.section, entry.lead_in.last_line) if entry.lead_in else entry.section
                context = tuple(line[-300:] for line in lines)
            found[entry] = context
    return found


def is_removable(note: Note, entry: Block) -> bool:
    lists_a_note = note.role in (Role.INDEX, Role.COLD_INDEX) and (".md" in entry.text or "[[" in entry.text)
    return not (entry.has_code or lists_a_note or _leads(entry))


def _leads(entry: Block) -> bool:
    """A stamp makes an entry of its own, even if a list happens to follow it."""
    return entry.introduces and (not is_stamped(entry.text) or entry.text.rstrip("*_ ").endswith((":", "：")))
