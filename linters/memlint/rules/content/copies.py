"""The same thing said twice."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import cache
from itertools import compress

from memlint.classify.receipts import is_receipt
from memlint.classify.similarity import copies_of, may_reverse, near_copies
from memlint.document.blocks import Block, Entry, Kind, structure, wording
from memlint.fixes.fix import Fix
from memlint.rules.content.changelog import changelog_entries
from memlint.rules.rule import WARNING, OtherEntry, Problem, Tier, note_rule, store_rule
from memlint.store.note import Note, once_per_note
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.store.suppressions import Suppressions
from memlint.text.dates import names_a_time
from memlint.text.terms import terms

_SHORT_BYTES = 20
_RIVALS = 100
_NEAR = 3  # entries
_PHRASE_CHARACTERS = 75
_FIELD = r"[*_]{0,2}([^:：\n]{1,30}?)[*_]{0,2}[:：]"


@note_rule("content", WARNING, Tier.FIX, fixed_after_merges=True)
def duplicate_entry(note: Note) -> Iterator[Problem]:
    """The same entry appears twice under one heading and lead-in.

    Stamps are ignored. The fix keeps the last copy, so "tabs, spaces, tabs" still ends on tabs. In a list whose dates
    run backwards it keeps the newest. Receipts, numbered steps, the fields of records and a decision taken again on
    another date are not duplicates.

    In a `claude` or `tree` store it also finds a note that the index lists twice, and an exact copy of a note in the
    same folder. The fix archives the copy, or the line that adds no word.

    ## Flagged
    ```markdown
    - Deploys need the VPN.
    - Deploys need the VPN.
    ```

    ## Fixed
    ```markdown
    - Deploys need the VPN.
    ```
    """
    for entry, first in duplicates(note).items():
        fix = _removal(note, first, entry)
        other = OtherEntry(note.name, note.document.line_of(first.start), "repeats")
        message = f"the entry repeats line {other.line}"
        yield Problem(entry.start, entry.end, message, "Keep one.", fix, other=other)


def _removal(note: Note, first: Entry, copy: Entry) -> Fix | None:
    """The fix that removes one of two copies."""
    dropped = first if _supersedes(note, first, copy) else copy
    # Without its entry, a comment would cover the next one.
    if copy.has_code or (dropped is first and Suppressions.of(note).marks(None, (first.start, first.start))):
        return None
    if copy.text == first.text:  # Nothing to archive, since the text stays in the note.
        return Fix(drop=(dropped,))
    return Fix.archiving([dropped])


@note_rule("content", WARNING, doubtful=True)
def similar_entry(note: Note) -> Iterator[Problem]:
    """An entry says nearly the same as another in its note.

    Two wordings drift apart, and the agent cannot tell which is current. Entries that differ in a number, a negation or
    an identifier are not copies, and nor are the same words about two different things. The finding is doubtful.

    ## Flagged
    ```markdown
    - Exports must wait until the nightly backup finishes.
    - Exports must wait until the nightly backup has finished.
    ```
    """
    for entry, first in similar_entries(note).items():
        yield _repeat(note.name, entry, OtherEntry(note.name, note.document.line_of(first.start), "nearly repeats"))


def _repeat(name: str, entry: Entry, other: OtherEntry) -> Problem:
    message, advice = f"the entry {other.relation} {other.place(name)}", f"Update {other.place(name)} instead."
    return Problem(entry.start, entry.end, message, advice, name=name, other=other)


@store_rule("content", WARNING, default=False, doubtful=True)
def repeated_elsewhere(snapshot: Snapshot) -> Iterator[Problem]:
    """An entry is a copy or near copy of one in another note.

    Select this rule by name to run it, since a fact may belong to two projects. The agent hooks use it on new text. It
    also compares with the project's `CLAUDE.md` and `AGENTS.md`, which it never reports or changes. The finding is
    doubtful.

    ## Flagged
    ```markdown memory-bank/deploys.md
    - Exports must wait until the nightly backup finishes.
    ```
    ```markdown memory-bank/exports.md
    - Exports must wait until the nightly backup finishes.
    ```
    """
    judged = set(snapshot.focus)
    names, entries, lines = [], [], []
    # The files that are not judged come first, so that a judged one is always the copy.
    for name in sorted(snapshot.with_role(Role.NOTE, Role.PAGE, Role.INDEX), key=judged.__contains__):
        if not snapshot.is_excluded(name) and (note := snapshot.note(name)):
            for entry in comparable_entries(note):
                names.append(name)
                entries.append(entry)
                lines.append(note.document.line_of(entry.start))
    others = sum(name not in judged for name in names)
    pairs = {others + copy: others + first for copy, first in near_copies(entries[others:])}
    pairs = {copy: first for copy, first in pairs.items() if names[copy] != names[first]}
    pairs |= {others + copy: first for copy, first in (copies_of(entries[others:], entries[:others]) if others else ())}
    instructed = {others + copy: place for copy, place in _in_instructions(snapshot, names[others:], entries[others:])}
    for copy, place in sorted(instructed.items()):
        entry, advice = entries[copy], "Delete it here: the agent loads that file anyway."
        yield Problem(entry.start, entry.end, f"the entry repeats the project's {place}", advice, name=names[copy])
    for copy, first in sorted(pair for pair in pairs.items() if pair[0] not in instructed):
        yield _repeat(names[copy], entries[copy], OtherEntry(names[first], lines[first], "repeats"))


def _in_instructions(snapshot: Snapshot, names: list[str], entries: list[Entry]) -> Iterator[tuple[int, str]]:
    """The index of each entry that its project's instruction files repeat, with the place. `names` are their notes."""
    from memlint.store.instructions import instruction_files
    from memlint.store.repository import Repositories

    repo_of, by_repo = cache(Repositories(snapshot.store).of), dict[str | None, list[int]]()
    for at, name in enumerate(names):
        by_repo.setdefault(repo_of(name), []).append(at)
    for repo, ours in by_repo.items():
        if repo is None and snapshot.store.profile.repos_folder:  # The note is about some other repository.
            continue
        files = instruction_files(snapshot, repo).items()
        theirs = [(f"{name}:{file.line_of(e.start)}", e) for name, file in files for e in file.entries]
        pairs = copies_of([entries[at] for at in ours], [entry for _, entry in theirs]) if theirs else []
        yield from ((ours[copy], theirs[first][0]) for copy, first in pairs)


def comparable_entries(note: Note) -> list[Entry]:
    """The entries that state something by themselves, without the dumps, which are reported already."""
    if note.role is Role.NOTEPAD:
        return []
    skipped = changelog_entries(note).keys() | duplicates(note).keys()
    return [
        entry
        for entry in note.entries_outside_logs
        if not (entry in skipped or entry.introduces or entry.has_code or entry.is_numbered)
    ]


def similar_entries(note: Note) -> dict[Entry, Entry]:
    """Each near copy, with the earlier entry that it repeats."""
    entries = comparable_entries(note)
    found = ((entries[copy], entries[first]) for copy, first in near_copies(entries))
    found = ((copy, first) for copy, first in found if _have_one_subject(copy, first))
    return {copy: first for copy, first in found if not _is_taken_again(note, first, copy)}


def _have_one_subject(copy: Entry, first: Entry) -> bool:
    """A lead-in names what its items are about, and so does a heading that differs from the other only in a name."""
    if copy.context == first.context:
        return True
    if (copy.lead_in and first.lead_in) or _are_parallel(copy.heading, first.heading):
        return False
    return _stands_alone(copy)


def _are_parallel(one: Block | None, other: Block | None) -> bool:
    """As "Old mixer" and "New mixer" are."""
    if one is None or other is None or one.heading is not other.heading or names_a_time(one.title):
        return False
    ours, theirs = terms(one.title), terms(other.title)
    return len(ours) == len(theirs) and ours != theirs and not set(ours).isdisjoint(theirs)


def _stands_alone(entry: Entry) -> bool:
    """A short phrase or a link describes its heading, so under another heading it says something else."""
    words = re.sub(r"\[[^\[\]]*+\]\([^()]*+\)", "", entry.body)
    is_sentence = words.rstrip().endswith((".", "。", "!", "！")) or entry.stamp is not None
    return is_sentence or len(words) + 2 * len(re.findall("[\u3400-\u9fff]", words)) >= _PHRASE_CHARACTERS


@once_per_note
def duplicates(note: Note) -> dict[Entry, Entry]:
    """Each repeated entry, with the earlier one that it repeats."""
    if note.role is Role.NOTEPAD or note.is_log:
        return {}
    return dict(pair for group in _groups(note) for pair in _repeats(note, group))


def _repeats(note: Note, group: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    # A cheap test first: copies have the same ending.
    endings = ["".join(entry.text[-200:].rsplit(None, 1)[-1:]) for entry in group]
    if len(set(endings)) == len(group):
        return
    counts = Counter(endings)
    seen: dict[object, Entry] = {}
    is_records = None
    for entry in compress(group, (counts[ending] > 1 for ending in endings)):
        # In a log's section, the same line on another date is another event.
        words = entry.text if note.in_log(entry) or entry.has_code else _words(entry)
        key = entry.kind, words, structure(entry.text)
        first = seen.setdefault(key, entry)
        if first is not entry and words and not _may_repeat(entry, words):
            is_records = _is_list_of_records(group) if is_records is None else is_records
            field = re.match(_FIELD, words)
            is_field = field and (is_records or len(words[field.end() :].encode()) < _SHORT_BYTES)
            if is_field and entry.start != first.end + 1:
                continue
            is_restamped = entry.text != first.text
            if is_restamped and (_is_taken_again(note, first, entry) or _has_no_clear_order(note, first, entry)):
                seen[key] = entry
                continue
            yield entry, first
            if _supersedes(note, first, entry):
                seen[key] = entry


def _is_taken_again(note: Note, first: Entry, copy: Entry) -> bool:
    """Whether an entry that may reverse `first` lies between the two, in the file or by its date."""
    rivals = _between(note, first, copy)
    is_near = len(rivals) <= _NEAR
    return any(may_reverse(_said(rival), copy, is_near) for rival in rivals)


def _supersedes(note: Note, first: Entry, copy: Entry) -> bool:
    """Whether `copy` is the one to keep. Whatever lies between the two may be a reversal, in any wording."""
    return not _is_older(copy, first) and bool(_between(note, first, copy))


def _has_no_clear_order(note: Note, first: Entry, copy: Entry) -> bool:
    """Whether the dates run backwards with an undated entry between, so that either copy may be the last word."""
    return _is_older(copy, first) and not all(block.day for block in _between(note, first, copy))


def _is_older(one: Entry, other: Entry) -> bool:
    return bool(one.day and other.day and one.day < other.day)


def _between(note: Note, first: Entry, copy: Entry) -> list[Block]:
    """The last `_RIVALS` of the other entries that stand between the two, and of those that are dated between them."""
    document = note.document
    start, end = document.block_index(first.start) + 1, document.block_index(copy.start)
    found = document.blocks[max(start, end - _RIVALS) : end]
    if first.day and copy.day and first.day != copy.day:
        days, entries = _by_day(note)
        start, end = bisect_left(days, min(first.day, copy.day)), bisect_right(days, max(first.day, copy.day))
        found += entries[max(start, end - _RIVALS) : end]
    return [block for block in dict.fromkeys(found) if _said(block) not in (first.body, copy.body) and not block.level]


def _said(block: Block) -> str:
    return block.body if isinstance(block, Entry) else block.text


@once_per_note
def _by_day(note: Note) -> tuple[list[date], list[Entry]]:
    """The days of the dated entries, in order, and those entries."""
    dated = sorted(((entry.day, entry) for entry in note.document.entries if entry.day), key=lambda pair: pair[0])
    return [day for day, _ in dated], [entry for _, entry in dated]


def _words(entry: Entry) -> str:
    return wording(entry.body if entry.stamp else entry.text)


def _groups(note: Note) -> Iterator[list[Entry]]:
    """Runs of entries that share a heading and whatever introduces them."""
    group: list[Entry] = []
    for block in note.document.blocks:
        if isinstance(block, Entry) and not (block.introduces or block.text.endswith((":", "："))):
            group.append(block)
        elif block.is_entry or block.kind is Kind.HEADING or block.kind is Kind.HTML:
            if len(group) > 1:
                yield group
            group = []
    yield group


def _may_repeat(entry: Entry, words: str) -> bool:
    is_connective = entry.kind is Kind.PARAGRAPH and len(words.encode()) < _SHORT_BYTES
    return entry.is_numbered or is_connective or "<!--" in entry.text or is_receipt(entry)


def _is_list_of_records(group: list[Entry]) -> bool:
    """Two labels recur, one of them with differing values, as in `Name: a`, `State: ok`, `Name: b`, `State: ok`."""
    values: dict[str, list[str]] = {}
    for words in map(_words, group):
        if field := re.match(_FIELD, words):
            values.setdefault(field[1], []).append(words)
    recurring = [texts for texts in values.values() if len(texts) > 1]
    return len(recurring) > 1 and any(len(set(texts)) > 1 for texts in recurring)
