"""Which notes the indexes lead to, directly or through other notes."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from memlint.document.source import decode
from memlint.errors import Unreadable
from memlint.store.profiles import Role
from memlint.store.resolution import Resolver
from memlint.store.snapshot import Snapshot
from memlint.store.topics import field

# Up to this many notes, searching the store's text for their names is faster than following every link.
_FEW = 10
_FOLDING = bytes(range(256)).lower().replace(b"_", b"-").replace(b" ", b"-")


def unreached(snapshot: Snapshot, names: list[str]) -> list[str]:
    """Those of `names` that no index reaches. The cold index counts as one."""
    pending = _mentioned_anywhere(snapshot, names) if len(names) <= _FEW else set(names)
    if not pending:
        return names
    indexes = snapshot.with_role(Role.INDEX, Role.COLD_INDEX)
    resolver = Resolver(snapshot)
    reached = {*indexes, *_named_loosely(snapshot, indexes)}
    queue = [*indexes, *sorted(reached.difference(indexes))]
    pending -= reached
    for source in queue:
        if not pending:
            break
        for link in snapshot.links(source):
            if (name := resolver.listed_target(link, source)) and name not in reached:
                reached.add(name)
                pending.discard(name)
                queue.append(name)
    return [name for name in names if name not in reached]


def _named_loosely(snapshot: Snapshot, indexes: list[str]) -> Iterator[str]:
    """An agent also finds a note by its bare file name, by its stem in backticks, or by a folder with no index."""
    words = set[str]()
    for index in filter(None, map(snapshot.note, indexes)):
        text = index.document.text
        words.update(word.rstrip(".") for word in re.findall(r"[\w.-]++", text) if ".md" in word)
        words.update(f"{span.removesuffix('.md')}.md" for span in re.findall(r"`([^`\n]{1,200}+)`", text))
        words.update(re.findall(r"(?<![\w.-])([\w.-]++/)(?![\w.-])", text))
    namesakes = Counter(map(posixpath.basename, snapshot.names))
    indexed = set(map(posixpath.dirname, indexes))
    for name in snapshot.names:
        folder, base = posixpath.split(name)
        is_in_named_folder = folder not in indexed and f"{posixpath.basename(folder)}/" in words
        if is_in_named_folder or (base in words and namesakes[base] == 1):
            yield name


def _mentioned_anywhere(snapshot: Snapshot, names: list[str]) -> set[str]:
    """The notes whose name, or folder, occurs in another file. No link can lead to the rest."""
    keys = {name: _keys(snapshot, name) for name in names}
    is_ascii = all(key.isascii() for own in keys.values() for key in own)
    found = set[str]()
    for other in snapshot.names:
        text = _searchable(snapshot.data(other) or b"", is_ascii)
        found.update(name for name in names if name != other and any(key in text for key in keys[name]))
        if len(found) == len(names):
            break
    return found


def _searchable(data: bytes, for_ascii: bool) -> str:
    """ASCII words show in the bytes as they are, which spares decoding a whole store."""
    if for_ascii and b"\0" not in data and not (b"%" in data and re.search(rb"%[2-7][0-9A-Fa-f]", data)):
        return data.translate(_FOLDING).decode("latin-1")
    try:
        return _folded(decode(data).text)
    except Unreadable:
        return ""


def _keys(snapshot: Snapshot, name: str) -> list[str]:
    *folders, base = name.split("/")
    keys = [posixpath.splitext(base)[0], *(f"{folder}/" for folder in folders[-1:])]
    if (note := snapshot.note(name)) and (frontmatter := note.document.frontmatter):
        keys += [field(note, "name"), field(note, "title"), *frontmatter.texts("aliases")]
    return [_folded(key) for key in keys if key]


def _folded(text: str) -> str:
    import unicodedata

    if "%" in text:
        from urllib.parse import unquote

        text = unquote(text)
    return unicodedata.normalize("NFC", text).lower().replace("_", "-").replace(" ", "-")
