"""Judge a new entry in its note, before it is written."""

from memlint.classify.claims import claim_of, clash
from memlint.classify.receipts import is_receipt
from memlint.classify.similarity import may_reverse, near_copies
from memlint.document.blocks import Entry, wording
from memlint.engine.check import check_store
from memlint.engine.linter import Finding, Linter
from memlint.engine.options import Options
from memlint.hooks.new_entries import CHANGELOG_RULES, bare_reports, changelog_lines
from memlint.rules.catalog import RULES
from memlint.rules.rule import ERROR
from memlint.store.note import Note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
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


def findings_on(snapshot: Snapshot, note: Note, entry: Entry) -> list[Finding]:
    """What `check` would report in an entry of the note, and any sign that it only records work."""
    selection = Linter(note.store, Options()).selection
    # A note over its limit is compacted afterwards. The stale rules read git's history, for what is seldom an error.
    rules = [rule for rule in map(RULES.__getitem__, selection.names) if rule.family != "size"]
    rules = [rule for rule in rules if rule.family != "stale" or selection.severity(rule) == ERROR]
    first, last = note.document.line_of(entry.start), note.document.line_of(entry.end)
    found = _check(snapshot, note, tuple(rule.name for rule in rules))
    found = [finding for finding in found if finding.line <= last and first <= finding.end_line]
    found = [finding for finding in found if any(finding.quote)]  # The others are about the whole file.
    return found + bare_reports(note, [entry], found)


def count_dumps(snapshot: Snapshot, note: Note) -> int:
    """The lines that `check` would call changelog, as an error."""
    return len(changelog_lines(found for found in _check(snapshot, note, CHANGELOG_RULES) if found.severity == ERROR))


def is_dump_by_itself(note: Note, item: str) -> bool:
    """Whether the item is a receipt, or changelog for a notepad, whose Working Memory the rules spare."""
    linter = Linter(note.store, Options(only=("changelog-dump",)))
    if is_receipt(Entry.from_text(item)):
        return linter.runs("changelog-dump", note)
    alone = note.with_bytes(item.encode())
    return note.role is Role.NOTEPAD and any(not problem.doubtful for _, problem in linter.problems(alone))


def rival(snapshot: Snapshot, note: Note, entry: Entry, among: list[Entry]) -> tuple[Entry, str] | None:
    """One of the old entries `among`, and what the note's new one does to it: `contradicts` or `nearly repeats`."""
    linter = Linter(note.store, Options())
    may_contradict = linter.runs("contradiction", note)
    contradicted = {(other.text, other.section) for other in _contradicted(snapshot, note, entry)}
    for block in reversed(among):
        if (block.text, block.section) in contradicted:
            return block, "contradicts"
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


def _contradicted(snapshot: Snapshot, note: Note, entry: Entry) -> list[Entry]:
    """The note's entries that `check` would pair with this one."""
    line_of = note.document.line_of
    pairs = [{found.line, found.other.line} for found in _check(snapshot, note, ("contradiction",)) if found.other]
    lines = {line for pair in pairs if line_of(entry.start) in pair for line in pair}
    return [other for other in note.document.entries if other is not entry and line_of(other.start) in lines]


def _check(snapshot: Snapshot, note: Note, rules: tuple[str, ...]) -> list[Finding]:
    """What these rules would find in the note, once it is saved."""
    saved = snapshot.with_changes({note.name: note.document.data}).narrowed([note.name])
    path = note.shown_path
    return [finding for finding in check_store(saved, Options(only=rules, cache=False)) if finding.path == path]
