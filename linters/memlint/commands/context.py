"""`memlint context`: choose the passages that an agent should load, and fit them into a budget."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any, NamedTuple

from memlint import units
from memlint.classify.receipts import is_receipt
from memlint.disk.secrets import learn_secrets
from memlint.document.blocks import Block, Kind, is_item
from memlint.document.secrets import redact
from memlint.engine.linter import Linter
from memlint.engine.options import Options
from memlint.fixes.fix import Fix
from memlint.report.terminal import safe
from memlint.store import notepad
from memlint.store.index_file import length, limit_of, measure
from memlint.store.note import Note, field
from memlint.store.profiles import Role
from memlint.store.project import ProjectStore, WorkingFolder
from memlint.store.relevance import Part, sort_files
from memlint.store.state_file import state_of
from memlint.system.paths import matches, shown
from memlint.text.terms import terms

_ON_DEMAND = (Part.REST, Part.FOREIGN)

_BLOAT_RULES = ("changelog-dump", "pr-metrics", "duplicate-entry", "repeated-receipt")
_NOT_CONTENT = (Kind.HEADING, Kind.COMMENT, Kind.SEPARATOR, Kind.RECEIPTS)
# The lists of project-memory.json that hold memory, each with its items' text key and its part.
_STATE_LISTS = {"userDirectives": ("directive", Part.FIRST), "customNotes": ("content", Part.PROJECT)}
_STATE_TEXTS = {"directives": Part.FIRST} | dict.fromkeys(
    ("techStack", "build", "conventions", "structure", "notes"), Part.PROJECT
)

_TITLES = {
    Part.FIRST: "Priority notes",
    Part.STANDING: "Priority notes",
    Part.INDEX: "Index",
    Part.PROJECT: "This project",
    Part.REST: "Matches elsewhere",
    Part.FOREIGN: "Matches in other projects",
}
_FILES_NAMED = 3
_NAMES_BYTES = 120
_OUTSIZE_BYTES = 2000


class Passage(NamedTuple):
    """An entry, or blocks that belong together, with any secret hidden."""

    part: Part
    root: str  # of its store
    name: str
    above: tuple[str, ...]  # its headings and lead-in
    text: str
    is_bloat: bool = False  # a dump, bare metrics, a receipt or a copy
    day: date | None = None  # of its stamp
    turn: int = 0  # where its file does not fit, the lowest are taken first


class Context(NamedTuple):
    passages: list[Passage]  # in the order in which they print
    matches: list[int]  # the places of those that match the query, best first
    bloat: int  # entries left out as changelog, metrics or copies
    unopened: int  # notes left out as not this project's


def gather(sources: list[ProjectStore], place: WorkingFolder, query: str, loaded_root: str | None = None) -> Context:
    """The passages that the project needs, and those that match the query.

    Of the index in `loaded_root`, only what the host cuts off is taken.
    """
    for source in sources:
        learn_secrets(source.snapshot)
    wanted = set(terms(query))
    found: list[Passage] = []
    on_demand = set[tuple[str, str]]()
    for source in sources:
        snapshot = source.snapshot
        found += _of_host_files(source)
        for name, part in sort_files(source, place).items():
            if part in _ON_DEMAND:
                on_demand.add((snapshot.store.root, name))
            note = snapshot.note(name) if wanted or part not in _ON_DEMAND else None
            if note and (part not in _ON_DEMAND or not wanted.isdisjoint(terms(f"{name} {note.document.text}"))):
                found += _cut_off(note, part) if snapshot.store.root == loaded_root else passages_of(note, part)
    bloat = sum(passage.is_bloat and passage.part not in _ON_DEMAND for passage in found)
    found = sorted((passage for passage in found if not passage.is_bloat), key=lambda passage: passage.part)
    scores = _scores(found, wanted)
    kept = [(p, score) for p, score in zip(found, scores, strict=True) if score or p.part not in _ON_DEMAND]
    ranked = sorted((n for n, (_, score) in enumerate(kept) if score), key=lambda n: -kept[n][1])
    unopened = on_demand - {(passage.root, passage.name) for passage, _ in kept}
    return Context([passage for passage, _ in kept], ranked, bloat, len(unopened))


def render(context: Context, budget: int, unit: str = "bytes") -> list[str]:
    """Lines that take at most `budget` bytes or characters, line ends included. None if there is nothing to load."""
    page = _Page(context.passages, unit)
    everything = range(len(context.passages))
    if not everything:
        return []
    lines = page.lines(everything) + _left_out(context, [], 0)
    if page.size(lines) <= budget:
        return lines
    # With a small budget, say only how many entries were left out.
    brief = [f"Left out: {units.counted(len(everything), 'entry', 'entries')}."]
    longest = page.size(_left_out(context, context.passages, 0)) + _NAMES_BYTES
    is_brief = longest > budget // 4
    chosen = _choose(context, page, budget - (page.size(brief) if is_brief else longest))
    missing = [passage for number, passage in enumerate(context.passages) if number not in chosen]
    lines = page.lines(sorted(chosen))
    accounts = (
        _left_out(context, missing, _FILES_NAMED),
        _left_out(context, missing, 0),
        [f"Left out: {units.counted(len(missing) + context.bloat, 'entry', 'entries')}."],
        [f"Left out: {units.counted(len(missing), 'entry', 'entries')}."],
    )
    return next((lines + account for account in accounts if page.size(lines + account) <= budget), lines)


def _of_host_files(source: ProjectStore) -> Iterator[Passage]:
    snapshot = source.snapshot
    for name in snapshot.focus if source.is_own else ():
        has_schema = any(matches(glob, name) for glob, _ in snapshot.store.profile.state_schemas)
        if (has_schema or snapshot.store.role(name) is Role.NOTEPAD) and (note := snapshot.note(name)):
            yield from state_passages(note) if has_schema else notepad_passages(note)


def _scores(passages: list[Passage], wanted: set[str]) -> list[float]:
    """How well each passage matches the query; rare words count most.

    A passage that loads on demand needs half of the query's words. One of another project needs all of them, and
    counts only if no other passage has them all.
    """
    if not wanted:
        return [0.0] * len(passages)
    found = [wanted.intersection(terms(" ".join([*p.above, p.text]))) for p in passages]
    counts = Counter(term for own in found for term in own)
    is_answered = any(
        own == wanted and p.part not in (Part.FOREIGN, Part.INDEX) for p, own in zip(passages, found, strict=True)
    )
    needed = {Part.REST: len(wanted) / 2, Part.FOREIGN: len(wanted) + is_answered}
    return [
        sum(math.log(1 + len(found) / counts[term]) for term in sorted(own)) * (len(own) >= needed.get(passage.part, 0))
        for passage, own in zip(passages, found, strict=True)
    ]


def passages_of(note: Note, part: Part) -> list[Passage]:
    blocks = [block for block in note.document.blocks if not note.in_log(block)]
    found = list(_from_blocks(note, blocks, part))
    if part is not Part.INDEX:
        found = _newest_first(found)
    gist = "" if found else field(note, "description") or field(note, "summary")
    return [Passage(part, note.store.root, note.name, (), redact(gist))] if gist else found


def _newest_first(passages: list[Passage]) -> list[Passage]:
    """Give a note's passages their turns. The dated ones and each section's others alternate, each from the newest.

    Without a date, later is newer. But a paragraph that opens a section says what the rest is about, so it leads.
    """
    days, sections = {}, dict[tuple[str, ...], list[int]]()
    for number, passage in enumerate(passages):
        if passage.is_bloat:
            continue
        if passage.day:
            days[number] = passage.day
        else:
            sections.setdefault(passage.above, []).append(number)
    queues = [sorted(days, key=days.__getitem__)[::-1]]
    for first, *rest in reversed(sections.values()):
        queues.append([*rest[::-1], first] if is_item(passages[first].text) else [first, *rest[::-1]])
    places = {number: place for queue in queues for place, number in enumerate(queue)}
    order = sorted(places, key=places.__getitem__)
    turns = {number: turn for turn, number in enumerate(order)}
    return [passage._replace(turn=turns.get(number, 0)) for number, passage in enumerate(passages)]


def _cut_off(note: Note, part: Part) -> list[Passage]:
    limit = limit_of(note.store, note.name)
    if limit is None:
        return passages_of(note, part)
    cut = measure(note.document, limit, note.settings.index_size_unit).cut
    return [] if cut is None else list(_from_blocks(note, [b for b in note.document.blocks if b.end > cut], part))


def notepad_passages(note: Note) -> Iterator[Passage]:
    """Priority Context, MANUAL, and what is still fresh of Working Memory, newest first."""
    root, document = note.store.root, note.document
    for block in notepad.section(note, notepad.PRIORITY_CONTEXT):
        yield Passage(Part.FIRST, root, note.name, ("### Priority Context",), document.redacted(block.start, block.end))
    for passage in _from_blocks(note, notepad.section(note, notepad.MANUAL), Part.PROJECT):
        yield passage._replace(above=tuple(line for line in passage.above if line != "### Notepad"))
    stale = {problem.start for _, problem in Linter(note.store, Options(only=("stale-note",))).problems(note)}
    for entry in reversed(notepad.working_entries(note)):
        if entry.start not in stale:
            text = document.redacted(entry.start, entry.end)
            lines = [line for line in text.split("\n") if not line.startswith("<!-- memlint:")]
            yield Passage(Part.PROJECT, root, note.name, ("### Working Memory",), "\n".join(lines))


def state_passages(note: Note) -> Iterator[Passage]:
    """What the user and the agent wrote into project-memory.json, but not what its scanner did."""
    value: Any = state_of(note).value
    for key, item in value.items() if isinstance(value, dict) else ():
        texts, part = [item], _STATE_TEXTS.get(key)
        if key in _STATE_LISTS and isinstance(item, list):
            text_key, part = _STATE_LISTS[key]
            texts = [one.get(text_key) if isinstance(one, dict) else one for one in item]
        for text in texts:
            if part is not None and isinstance(text, str) and text.strip():
                yield Passage(part, note.store.root, note.name, (f"### {key}",), f"- {redact(text.strip())}")


def _from_blocks(note: Note, blocks: list[Block], part: Part) -> Iterator[Passage]:
    """A block that introduces code or a table travels with it; a list's lead-in stands above each item."""
    document, bloat = note.document, _bloat(note)
    lead_ins = {block.lead_in for block in blocks}
    start = None
    content = [block for block in blocks if block.kind not in _NOT_CONTENT and block not in lead_ins]
    for block, following in zip(content, [*content[1:], None], strict=False):
        start = block.start if start is None else start
        attached = following if following and not document.text[block.end : following.start].strip() else None
        if block.introduces and attached and attached.kind is not Kind.ITEM:
            continue
        headings = [f"{'#' * min(6, h.level + 2)} {redact(h.title)}" for h in block.headings]
        lead_in = [document.redacted(block.lead_in.start, block.lead_in.end)] if block.lead_in else []
        is_bloat = start == block.start and block in bloat
        text = document.redacted(start, block.end)
        yield Passage(part, note.store.root, note.name, (*headings, *lead_in), text, is_bloat, block.day)
        start = None


def _bloat(note: Note) -> set[Block]:
    """What `compact` would remove whole, and the receipts."""
    linter = Linter(note.store, Options(only=_BLOAT_RULES))
    problems = [problem for rule, problem in linter.problems(note) if rule.name != "repeated-receipt"]
    dropped = {block for problem in problems if isinstance(problem.fix, Fix) for block in problem.fix.drop}
    receipts = (entry for entry in note.document.entries if is_receipt(entry))
    return dropped.union(one for one in receipts if linter.runs("repeated-receipt", note, (one.start, one.end)))


def _choose(context: Context, page: "_Page", room: int) -> set[int]:
    """The project's notes go before the index if that lets them load whole; if not, they share the room."""
    parts = {part: [n for n, passage in enumerate(context.passages) if passage.part is part] for part in Part}
    parts[Part.FIRST].sort(key=lambda n: context.passages[n].turn)
    own = [n for n in context.matches if context.passages[n].part <= Part.PROJECT]
    room -= page.take([*(n for n in own if context.passages[n].part is Part.FIRST), *parts[Part.FIRST]], room)
    room -= page.take(context.matches[:1], room)
    room -= page.take(context.matches, room // 3)
    if page.cost(parts[Part.PROJECT]) <= room:
        room -= page.take(parts[Part.PROJECT], room)
    room -= page.take(own, room)
    room -= page.take_in_turns(parts[Part.STANDING], room // 3)
    room -= page.take_in_turns(parts[Part.INDEX], room // 2)
    for part in (Part.PROJECT, Part.INDEX, Part.STANDING):
        room -= page.take_in_turns(parts[part], room)
    page.take(context.matches, room)
    return page.taken


class _Page:
    """The output as it is filled. A passage brings the headings above it, which cost room only the first time."""

    def __init__(self, passages: list[Passage], unit: str) -> None:
        self._unit = unit
        self.taken = set[int]()
        self._files = [(passage.root, passage.name) for passage in passages]
        self._turns = [passage.turn for passage in passages]
        self._texts = [safe(passage.text) for passage in passages]
        self._headings: list[tuple[tuple[int, str], ...]] = []  # each with the passage that it first stands above
        before: tuple[tuple[int, str], ...] = ()
        places = {root: shown(root) for root in {passage.root for passage in passages}}
        for number, passage in enumerate(passages):
            lines = [f"# {_TITLES[passage.part]} ({places[passage.root]})", f"## {passage.name}", *passage.above]
            shared = 0
            while shared < min(len(before), len(lines)) and before[shared][1] == lines[shared]:
                shared += 1
            before = (*before[:shared], *((number, line) for line in lines[shared:]))
            self._headings.append(before)
        self._paid = set[tuple[int, str]]()

    def size(self, lines: list[str]) -> int:
        return sum(length(line, self._unit) + 1 for line in lines)

    def cost(self, numbers: Iterable[int]) -> int:
        new = [number for number in numbers if number not in self.taken]
        headings = {heading for number in new for heading in self._headings[number]} - self._paid
        texts = [*(safe(line) for _, line in headings), *(self._texts[number] for number in new)]
        return self.size(texts) + sum(not is_item(text) for text in texts)

    def take(self, numbers: Iterable[int], room: int) -> int:
        """Take each passage that still fits. Returns the room spent."""
        spent = 0
        for number in numbers:
            if (cost := self.cost([number])) <= room - spent:
                spent += cost
                self.taken.add(number)
                self._paid.update(self._headings[number])
        return spent

    def take_in_turns(self, numbers: list[int], room: int) -> int:
        """Take one passage from each file in turn. A file stops at the first that does not fit, unless that is huge."""
        files: dict[tuple[str, str], list[int]] = {}
        for number in numbers:
            files.setdefault(self._files[number], []).append(number)
        queues, spent = [sorted(queue, key=self._turns.__getitem__)[::-1] for queue in files.values()], 0
        while queues := [queue for queue in queues if queue]:
            for queue in queues:
                number = queue.pop()
                spent += self.take([number], room - spent)
                if number not in self.taken and self.size([self._texts[number]]) <= min(room, _OUTSIZE_BYTES):
                    queue.clear()
        return spent

    def lines(self, numbers: Iterable[int]) -> list[str]:
        """A blank line stands above all but a list item and what follows a heading."""
        lines: list[str] = []
        for text in self._in_order(numbers):
            is_tight = not lines or is_item(text) or lines[-1].startswith("#")
            lines += [text] if is_tight else ["", text]
        return lines

    def _in_order(self, numbers: Iterable[int]) -> Iterator[str]:
        printed = set[tuple[int, str]]()
        for number in numbers:
            yield from (safe(heading[1]) for heading in self._headings[number] if heading not in printed)
            printed.update(self._headings[number])
            yield self._texts[number]


def _left_out(context: Context, missing: list[Passage], files_named: int) -> list[str]:
    clauses = []
    if missing:
        files = Counter(passage.name for passage in missing)
        named = [name for name, _ in files.most_common(files_named)]
        others = [units.counted(len(files) - len(named), "more file" if named else "file")] * (len(files) > len(named))
        clauses.append(
            f"{units.counted(len(missing), 'entry', 'entries')} over the budget, in {', '.join(named + others)}"
        )
    if context.bloat:
        clauses.append(units.counted(context.bloat, "changelog or repeated entry", "changelog or repeated entries"))
    if context.unopened:
        clauses.append(f"{units.counted(context.unopened, 'note')} on other projects or topics")
    hint = " `memlint context --query TEXT` finds more." if missing or context.unopened else ""
    return ["", safe(f"Left out: {'; '.join(clauses)}.{hint}")] if clauses else []
