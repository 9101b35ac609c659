"""Archive what the user names: a whole note, a section, or the entries on some lines."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memlint.disk.journal import new_run
from memlint.document.blocks import Block, Kind
from memlint.document.document import Document
from memlint.document.source import CodeEdit
from memlint.engine.options import Options
from memlint.engine.plan import Plan, obstacle_to_writing, plan_from
from memlint.engine.stores import open_stores
from memlint.engine.write import write
from memlint.errors import MemlintError, Unreadable
from memlint.fixes.fix import Fix, Piece
from memlint.rules.rule import MEMORY
from memlint.store.index_file import linked_notes, rows_of
from memlint.store.links import Resolver
from memlint.store.note import Note, overlaps
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot
from memlint.units import counted

REASON = "archive"

_LINES = r"(\d{1,9})(?:[-–](\d{1,9}))?"
_ENTRY_DIRECTIVE = r"<!--\s*memlint:\s*(?:keep|ignore)(?![\w-])[^>]*-->"

Lines = tuple[int, int]  # the first and the last, counted from 1


class Choice(NamedTuple):
    note: Note
    lines: Lines | None  # None: the whole note


def archive(arguments: Sequence[str], options: Options) -> list[Plan]:
    """Archive each `PATH[:LINE[-LINE]]` as one run. If any of them cannot be archived, nothing is written."""
    stores: dict[str, tuple[Snapshot, list[Choice]]] = {}
    places = [_parse(argument) for argument in arguments]
    opened = {path: _open(path, options) for path in dict.fromkeys(path for path, _ in places)}
    for snapshot in open_stores(list(opened), options).snapshots:
        stores[snapshot.store.root] = snapshot, []
    for path, lines in places:
        stores[opened[path].store.root][1].append(Choice(opened[path], lines))
    work = [(snapshot, choices) for snapshot, choices in stores.values() if choices]
    plans = [_plan(snapshot, choices) for snapshot, choices in work]
    if options.preview:
        return plans
    run_id = new_run()
    return [_write(snapshot, choices, run_id) for snapshot, choices in work]


def whole_notes(snapshot: Snapshot, notes: Sequence[Note]) -> list[tuple[Note, Fix]]:
    """The fixes, for `plan_from`, that archive these notes and their lines in the hot and cold indexes.

    An index line that also leads to a note that stays is left. Raises `MemlintError` for a note that cannot go.
    """
    fixes = [(note, Fix(pieces=(_exact_copy(note),), delete_file=True)) for note in notes]
    for index, lines in _index_lines(snapshot, {note.name for note in notes}):
        fixes.append((index, _removing(index, lines)))
    return fixes


def links_left(plan: Plan) -> list[str]:
    """A notice for each link that still leads to a note that the plan deletes."""
    gone = {change.name for change in plan.changes if change.after is None}
    resolver, notices = Resolver(plan.before), []
    for name in plan.after.names if gone else ():
        for link in plan.after.links(name):
            if (target := resolver.listed_target(link, name)) in gone and (note := plan.after.note(name)):
                notices.append(f"{note.shown_path}:{note.document.line_of(link.start)}: still links to {target}")
    return list(dict.fromkeys(notices))


def _parse(argument: str) -> tuple[str, Lines | None]:
    """A file's name may hold a colon, so a name that exists is taken as it is."""
    path, _, lines = argument.rpartition(":")
    if os.path.lexists(argument) or not path:
        return argument, None
    if match := re.fullmatch(_LINES, lines):
        first, last = int(match[1]), int(match[2] or match[1])
        if not 0 < first <= last:
            raise MemlintError(f"{argument}: lines count from 1, and the first cannot come after the last")
        return path, (first, last)
    if os.path.isfile(path) or os.path.isfile(path.rpartition(":")[0]):
        raise MemlintError(f"{argument}: write the lines as PATH:LINE or PATH:LINE-LINE, such as notes.md:12-20")
    return argument, None


def _open(path: str, options: Options) -> Note:
    if os.path.isdir(path):
        raise MemlintError(f"{path} is a folder; name the notes to archive")
    for snapshot in open_stores([path], options._replace(stores_only=not options.profile)).snapshots:
        for name in snapshot.target.files:
            if snapshot.is_excluded(name):
                raise MemlintError(f"cannot archive {path}: the config excludes it")
            if isinstance(content := snapshot.content(name), Unreadable):
                raise MemlintError(f"cannot archive {path}: {content.cause}")
            try:
                note = Note(snapshot.store, name, content or b"", snapshot.today)
            except Unreadable as error:
                raise MemlintError(f"cannot archive {path}: {error.cause}") from None
            if note.role not in MEMORY:
                raise MemlintError(f"cannot archive {path}: it is not one of the store's notes")
            return note
    raise MemlintError(f"cannot archive {path}: it is not in a memory store. If it is memory, add `--profile generic`.")


def _write(snapshot: Snapshot, choices: list[Choice], run_id: str) -> Plan:
    plan, notices = write(snapshot, "memlint archive", lambda current, _: _plan(current, choices), run_id)
    return plan._replace(notices=notices + plan.notices)


def _plan(snapshot: Snapshot, choices: list[Choice]) -> Plan:
    whole = {note.name: note for note, lines in choices if lines is None}
    parts: dict[str, tuple[Note, list[Block]]] = {}
    for note, lines in choices:
        if snapshot.data(note.name) != note.document.data:  # The line numbers may mean other text by now.
            raise _refusal(note, "it has just changed; look at it and run again")
        if lines and note.name not in whole:
            parts.setdefault(note.name, (note, []))[1].extend(_blocks_on(note, lines))
    fixes = whole_notes(snapshot, list(whole.values()))
    for index, blocks in _index_lines(snapshot, set(whole)):
        if index.name in parts:  # One fix for both, since they may overlap.
            parts[index.name][1].extend(blocks)
            fixes = [(note, fix) for note, fix in fixes if note.name != index.name]
    fixes += [(note, _removing(note, blocks)) for note, blocks in parts.values()]
    plan = plan_from(snapshot, fixes, REASON)
    return plan._replace(notices=[*plan.notices, *links_left(plan), *_lost_receipts(list(whole.values()))])


def _lost_receipts(notes: list[Note]) -> Iterator[str]:
    for note in notes:
        if note.profile.receipts and (numbers := set(re.findall(r"PR#\d+", note.document.text))):
            yield f"{note.shown_path}: its {counted(len(numbers), 'PR number')} went too; a pipeline may look for them"


def _exact_copy(note: Note) -> Piece:
    """With its line ends and byte-order mark. `lead_in` names the encoding, unless that is UTF-8."""
    document, source = note.document, note.document.source
    if note.role not in (Role.NOTE, Role.PAGE):
        raise _refusal(note, f"the store needs its {note.role.value}; name some lines, as in PATH:12-20")
    if os.path.islink(note.store.path(note.name)):
        raise _refusal(note, "it is a link; name the file that it leads to")
    _check_free(note, 0, len(document.text))
    text = "\ufeff" * bool(source.mark) + source.original
    if text.encode(source.encoding, "replace") != document.data:
        raise _refusal(note, "it could not be restored byte for byte; save it as UTF-8 first")
    return Piece("note", text, lead_in="" if source.encoding == "utf-8" else source.encoding)


def _index_lines(snapshot: Snapshot, names: set[str]) -> Iterator[tuple[Note, list[Block]]]:
    indexes = snapshot.with_role(Role.INDEX, Role.COLD_INDEX) if names else []
    for index in filter(None, map(snapshot.note, indexes)):
        lines = [line for line, targets in linked_notes(snapshot, index).items() if names.issuperset(targets)]
        if lines and not snapshot.is_excluded(index.name):
            yield index, lines


def _blocks_on(note: Note, lines: Lines) -> list[Block]:
    """The blocks and table rows on these lines. Within a range, a heading counts only if all its section does."""
    document, (first, last) = note.document, lines
    place = f"{note.shown_path}:{first}" + f"-{last}" * (last > first)
    count = len(document.line_starts) - document.text.endswith("\n") if document.text else 0
    if last > count:
        raise MemlintError(f"{place}: the file has only {counted(count, 'line')}")
    if document.line_starts[first - 1] < document.body_start:
        end = document.line_of(document.body_start - 1)
        raise MemlintError(f"{place}: the frontmatter, to line {end}, stays; name lines below it, or the whole note")

    def is_named(block: Block) -> bool:
        return document.line_of(block.start) <= last and first <= document.line_of(block.end)

    named = list(filter(is_named, document.blocks))
    if len(named) == 1 and named[0].kind is Kind.HEADING:
        named += _body(document, named[0])
    else:
        named = [b for b in named if b.kind is not Kind.HEADING or all(map(is_named, _body(document, b)))]
        named = [part for block in named for part in list(filter(is_named, rows_of(block))) or [block]]
    blocks = [block for block in named if block.kind is not Kind.RECEIPTS and block is not document.title]
    if not blocks:
        cause = "the title and the receipts line stay" if named else "no entry is there"
        raise MemlintError(f"{place}: nothing to archive; {cause}")
    return blocks


def _body(document: Document, heading: Block) -> list[Block]:
    """What stands under a heading, but for the receipts line, which belongs to the whole note."""
    blocks = document.blocks[document.block_index(heading.start) + 1 : document.section_end(heading)]
    return [block for block in blocks if block.kind is not Kind.RECEIPTS]


def _removing(note: Note, chosen: list[Block]) -> Fix:
    """One fix for blocks and table rows. A section is one piece, so that one `--restore` brings it back."""
    document, starts = note.document, {block.start for block in chosen}
    for block in chosen:
        _check_free(note, block.start, block.end)
    drop: list[Block] = []
    cuts: list[CodeEdit] = []
    pieces: list[Piece] = []
    covered = 0  # where the last section ends
    for above, block in zip([None, *document.blocks], document.blocks, strict=False):
        rows = [row for row in rows_of(block) if row.start in starts]
        if block.start not in starts and not rows:
            continue
        if block.start not in starts and len(rows) < len(rows_of(block)):
            cuts += [CodeEdit(row.start - 1, row.end) for row in rows]
            pieces += map(Piece.of, rows)
            continue
        if above and above.start not in starts and re.fullmatch(_ENTRY_DIRECTIVE, above.text):
            drop.append(above)  # Left behind, it would apply to the next entry.
        drop.append(block)
        if block.start < covered:
            continue
        if block.kind is Kind.HEADING and (body := _body(document, block)):
            covered = body[-1].end
            pieces.append(Piece("section", document.text[body[0].start : covered], (*block.section, block.as_heading)))
        else:
            pieces += map(Piece.of, [block] if block.start in starts else rows)
    return Fix(edits=tuple(cuts), drop=tuple(drop), pieces=tuple(pieces))


def _check_free(note: Note, start: int, end: int) -> None:
    """The engine refuses these too, but cannot say which it was, or where."""
    document = note.document
    if secret := next((secret for secret in document.credentials if start <= secret.start < end), None):
        line = document.line_of(secret.start)
        raise _refusal(note, f"line {line} holds a secret, and the archive is committed. Remove the secret first")
    if document.conflicts:
        raise _refusal(note, f"line {document.line_of(document.conflicts[0][0])} starts a merge conflict")
    if overlaps(note.protected, start, end):
        if note.role is Role.NOTEPAD:
            raise _refusal(note, f"line {document.line_of(start)} is outside Working Memory, so edit it by hand")
        raise _refusal(note, "it is damaged, or that text holds the host's own data; edit it by hand")
    if obstacle := obstacle_to_writing(note.store, note.name):
        raise _refusal(note, obstacle)


def _refusal(note: Note, cause: str) -> MemlintError:
    return MemlintError(f"cannot archive from {note.shown_path}: {cause}")
