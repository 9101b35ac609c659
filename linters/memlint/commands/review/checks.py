"""Refuse the verdicts that are unsound, by themselves or together with the others."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from memlint.commands.review import rewrites
from memlint.commands.review.subjects import Subjects, led_blocks
from memlint.commands.review.verdicts import ARCHIVE, REPEAT, REPLACE, Verdict, Verdicts
from memlint.document.blocks import Block, Entry
from memlint.store.note import Note
from memlint.text.terms import terms

UNKNOWN = "the id is unknown, or its entry has changed"
_REACH = 8  # how many entries away a piece of a lesson may lie
_BORROWED_TERMS = 2

Refusals = dict[str, str]  # the cause, by id


class Checked(NamedTuple):
    accepted: Verdicts  # Each rewrite is as it will be written, and an entry in its `also` has no verdict.
    refused: Refusals


def check(subjects: Subjects, verdicts: Verdicts) -> Checked:
    """Checking the accepted verdicts again accepts them all."""
    refused = dict(_unfit(subjects, verdicts))
    sound = {key: with_id_for_place(subjects, verdict) for key, verdict in verdicts.items() if key not in refused}
    rewritten = _rewrites(subjects, sound, refused)
    refused = dict(_pieces(subjects, verdicts, refused)) | refused
    merged = {other for key, verdict in rewritten.items() if key not in refused for other in verdict.also}
    accepted = {key: one for key, one in (sound | rewritten).items() if key not in refused and key not in merged}
    # A refusal keeps an entry, which never harms a repeat, but may leave one more lead-in with something to introduce.
    found = dict(_false_repeats(subjects, accepted))
    while True:
        refused |= found
        accepted = {key: verdict for key, verdict in accepted.items() if key not in found}
        found = dict(_parted_lead_ins(subjects, accepted))
        if not found:
            return Checked(accepted, refused)


def with_id_for_place(subjects: Subjects, verdict: Verdict) -> Verdict:
    """A line number holds only until the note changes, and an id for longer."""
    return verdict._replace(of=subjects.id_at(verdict.of) or verdict.of) if verdict.of else verdict


def _unfit(subjects: Subjects, verdicts: Verdicts) -> Iterator[tuple[str, str]]:
    """The verdicts that name an entry which they cannot have."""
    merges = Counter(other for verdict in verdicts.values() for other in verdict.also)
    for key, verdict in verdicts.items():
        if key not in subjects.by_id:
            yield key, UNKNOWN
        elif not subjects[key].is_open:
            yield key, "the entry is marked to keep, or is a line of an index"
        elif verdict.action == REPLACE and subjects[key].is_whole_note:
            yield key, "a whole note can only be archived or kept"
        elif verdict.action == REPLACE and not isinstance(subjects[key].block, Entry):
            yield key, "a table, quote or code block can only be archived or kept"
        else:
            for other in verdict.also:
                subject = subjects.by_note[subjects[key].note].get(other)
                if not (subject and subject.is_open and isinstance(subject.block, Entry)):
                    yield key, f"{other[:40]} in `also` is no entry of this note that may go"
                elif merges[other] > 1 or (other in verdicts and verdicts[other].action != ARCHIVE):
                    yield key, f"{other} in `also` has another verdict"


def _rewrites(subjects: Subjects, verdicts: Verdicts, refused: Refusals) -> Verdicts:
    """The rewrites as they would be written. The faulty ones are added to `refused`."""
    written: Verdicts = {}
    by_note: dict[Note, dict[str, str]] = {}
    for key, verdict in verdicts.items():
        if verdict.action == REPLACE:
            note, blocks = subjects[key].note, (subjects[other].block for other in verdict.ids)
            replaced = [block for block in blocks if isinstance(block, Entry)]
            text = rewrites.as_entry(verdict.text, replaced)
            if fault := rewrites.fault_of(note, text, replaced):
                refused[key] = fault
            else:
                written[key] = verdict._replace(text=text)
                by_note.setdefault(note, {})[key] = text
    for note, texts in by_note.items():
        refused.update(rewrites.findings_in(note, texts))
    return written


def _pieces(subjects: Subjects, verdicts: Verdicts, refused: Refusals) -> Iterator[tuple[str, str]]:
    """The entries that were archived because a rewrite, now refused, would have held their lesson."""
    failed = {key: verdicts[key] for key in refused if verdicts[key].action == REPLACE}
    archived = {key for key, verdict in verdicts.items() if verdict.action == ARCHIVE}
    pieces = {key for key in archived if verdicts[key].of in failed}
    pieces.update(other for verdict in failed.values() for other in verdict.also)
    for note in {subjects[key].note for key in failed if key in subjects.by_id}:
        keys = list(subjects.by_note[note])
        for at in (at for at, key in enumerate(keys) if key in failed):
            text, own = failed[keys[at]].text, subjects[keys[at]].block
            borrowed = set(terms(text)) - set(terms(own.text))
            for other in archived.intersection(keys[max(0, at - _REACH) : at + _REACH + 1]):
                if _is_piece(subjects[other].block, own, borrowed):
                    pieces.add(other)
    pieces &= archived
    return ((key, "the rewrite that holds its lesson was refused") for key in verdicts if key in pieces)


def _is_piece(block: Block, rewritten: Block, borrowed: set[str]) -> bool:
    """Whether the rewrite took words from this neighbour. One word is enough if they were saved together."""
    is_same_save = bool(block.stamp and rewritten.stamp and block.stamp.text == rewritten.stamp.text)
    needed = 1 if is_same_save or len(borrowed) == 1 else _BORROWED_TERMS
    return block.heading is rewritten.heading and len(borrowed.intersection(terms(block.text))) >= needed


def _false_repeats(subjects: Subjects, verdicts: Verdicts) -> Iterator[tuple[str, str]]:
    """The repeats whose `of` does not lead to text that stays. Of a ring of repeats, one is refused, and so stays."""
    gone_notes = {
        subjects[key].note for key, one in verdicts.items() if one.action == ARCHIVE and subjects[key].is_whole_note
    }
    lasting: set[str] = set()  # the entries whose content is known to stay in memory
    for start in verdicts:
        chain: dict[str, None] = {}
        key = start
        while key in verdicts and _is_repeat(verdicts[key]) and key not in lasting and key not in chain:
            chain[key] = None
            key = verdicts[key].of
        if not chain:
            continue
        last = next(reversed(chain))
        if key in chain:
            yield last, "the entry that `of` names is archived as a repeat of this one"
        elif key not in subjects.by_id:
            if key not in subjects.project(subjects[last].note).places:
                yield last, "a repeat needs `of`: the id of an entry, or PATH:LINE of a note or an instruction file"
        elif key not in lasting and key in verdicts and verdicts[key].action == ARCHIVE:
            yield last, "the entry that `of` names does not stay"
        elif subjects[key].note in gone_notes:
            yield last, "the note that `of` names does not stay"
        lasting.update(chain)


def _is_repeat(verdict: Verdict) -> bool:
    return verdict.action == ARCHIVE and verdict.reason == REPEAT


def _parted_lead_ins(subjects: Subjects, verdicts: Verdicts) -> Iterator[tuple[str, str]]:
    """The verdicts that take a lead-in from what it introduces. Without "Tried and reverted:", a list is advice."""
    gone = {subjects[key].block for one in verdicts.values() for key in one.also}
    gone.update(subjects[key].block for key, verdict in verdicts.items() if verdict.action == ARCHIVE)
    for key, verdict in verdicts.items():
        for one in verdict.ids if verdict.action in (ARCHIVE, REPLACE) else ():
            note, block, _ = subjects[one]
            is_still_lead_in = block not in gone and verdict.text[-1:] == block.text.rstrip()[-1:]
            staying = (led for led in led_blocks(note).get(block, ()) if led not in gone)
            if not is_still_lead_in and any(led is not subjects[key].block for led in staying):
                yield key, "it introduces a list, table or code block that stays"
