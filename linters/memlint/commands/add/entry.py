"""Turn a text into one list item, and judge it in its note before it is written."""

import re

from memlint.classify.changelog import EntryKind
from memlint.classify.claims import claim_of, clash
from memlint.classify.similarity import near_copies
from memlint.classify.stamps import bare_text, is_receipt
from memlint.document.blocks import Block, wording
from memlint.document.source import Edit, apply_edits
from memlint.engine.linter import Linter
from memlint.engine.options import Options
from memlint.errors import MemlintError
from memlint.rules.content.changelog import changelog_entries
from memlint.rules.stale.contradictions import contradicted_entry
from memlint.store.note import Note
from memlint.store.profiles import Role

_CONTROL = r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
# What would start a heading, fence, rule, quote, HTML block or link definition inside the item.
_OPENER = r"#{1,6}(?: |$)|```|~~~|([-*_])(?: *\1){2,} *$|--+ *$|[<>]|\[[^\]]+\]:"


def one_line(text: str) -> str:
    """The text on one line, without a list marker, and with Markdown's block syntax escaped."""
    line = re.sub(r"\s*[\n\r\v\f\x1c-\x1f\x85\u2028\u2029]\s*", " ", re.sub(_CONTROL, "", text).strip())
    line = re.sub(r"^(?:[-*+•](?:\s+|$))+", "", line).replace("<!--", "<\\!--")
    if not line:
        raise MemlintError("the text is empty; pass it as an argument or on stdin")
    line = re.sub(r"^(\d{1,9})([.)]\s)", r"\1\\\2", line)
    return f"\\{line}" if re.match(_OPENER, line) else line


def same_entry(note: Note, item: str) -> Block | None:
    """The entry that has these words already, whatever its stamp."""
    words = wording(bare_text(item))
    return next((entry for entry in note.document.entries if wording(bare_text(entry.text)) == words), None)


def is_dump(note: Note, entry: Block) -> bool:
    verdict = changelog_entries(note).get(entry)
    return is_receipt(entry.text) or (verdict is not None and verdict.kind is EntryKind.DUMP)


def without_figures(note: Note, entry: Block) -> str:
    """The entry's text as `pr-metrics` would leave it; empty if it holds nothing else."""
    cuts: set[Edit] = set()
    for rule, problem in Linter(note.store, Options(select=("pr-metrics",))).problems(note):
        if rule.name != "pr-metrics" or not entry.start <= problem.start < entry.end:
            continue
        if fix := problem.fix() if callable(problem.fix) else problem.fix:
            if fix.drop:
                return ""
            cuts.update(Edit(cut.start - entry.start, cut.end - entry.start, cut.text) for cut in fix.edits)
    return apply_edits(entry.text, sorted(cuts))


def rival(note: Note, entry: Block) -> tuple[Block, str] | None:
    """An entry of the note, and what the new one would do to it: `contradicts` or `nearly repeats`."""
    if other := contradicted_entry(note, entry.text, _heading_in(note, entry)):
        return other, "contradicts"
    others = [block for block in note.document.entries if not (block.introduces or block.has_code)]
    if note.role is Role.NOTEPAD and (claim := claim_of(entry.text)):  # The rule does not read a notepad.
        for block in reversed(others):
            if (old := claim_of(block.text)) and old.frame == claim.frame and clash(old, claim):
                return block, "contradicts"
    pairs = near_copies([block.text for block in (*others, entry)]) if others else []
    return next(((others[first], "nearly repeats") for copy, first in pairs if copy == len(others)), None)


def _heading_in(note: Note, entry: Block) -> Block | None:
    """The note's own block for the heading above the new entry; a heading that is new too stands for itself."""
    if (heading := entry.heading) is None:
        return None
    twins = (block for block in note.document.blocks if (block.text, block.section) == (heading.text, heading.section))
    return next(twins, heading)
