"""Read verdicts, check each one, and apply those that pass as one run."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from memlint.commands.archive import whole_notes
from memlint.commands.review.items import Verdict
from memlint.commands.review.worksheet import Asked, entries_by_id
from memlint.disk.journal import new_run
from memlint.document.blocks import Block
from memlint.document.secrets import redact
from memlint.document.source import Edit, decode
from memlint.engine.fix_note import edited
from memlint.engine.linter import Linter
from memlint.engine.options import Options
from memlint.engine.plan import Plan, plan_from
from memlint.engine.write import write
from memlint.errors import MemlintError, Unreadable
from memlint.fixes.fix import Fix, Piece
from memlint.store.kept import kept_entries, kept_files, read_kept
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot
from memlint.system.paths import shown
from memlint.text.code import CONTROL_CHARACTER

ARCHIVE, KEEP, REPLACE = "archive", "keep", "replace"
_REASON = "review"
_WHOLE = "a whole note can only be archived or kept"

_STRUCTURE = r"(?m)^[ \t>]*+(?:(?:[-*+]|\d+[.)])[ \t]++)*+(?:#{1,6}(?:\s|$)|```|~~~|[-=]{3,}[ \t]*$)|<!--|-->"
_NUMBER = r"\d++(?:[.,]\d++)*+"
_LINK = r"(?<=\]\()[^\s()]++|\[\[[^\[\]\n]++\]\]|(?a:\w++)://[^\s<>()`]*[^\s<>().,;:`]"
_WORD = r"(?a)(?:(?<!\w)(?:--?|[~.]*+/|[.$@]))?\w++(?:(?:[./\\@-]|::)\w++)*+"
_IDENTIFIER = r"^[-.$@]|[_/\\@:]|\w\w\.\w|\w\.\w\w|[a-z][A-Z]|[A-Z]{3}|[A-Za-z]\d"


class Outcome(NamedTuple):
    plans: list[Plan]
    counts: Counter[str]  # the verdicts taken, by action
    skipped: list[str]  # why each of the others was not
    notices: list[str]


def read_answer(data: bytes, origin: str) -> list[Any]:
    """The rows of a file of verdicts. Raises `MemlintError` if it is none."""
    try:
        answer = json.loads(decode(data).text)
    except Unreadable as error:
        raise MemlintError(f"{origin}: {error.cause}") from None
    except (ValueError, RecursionError) as error:
        raise MemlintError(f"{origin}: not JSON: {error}") from None
    rows = answer.get("verdicts") if isinstance(answer, dict) else answer
    if not isinstance(rows, list):
        raise MemlintError(f'{origin}: expected {{"verdicts": [...]}}')
    return rows


def parse(rows: Iterable[Any]) -> tuple[list[Verdict], list[str]]:
    """The well-formed verdicts, and a message for each of the others."""
    by_id: dict[str, set[Verdict]] = {}
    faults = []
    for number, row in enumerate(rows, 1):
        if not (isinstance(row, dict) and isinstance(row.get("id"), str)):
            faults.append(f"verdict {number}: skipped: it has no id")
        elif (action := row.get("action")) not in (ARCHIVE, KEEP, REPLACE):
            faults.append(f"{row['id'][:40]}: skipped: the action is not archive, keep or replace")
        elif action == REPLACE and not isinstance(row.get("text"), str):
            faults.append(f"{row['id'][:40]}: skipped: `replace` needs a text")
        else:
            by_id.setdefault(row["id"], set()).add(Verdict(row["id"], action, row["text"] if action == REPLACE else ""))
    faults += [f"{key[:40]}: skipped: its verdicts disagree" for key, found in by_id.items() if len(found) > 1]
    return [found.pop() for found in by_id.values() if len(found) == 1], faults


def refusal(entry: Asked, text: str) -> str | None:
    """Why this text may not replace the entry, or None."""
    return _WHOLE if entry.is_whole_note else _refusals(entry.note, {entry.block: text}).get(entry.block)


def _refusals(note: Note, wanted: dict[Block, str]) -> dict[Block, str]:
    """Why some of these texts may not replace their entries. The note is parsed and linted once for all of them."""
    texts = {block: _as_entry(block, text) for block, text in wanted.items()}
    sections: dict[Block | None, list[str]] = {}
    for block in note.document.blocks:
        sections.setdefault(block.heading, [*block.section]).append(block.text)
    sources = {heading: "\n".join(sections[heading]) for heading in {block.heading for block in texts}}
    causes = {block: cause for block, text in texts.items() if (cause := _fault(block, text, sources[block.heading]))}
    return causes | _faults_in_place(note, [(block, text) for block, text in texts.items() if block not in causes])


def _fault(block: Block, text: str, section: str) -> str | None:
    if not text or len(text.encode()) >= len(block.text.encode()):
        return "the text is not shorter" if text else "the text is empty"
    if re.search(_STRUCTURE, text):
        return "the text holds a heading, fence, rule or comment"
    if redact(text) != text:
        return "the text holds a secret"
    value = _new_value(text, section)
    return value and f"`{value[:60]}` is not in the entry or its section"


def _faults_in_place(note: Note, pairs: list[tuple[Block, str]]) -> dict[Block, str]:
    """The faults that show only once the texts stand in the note."""
    if not pairs:
        return {}
    texts, cause = dict(pairs), None
    try:
        after = edited(note, [Edit(block.start, block.end, text) for block, text in pairs])
    except (Unreadable, UnicodeError):
        cause = "the text cannot be saved in this file"
    else:
        placed = dict(zip(note.document.blocks, after.document.blocks, strict=False))
        expected = [texts.get(block, block.text) for block in note.document.blocks]
        if [new.text for new in after.document.blocks] != expected or not all(placed[old].is_entry for old in texts):
            cause = "the text is not one entry"
    if cause and len(pairs) == 1:
        return {pairs[0][0]: cause}
    if cause:
        return _faults_in_place(note, pairs[: len(pairs) // 2]) | _faults_in_place(note, pairs[len(pairs) // 2 :])
    marks = [(secret.start, "the text holds a secret") for secret in after.document.credentials]
    problems = Linter(note.store, Options()).problems(after)
    marks += [(problem.start, f"the text has a `{rule.name}` finding") for rule, problem in problems if problem.end]
    # The first mark in an entry gives its cause.
    return {old: mark for at, mark in reversed(marks) for old in texts if placed[old].start <= at < placed[old].end}


def _as_entry(block: Block, text: str) -> str:
    """With plain line ends, no control characters, and the entry's list marker if the text has none."""
    text = re.sub(CONTROL_CHARACTER, "", text).strip()
    marker = re.compile(r" *(?:[-*+•]|\d{1,9}[.)])[ \t]+")
    old, new = marker.match(block.text), marker.match(text)
    return old[0] + text[new.end() if new else 0 :] if old and text else text


def _new_value(text: str, source: str) -> str | None:
    """The first number, identifier, path or link of `text` that `source` does not have."""
    for pattern in (_LINK, _NUMBER):
        known = set(re.findall(pattern, source))
        if new := [value for value in re.findall(pattern, text) if value not in known]:
            return str(new[0])
    names = [word for word in re.findall(_WORD, text) if re.search(_IDENTIFIER, word)]
    for span in re.findall(r"`([^`]++)`", text):
        names += re.findall(_WORD, span) + re.findall(r"[^\W\x00-\x7f]++", span)
    return next((name for name in names if not re.search(rf"(?a)(?<!\w){re.escape(name)}(?!\w)", source)), None)


def apply(snapshots: Sequence[Snapshot], rows: Iterable[Any], preview: bool = False) -> Outcome:
    """Take the verdicts that pass. All stores are written as one run, which one `undo` takes back."""
    verdicts, skipped = parse(rows)
    outcome, run_id = Outcome([], Counter(), skipped, []), new_run()
    # The notes may have changed while the answers were made.
    current = [snapshot.reread() for snapshot in snapshots]
    entries = entries_by_id(current)
    skipped += [_unknown(verdict) for verdict in verdicts if verdict.id not in entries]
    for snapshot in current:
        root = snapshot.store.root
        own = [verdict for verdict in verdicts if verdict.id in entries and entries[verdict.id].note.store.root == root]
        if not own:
            continue
        if preview:
            planned = _plan(snapshot, own, entries, frozenset())
        else:
            planned, notices = write(snapshot, "memlint review", partial(_plan_anew, current, own), run_id)
            outcome.notices.extend(notices)
        outcome.plans.append(planned.plan)
        outcome.counts.update(planned.counts)
        skipped += planned.skipped
    return outcome


class _Planned(NamedTuple):
    plan: Plan
    counts: Counter[str]
    skipped: list[str]


def _plan_anew(stores: list[Snapshot], verdicts: list[Verdict], fresh: Snapshot, busy: frozenset[str]) -> _Planned:
    """Plan for one store that was read again. An id depends on the entries of all the stores."""
    view = [fresh if snapshot.store.root == fresh.store.root else snapshot for snapshot in stores]
    return _plan(fresh, verdicts, entries_by_id(view), busy)


def _unknown(verdict: Verdict) -> str:
    return f"{verdict.id[:40]}: skipped: the id is unknown, or its entry has changed"


def _plan(snapshot: Snapshot, verdicts: list[Verdict], entries: dict[str, Asked], busy: frozenset[str]) -> _Planned:
    skipped, keeps, leaving = [], list[Asked](), list[Verdict]()
    wanted: dict[Note, list[tuple[Verdict, Fix]]] = {}

    def skip(verdict: Verdict, cause: str) -> None:
        note, block = entries[verdict.id]
        place = f"{shown(note.store.path(note.name))}:{note.document.line_of(block.start)}"
        skipped.append(f"{place}: skipped {verdict.id}: {cause}")

    replacements: dict[Note, dict[Block, str]] = {}
    for verdict in verdicts:
        if verdict.action == REPLACE and (entry := entries.get(verdict.id)) and not entry.is_whole_note:
            replacements.setdefault(entry.note, {})[entry.block] = verdict.text
    causes = {note: _refusals(note, texts) for note, texts in replacements.items()}

    for verdict in verdicts:
        if (entry := entries.get(verdict.id)) is None:
            skipped.append(_unknown(verdict))
        elif verdict.action == KEEP:
            keeps.append(entry)
        elif entry.note.name in busy:
            skip(verdict, "another program is writing the file")
        elif entry.is_whole_note and verdict.action == REPLACE:
            skip(verdict, _WHOLE)
        elif entry.is_whole_note:
            leaving.append(verdict)
        elif verdict.action == REPLACE and (cause := causes[entry.note].get(entry.block)):
            skip(verdict, cause)
        else:
            wanted.setdefault(entry.note, []).append((verdict, _fix(entry.block, verdict)))

    kept = read_kept(snapshot.store)
    counts, fixes = Counter({KEEP: len(keeps)}), []
    for note, pairs in wanted.items():
        staying = [
            *kept_entries(note, kept),
            *(entry.block for entry in keeps if entry.note is note and not entry.is_whole_note),
        ]
        staying += [entries[verdict.id].block for verdict, _ in pairs if verdict.action == REPLACE]
        spares = frozenset(block.start for block in staying)
        taken, refused = _possible(snapshot, note, [], [(v, fix._replace(spares=spares)) for v, fix in pairs])
        counts.update(verdict.action for verdict, _ in taken)
        fixes += [(note, fix) for _, fix in taken]
        for verdict, cause in refused:
            skip(verdict, cause)
    plan = plan_from(snapshot, fixes, _REASON)
    if leaving:
        try:
            notes = [entries[verdict.id].note for verdict in leaving]
            plan = plan_from(snapshot, [*fixes, *whole_notes(snapshot, notes)], _REASON)
            counts[ARCHIVE] += len(leaving)
        except MemlintError as error:
            for verdict in leaving:
                skip(verdict, str(error).removesuffix("; nothing was changed"))
    settled = {block for note in {entry.note for entry in keeps} for block in kept_entries(note, kept)}
    newly_kept = ((note.name, block.text, None) for note, block in keeps if block not in settled)
    files = kept_files(snapshot.store, newly_kept, str(snapshot.today))
    return _Planned(plan._replace(after=plan.after.with_changes(files)), counts, skipped)


def _fix(block: Block, verdict: Verdict) -> Fix:
    if verdict.action == ARCHIVE:
        return Fix.archiving([block])
    return Fix(edits=(Edit(block.start, block.end, _as_entry(block, verdict.text)),), pieces=(Piece.of(block),))


def _possible(
    snapshot: Snapshot, note: Note, taken: list[tuple[Verdict, Fix]], pairs: list[tuple[Verdict, Fix]]
) -> tuple[list[tuple[Verdict, Fix]], list[tuple[Verdict, str]]]:
    """`taken` with those of `pairs` that can be made too, and the others with their causes, found by halving."""
    try:
        plan_from(snapshot, [(note, fix) for _, fix in taken + pairs], _REASON)
    except MemlintError as error:
        if len(pairs) == 1:
            return taken, [(pairs[0][0], str(error).removesuffix("; nothing was changed"))]
        taken, first = _possible(snapshot, note, taken, pairs[: len(pairs) // 2])
        taken, second = _possible(snapshot, note, taken, pairs[len(pairs) // 2 :])
        return taken, first + second
    return taken + pairs, []
