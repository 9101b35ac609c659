"""Give a fact a file of its own, for a host that wants one in each."""

import hashlib
import re
from itertools import count

from memlint.document.blocks import Entry
from memlint.document.source import Edit
from memlint.engine.fix_note import edited
from memlint.fixes.frontmatter import gist_of
from memlint.fixes.index_file import index_line
from memlint.fixes.yaml_values import scalar
from memlint.store.note import Note, field
from memlint.store.profiles import Role
from memlint.store.snapshot import Snapshot

_WORDS_IN_NAME = 5
_LONGEST_SLUG = 50
_FEWEST_WORDS = 2


def free_name(snapshot: Snapshot, prefix: str, text: str) -> str:
    """A new file's name. It has no number from the text, which may change, and the host keeps only Latin letters."""
    words = re.findall(r"\b[a-z]{2,}\b", text.lower())[:_WORDS_IN_NAME]
    slug = "-".join(words)[:_LONGEST_SLUG].rstrip("-")
    if len(words) < _FEWEST_WORDS:
        slug = "-".join([*words, hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:6]])[-_LONGEST_SLUG:]
    names = (f"{prefix}{slug}.md" if number == 1 else f"{prefix}{slug}-{number}.md" for number in count(1))
    taken = {name.lower() for name in snapshot.names}
    return next(name for name in names if name not in taken and snapshot.content(name) is None)


def frontmatter_for(note: Note, item: str, is_pinned: bool) -> str:
    """The block of the empty `note` that is to hold the item."""
    description = _description(note, item) or note.stem
    name = "-".join(re.findall("[a-z0-9]+", note.stem))
    lines = [f"name: {name}", f"description: {scalar(description)}", "metadata:", "  type: project"]
    if is_pinned:
        lines.append("  pinned: true")
    return "\n".join(["---", *lines, "---", "", ""])


def with_new_description(snapshot: Snapshot, name: str, old: Entry, item: str) -> Snapshot:
    """The store in which a description and an index line that quote the replaced entry quote the new one."""
    note = snapshot.note(name)
    if note is None or note.document.frontmatter is None:
        return snapshot
    place = note.document.frontmatter.places.get(("description",))
    if place is None or field(note, "description") != _description(note, old.text):
        return snapshot
    after = edited(note, [Edit(place.start, place.end, scalar(_description(note, item) or note.stem))])
    changes = {name: after.document.data}
    for index in filter(None, map(snapshot.note, snapshot.with_role(Role.INDEX, Role.COLD_INDEX))):
        line = index_line(note, index.name)
        start = f"{index.document.text}\n".find(f"{line}\n")
        if start >= 0:
            edit = Edit(start, start + len(line), index_line(after, index.name))
            changes[index.name] = edited(index, [edit]).document.data
    return snapshot.with_changes(changes)


def _description(note: Note, item: str) -> str:
    """The first sentence, or of an item with code the words that lead to it."""
    opening = item.partition("\n")[0].rstrip(":：")
    return gist_of(note.with_bytes(item.encode())) or gist_of(note.with_bytes(opening.encode()))
