"""Lay out the questions of each round as worksheets."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from memlint.commands.review.agenda import Agenda
from memlint.commands.review.context import Project
from memlint.commands.review.instructions import INSTRUCTIONS
from memlint.commands.review.items import (
    DEEP,
    RANK,
    RATE,
    REVIEW,
    Context,
    FileSheet,
    Item,
    Worksheet,
    batches,
    json_bytes,
    only_asking,
)
from memlint.commands.review.subjects import Subject
from memlint.commands.review.verdicts import ARCHIVE, KEEP, REPLACE, Verdict, Verdicts, decided_ids
from memlint.document.secrets import redact
from memlint.store.ages import Ages, days_since
from memlint.store.note import Note
from memlint.text.code import code_spans

FORMAT_VERSION = 1
_CALL_BYTES = 80_000  # of items; the answer on more would be too long for many models
_RANK_BYTES = 140_000
_CONTEXT_BYTES = 80_000
_CONTEXT_SHARE = 0.15  # of a call that rates, since each part of the note repeats it
_LEAST_CONTEXT_BYTES = 8_000
_LATER_SHARE = 0.15
_RARE = 6  # A code span in more entries than this does not tie two of them together.
_NEIGHBOURS = 2


class Worksheets:
    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._subjects = agenda.subjects

    def whole(self) -> Worksheet:
        """The next round as one worksheet, for a person or an agent."""
        agenda = self._agenda
        if agenda.targets and not any(map(agenda.unrated, agenda.targets)):
            ranked = (self.ranking(note, earlier_ratings(agenda), _RANK_BYTES) for note in agenda.targets)
            return self._sheet(RANK, [file for sheet in ranked for file in sheet["files"]])
        kinds = {agenda.round_of(note) for note in agenda.questions}
        kind = next((kind for kind in (RATE, DEEP) if kind in kinds), REVIEW)
        files = [self._file(note, questions) for note, questions in agenda.questions.items()]
        paths = {file["path"] for file in files}
        deep = (note for note in agenda.questions if agenda.round_of(note) != REVIEW)
        projects = dict.fromkeys(map(self._subjects.project, deep))
        return self._sheet(kind, files, [one for project in projects for one in project.context(paths, _CONTEXT_BYTES)])

    def first_calls(self) -> Iterator[Worksheet]:
        """The first round, with one worksheet for each call. A call that has context is about one project."""
        groups: dict[tuple[str, Project | None], list[FileSheet]] = {}
        for note, questions in self._agenda.questions.items():
            kind = self._agenda.round_of(note)
            project = None if kind == REVIEW else self._subjects.project(note)
            groups.setdefault((kind, project), []).append(self._file(note, questions))
        for (kind, project), files in groups.items():
            for batch in batches(files, _CALL_BYTES):
                room = _CONTEXT_BYTES
                if kind == RATE:
                    room = max(_LEAST_CONTEXT_BYTES, int(json_bytes(batch) * _CONTEXT_SHARE))
                context = project.context({file["path"] for file in batch}, room) if project else []
                yield self._sheet(kind, batch, context)

    def ranking(self, note: Note, verdicts: Verdicts, room: int) -> Worksheet:
        """The note's best survivors, as they would be written, in at most `room` bytes."""
        file = self._file(note, {})
        file["items"] = []
        room = min(room, _RANK_BYTES) - json_bytes(self._sheet(RANK, [file]))
        subjects, items = self._subjects.by_note[note], dict[str, Item]()
        staying = [verdicts[key] for key in subjects if key in verdicts and verdicts[key].action != ARCHIVE]
        left = room * (1 - _LATER_SHARE)
        # One with no worth can never go, so it comes first, to get one.
        for verdict in sorted(staying, key=lambda one: (one.worth or 10, subjects[one.id].line), reverse=True):
            item = _item(subjects[verdict.id], verdict.id, "all")
            if verdict.action == REPLACE:
                item["text"] = verdict.text
            if json_bytes(item) < left:
                items[verdict.id] = item
                left -= json_bytes(item) + 1
        merged = decided_ids({key: verdicts[key] for key in items})
        others = {key: one for key, one in subjects.items() if key in verdicts and key not in merged}
        later = _later_records([subjects[key] for key in items], list(others.values()), left + room * _LATER_SHARE)
        file["items"] = [items[key] for key in subjects if key in items]
        context: list[Context] = [{"kind": "later", "path": file["path"], "text": later}] if later else []
        return self._sheet(RANK, [file] if items else [], context)

    def _sheet(self, kind: str, files: list[FileSheet], context: Sequence[Context] = ()) -> Worksheet:
        today = next(iter(self._subjects.snapshots.values())).today
        return {
            "version": FORMAT_VERSION,
            "round": kind,
            "instructions": INSTRUCTIONS[kind],
            "today": today.isoformat(),
            "context": list(context),
            "files": files,
        }

    def _file(self, note: Note, questions: Mapping[str, str]) -> FileSheet:
        """The whole note, as far as it may be shown."""
        subjects = self._subjects.by_note[note]
        is_asked_whole = any(subjects[key].is_whole_note for key in questions)
        shown = [key for key, subject in subjects.items() if subject.is_whole_note == is_asked_whole]
        age = max(0, days_since(self._ages[note.store.root].touched(note.name), note.today))
        items = [_item(subjects[key], key, questions.get(key)) for key in shown]
        evidence = self._agenda.evidence(note)
        for key, item in zip(shown, items, strict=True):
            if item["id"] and subjects[key].block in evidence:
                item["evidence"] = evidence[subjects[key].block]
        if note in self._agenda.targets:
            return {
                "path": note.shown_path,
                "age_days": age,
                "target_bytes": self._agenda.targets[note],
                "items": items,
            }
        return {"path": note.shown_path, "age_days": age, "items": items}

    @cached_property
    def _ages(self) -> dict[str, Ages]:
        return {root: Ages(snapshot) for root, snapshot in self._subjects.snapshots.items()}


def earlier_ratings(agenda: Agenda) -> Verdicts:
    return {key: Verdict(key, KEEP, worth=worth) for key, worth in agenda.ratings.items()}


def asking_again(sheet: Worksheet, refusals: Mapping[str, str], along: Collection[str]) -> Worksheet:
    """The refused entries, each with the reason, those `along` with them, and their nearest neighbours."""
    files: list[FileSheet] = []
    for file in only_asking(sheet["files"], lambda key: key in refusals or key in along):
        items = file["items"]
        asked = [at for at, item in enumerate(items) if item["id"]]
        near = {at + step for at in asked for step in range(-_NEIGHBOURS, _NEIGHBOURS + 1)}
        chosen: list[Item] = []
        for item in (item for at, item in enumerate(items) if at in near):
            cause = refusals.get(item["id"] or "")
            chosen.append({**item, "refused": redact(cause)} if cause else item)
        files.append({**file, "items": chosen})
    return {**sheet, "context": [], "files": files}


def _item(subject: Subject, key: str, why: str | None) -> Item:
    return {
        "id": key if why else None,
        "line": subject.line,
        "end_line": subject.end_line,
        "section": list(map(redact, subject.block.section)),
        "text": subject.block.text,
        "why": why,
    }


def _later_records(survivors: list[Subject], others: list[Subject], room: float) -> str:
    """Those of `others` that are the last to name a rare code span of a survivor, and so may have made it false."""
    naming: dict[str, list[Subject]] = {}
    for subject in sorted([*survivors, *others], key=lambda subject: subject.block.start):
        text = subject.block.text
        for span in {text[start:end] for start, end in code_spans(text)}:
            naming.setdefault(span, []).append(subject)
    shown = set(survivors)
    found = {named[-1] for named in naming.values() if len(named) <= _RARE and not shown.isdisjoint(named)} - shown
    taken = []
    for subject in sorted(found, key=lambda subject: -subject.block.start):
        line = f"{subject.line}: {subject.block.text}"
        room -= json_bytes(line)
        if room > 0:
            taken.append(line)
    return "\n".join(reversed(taken))
