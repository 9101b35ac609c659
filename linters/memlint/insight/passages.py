"""Cut memory into passages, each of which loads whole or not at all."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from memlint.classify.stamps import is_receipt
from memlint.document.blocks import Block, Kind
from memlint.document.credentials import redact
from memlint.engine.options import Options
from memlint.engine.problems import note_problems
from memlint.engine.selection import Selection
from memlint.insight.branches import Part
from memlint.repairs.fix import Fix
from memlint.rules.model import hidden
from memlint.store import notepad
from memlint.store.note import Note
from memlint.store.state import state_of
from memlint.store.topics import field

_BLOAT_RULES = ("changelog-dump", "pr-metrics", "duplicate-entry")
_NOT_CONTENT = (Kind.HEADING, Kind.COMMENT, Kind.SEPARATOR, Kind.RECEIPTS)
# The lists of project-memory.json that hold memory, each with its items' text key and its part.
_STATE_LISTS = {"userDirectives": ("directive", Part.FIRST), "customNotes": ("content", Part.BRANCH)}
_STATE_TEXTS = {"directives": Part.FIRST} | dict.fromkeys(
    ("techStack", "build", "conventions", "structure", "notes"), Part.BRANCH
)


class Passage(NamedTuple):
    """Its text holds no secret."""

    part: Part
    root: str  # of its store
    name: str
    above: tuple[str, ...]  # its headings and lead-in
    text: str
    is_bloat: bool = False  # a dump, bare metrics, a receipt or a copy


def passages_of(note: Note, part: Part) -> list[Passage]:
    blocks = [block for block in note.document.blocks if not note.in_log(block)]
    found = list(_from_blocks(note, blocks, part))
    gist = "" if found else field(note, "description") or field(note, "summary")
    return [Passage(part, note.store.root, note.name, (), redact(gist))] if gist else found


def notepad_passages(note: Note) -> Iterator[Passage]:
    """Priority Context, MANUAL, and what is still fresh of Working Memory, newest first."""
    root, document = note.store.root, note.document
    for block in notepad.section(note, notepad.PRIORITY_CONTEXT):
        yield Passage(Part.FIRST, root, note.name, ("### Priority Context",), hidden(document, block.start, block.end))
    for passage in _from_blocks(note, notepad.section(note, notepad.MANUAL), Part.BRANCH):
        yield passage._replace(above=tuple(line for line in passage.above if line != "### Notepad"))
    kept = {directive.start for directive in note.directives if directive.verb == "keep"}
    for entry in reversed(notepad.working_entries(note)):
        if entry.original is None and (not entry.is_old(note.today) or any(entry.gap <= at < entry.end for at in kept)):
            text = hidden(document, entry.start, entry.end)
            lines = [line for line in text.split("\n") if not line.startswith("<!-- memlint:")]
            yield Passage(Part.BRANCH, root, note.name, ("### Working Memory",), "\n".join(lines))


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
        lead_in = [hidden(document, block.lead_in.start, block.lead_in.end)] if block.lead_in else []
        is_bloat = start == block.start and (block in bloat or (block.is_entry and is_receipt(block.text)))
        yield Passage(
            part, note.store.root, note.name, (*headings, *lead_in), hidden(document, start, block.end), is_bloat
        )
        start = None


def _bloat(note: Note) -> set[Block]:
    """What `compact` would remove whole."""
    selection = Selection(note.settings, Options(select=_BLOAT_RULES), note.profile)
    problems = [problem for rule, problem in note_problems(note, selection) if rule.name in _BLOAT_RULES]
    return {block for problem in problems if isinstance(problem.fix, Fix) for block in problem.fix.drop}
