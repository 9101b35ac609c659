"""`memlint context`: as much as fits the budget, in whole entries, and a line on what did not."""

from collections import Counter
from collections.abc import Iterable, Iterator

from memlint import units
from memlint.document.markdown import is_item
from memlint.insight.branches import Part
from memlint.insight.context import Context
from memlint.insight.passages import Passage
from memlint.report.terminal import safe
from memlint.store.paths import shown

_TITLES = {
    Part.FIRST: "Priority notes",
    Part.STANDING: "Priority notes",
    Part.INDEX: "Index",
    Part.BRANCH: "This project",
    Part.REST: "Matches elsewhere",
    Part.FOREIGN: "Matches in other projects",
}
_FILES_NAMED = 3
_NAMES_BYTES = 120
_OUTSIZE_BYTES = 2000


def render(context: Context, budget: int) -> list[str]:
    """Lines that take at most `budget` bytes of UTF-8, line ends included. None if there is nothing to load."""
    page = _Page(context.passages)
    everything = range(len(context.passages))
    if not everything:
        return []
    lines = page.lines(everything) + _left_out(context, [], 0)
    if _size(lines) <= budget:
        return lines
    # A small budget is better spent on memory than on the account of what is missing.
    brief = [f"Left out: {units.counted(len(everything), 'entry', 'entries')}."]
    longest = _size(_left_out(context, context.passages, 0)) + _NAMES_BYTES
    is_brief = longest > budget // 4
    chosen = _choose(context, page, budget - (_size(brief) if is_brief else longest))
    missing = [passage for number, passage in enumerate(context.passages) if number not in chosen]
    lines = page.lines(sorted(chosen))
    accounts = (
        _left_out(context, missing, _FILES_NAMED),
        _left_out(context, missing, 0),
        [f"Left out: {units.counted(len(missing) + context.bloat, 'entry', 'entries')}."],
        [f"Left out: {units.counted(len(missing), 'entry', 'entries')}."],
    )
    return next((lines + account for account in accounts if _size(lines + account) <= budget), lines)


def _choose(context: Context, page: "_Page", room: int) -> set[int]:
    """The project's branch goes before the index if that lets it load whole; if not, they share the room."""
    parts = {part: [n for n, passage in enumerate(context.passages) if passage.part is part] for part in Part}
    own = [n for n in context.matches if context.passages[n].part <= Part.BRANCH]
    room -= page.take([*(n for n in own if context.passages[n].part is Part.FIRST), *parts[Part.FIRST]], room)
    room -= page.take(context.matches[:1], room)
    room -= page.take(context.matches, room // 3)
    if page.cost(parts[Part.BRANCH]) <= room:
        room -= page.take(parts[Part.BRANCH], room)
    room -= page.take(own, room)
    room -= page.take_openings(parts[Part.STANDING], room // 3)
    room -= page.take_openings(parts[Part.INDEX], room // 2)
    for part in (Part.BRANCH, Part.INDEX, Part.STANDING):
        room -= page.take_openings(parts[part], room)
    page.take(context.matches, room)
    return page.taken


class _Page:
    """A passage brings the headings above it, which cost room only the first time."""

    def __init__(self, passages: list[Passage]) -> None:
        self.taken = set[int]()
        self._files = [(passage.root, passage.name) for passage in passages]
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

    def cost(self, numbers: Iterable[int]) -> int:
        new = [number for number in numbers if number not in self.taken]
        headings = {heading for number in new for heading in self._headings[number]} - self._paid
        texts = [*(safe(line) for _, line in headings), *(self._texts[number] for number in new)]
        return _size(texts) + sum(not is_item(text) for text in texts)

    def take(self, numbers: Iterable[int], room: int) -> int:
        """Each that still fits. Returns the bytes spent."""
        spent = 0
        for number in numbers:
            if (cost := self.cost([number])) <= room - spent:
                spent += cost
                self.taken.add(number)
                self._paid.update(self._headings[number])
        return spent

    def take_openings(self, numbers: list[int], room: int) -> int:
        """From each file in turn, so that all get a say. A file ends at the cut, unless that entry is outsize."""
        files: dict[tuple[str, str], list[int]] = {}
        for number in reversed(numbers):
            files.setdefault(self._files[number], []).append(number)
        queues, spent = list(files.values())[::-1], 0
        while queues := [queue for queue in queues if queue]:
            for queue in queues:
                number = queue.pop()
                spent += self.take([number], room - spent)
                if number not in self.taken and _size([self._texts[number]]) <= min(room, _OUTSIZE_BYTES):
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


def _size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)
