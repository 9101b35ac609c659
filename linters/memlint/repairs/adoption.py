"""Give notes that no index reaches a line, as far as there is room."""

import posixpath
import re
from bisect import bisect_left

from memlint.document.blocks import Kind
from memlint.document.credentials import find_credentials
from memlint.document.document import Document
from memlint.repairs.fix import FileEdit, Fix
from memlint.repairs.index_editing import Place, edits_between, place_of, with_lines, with_pointer
from memlint.store.index_load import limit_of, measure
from memlint.store.note import Note
from memlint.store.snapshot import Snapshot
from memlint.store.topics import field, type_of

_LINE_CHARACTERS = 150
_SHORTEST_HOOK = 60
_TITLE_CHARACTERS = 80


def adopt(snapshot: Snapshot, index: Note, names: list[str]) -> tuple[list[str], Fix]:
    """Those of `names` whose lines fit into the index, and one fix that adds them all."""
    limit, cold = limit_of(index.store, index.name), index.profile.cold_index
    names = sorted(names, key=lambda name: name != cold)[: limit.lines if limit else None]
    places = _places(index.document)
    notes = filter(None, (snapshot.note(name) for name in names if name != cold))
    lines = {note.name: (places.get(type_of(note), places[""]), _line(note, index.name)) for note in notes}
    names = [name for name in names if name in lines or name == cold]

    def with_first(count: int) -> Document:
        document = with_lines(index.document, (lines[name] for name in names[:count] if name != cold))
        return with_pointer(document, cold) if cold and cold in names[:count] else document

    def overflows(last: int) -> bool:
        return bool(limit and measure(with_first(last + 1), limit, index.settings.index_size_unit).cut is not None)

    count = bisect_left(range(len(names)), True, key=overflows)
    return names[:count], Fix(others=(FileEdit(index.name, edits_between(index.document, with_first(count))),))


def _places(document: Document) -> dict[str, Place]:
    """Where a line goes, by the note's type: under a heading of that name, else with the index's untyped lines."""
    places: dict[str, Place] = {}
    for block in document.blocks:
        if block.kind is Kind.HEADING and block is not document.title and block.title:
            places.setdefault(block.title.lower().split()[0].removesuffix("s"), place_of(document, block))
    has_loose_lines = any(e.kind is Kind.ITEM and place_of(document, e) == ((), "") for e in document.entries)
    places[""] = ((), "") if has_loose_lines or not places else places.get("other", (("## Other",), ""))
    return places


def _line(note: Note, index: str) -> str:
    heading = note.document.title.title if note.document.title else ""
    title = _plain(field(note, "name") or field(note, "title") or heading, _TITLE_CHARACTERS) or _plain(note.stem, 255)
    path = posixpath.relpath(note.name, posixpath.dirname(index) or ".")
    target = re.sub(r"""[\x00-\x20()<>\[\]%#"'`:$~\\]""", lambda match: f"%{ord(match[0]):02X}", path)
    link = f"- [{title.replace('[', '(').replace(']', ')')}]({target})"
    room = max(_SHORTEST_HOOK, _LINE_CHARACTERS - len(link) - 3)
    hook = _plain(field(note, "description") or field(note, "summary"), room)
    return f"{link} — {hook}" if hook else link


def _plain(text: str, length: int) -> str:
    """One short line that holds no secret, and no markup that could link to, or hide, anything."""
    if find_credentials(text):
        return ""
    text = " ".join(re.sub(r"<!--|\[\[|\]\]|[\x00-\x1f\ud800-\udfff]", " ", text).replace("](", "] (").split())
    if len(text) > length:
        cut = text[: length - 1]
        text = f"{cut.rpartition(' ')[0] if ' ' in cut[length // 2 :] else cut}…"
    return text.replace("`", "") if text.count("`") % 2 else text
